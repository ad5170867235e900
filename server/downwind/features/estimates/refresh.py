"""Starts a job to refresh a site's estimate when readings, wind or pins arrive, and announces its end."""

from dataclasses import dataclass

from sqlalchemy import Connection

from downwind.base.clock import AHEAD_MS, MINUTE_MS
from downwind.base.database.ledger import Change, Kind, changes_after, read_ledger
from downwind.base.database.schema import jobs
from downwind.jobs import store
from downwind.jobs.kinds import ESTIMATE
from downwind.jobs.runner import Runner
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store import track

# This is the least time between the starts of two refreshes of a site.
PACE_MS = 2000
# A plume takes some minutes to follow a wind that is typed, or that is sent once. For that long, an estimate
# is made again this often, even with no reading.
_FOLLOW_MS, _FOLLOW_PACE_MS = 15 * MINUTE_MS, 10_000
# A job's low priority protects the server, but not a database that runs in another container or session. So
# refreshes are put off while more readings than this arrive each second, as when terminals send their
# backlog. They are also put off after a failure.
FLOOD_PER_S = 5000
PUT_OFF_MS = 30_000
_RATE_SPAN_MS = 1000


def series_of(site: Site) -> str:
    return f"estimate {site.number}"


def window_of(site: Site, now_ms: int) -> tuple[int, int]:
    """Returns the period whose readings go into an estimate. None is from before an all-clear."""
    return max(now_ms - round(site.settings.fresh_s * 1000), site.all_clear_ms), now_ms + AHEAD_MS + 1


@dataclass
class _Wanted:
    """A site has needed a refresh since `since_ms`, to take in its changes up to `change_id`."""

    since_ms: int
    change_id: int = 0


class Refresher:
    """It reads only the table of changes and the jobs table, so its own cost does not grow with a site."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._directory = runner, Directory()
        self._head = 0
        self._wanted: dict[int, _Wanted] = {}
        self._awaited: dict[str, int] = {}  # the site of each unfinished job, by the job's id
        self._stored: list[Change] = []
        self._followed_until_ms: dict[int, int] = {}

    def step(self, now_ms: int) -> bool:
        with self._runner.database.read() as connection:
            self._note_changes(connection, now_ms)
            busy = {job.id for job in store.find(connection, jobs.c.kind == ESTIMATE, store.UNFINISHED)}
            idle = self._wanted.keys() - {site for job, site in self._awaited.items() if job in busy}
            due = [site for site in sorted(idle) if self._is_due(connection, site, now_ms)]
        if ended := self._awaited.keys() - busy:
            with self._runner.database.write() as transaction:
                for job_id in ended:
                    transaction.announce(self._awaited[job_id], Kind.ESTIMATE, now_ms)
            self._awaited = {job: site for job, site in self._awaited.items() if job in busy}
        for number in due:
            site = self._directory.sites[number]
            inputs = {"site": site.id, "change": self._head}
            self._awaited[self._runner.submit(ESTIMATE, inputs, "server", series=series_of(site)).id] = number
        return False

    def _note_changes(self, connection: Connection, now_ms: int) -> None:
        head, setup = read_ledger(connection)
        self._directory = self._directory.at(connection, setup)
        changes = changes_after(connection, self._head)
        # Of the changes that name no minutes, the last of each kind stands for the others.
        alike = {(each.site, each.kind, each.first_minute, each.last_minute): each for each in changes}
        for change in alike.values():
            if (site := self._directory.sites.get(change.site)) and _affects_estimate(
                connection, change, site, now_ms
            ):
                wanted = self._wanted.setdefault(site.number, _Wanted(now_ms))
                wanted.change_id = max(wanted.change_id, change.id)
                if change.kind == Kind.WIND:
                    self._followed_until_ms[site.number] = change.time_ms + _FOLLOW_MS
        self._stored = [each for each in self._stored + changes if now_ms - each.time_ms < _RATE_SPAN_MS]
        self._head = head

    def _is_due(self, connection: Connection, number: int, now_ms: int) -> bool:
        wanted, site = self._wanted[number], self._directory.sites[number]
        last = next(iter(store.find(connection, jobs.c.series == series_of(site), limit=1)), None)
        if last and last.status in ("accepted", "running"):  # it was submitted before a restart
            self._awaited[last.id] = number
            return False
        if last and store.request_of(connection, last)["inputs"]["change"] >= wanted.change_id:
            if now_ms >= self._followed_until_ms.get(number, 0):
                del self._wanted[number]
                return False
            if 0 <= now_ms - last.created_ms < _FOLLOW_PACE_MS:
                return False
        if last and 0 <= now_ms - last.created_ms < (PUT_OFF_MS if last.status == "failed" else PACE_MS):
            return False
        flooded = sum(change.readings for change in self._stored) > FLOOD_PER_S * _RATE_SPAN_MS / 1000
        # A second's wait shows whether the first readings are the start of a flood.
        waited_ms = now_ms - max(wanted.since_ms, last.created_ms if last else 0)
        return not 0 <= waited_ms < (PUT_OFF_MS if flooded else _RATE_SPAN_MS)


def _affects_estimate(connection: Connection, change: Change, site: Site, now_ms: int) -> bool:
    from_ms, to_ms = window_of(site, now_ms)
    if change.first_minute is None or change.last_minute is None:
        if change.kind in (Kind.WIND, Kind.SOURCES) and store.latest(connection, series_of(site)):
            return True
        return (
            change.kind in (Kind.SITE, Kind.WIND, Kind.SOURCES)
            and track.count(connection, site.number, from_ms, to_ms) > 0
        )
    return change.last_minute >= from_ms // MINUTE_MS and change.first_minute <= to_ms // MINUTE_MS
