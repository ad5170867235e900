"""The chore that raises a `place` alarm when a place comes under threat, whether or not anyone is looking.

A zone's edge moves with every gust. So an alarm is never ended by the zone, only by a person, and it sounds
again only for a worse grade, or for a threat that returns after a long time.
"""

import time
from typing import Any

from sqlalchemy import Connection, Row, select, update

from downwind.base.clock import MINUTE_MS
from downwind.base.database.alarm_tables import alarms
from downwind.base.database.ledger import Kind, Transaction
from downwind.base.database.place_tables import places
from downwind.features.alarms import handling, of_site, outbox
from downwind.features.alarms.store import ACTIVE
from downwind.features.estimates import memory
from downwind.features.places import records
from downwind.features.places.listing import LOOK_AHEAD_MINUTES, Place, threatened
from downwind.features.threat.forecast import Forecast, Source, forecast_of
from downwind.jobs.runner import Runner
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind_models.gas.grades import GRADE_NAMES, GRADE_WORDS
from downwind_models.messages import Message, Wording, sentences, tr, verbatim

# A threat that returns after this long sounds again.
QUIET_MS = 30 * MINUTE_MS
# While a threat lasts, its alarm's row is updated this often.
_WRITE_MS = MINUTE_MS
# A town may come under threat at once. Its alarms are written a few at a time, so that ingest goes on.
_A_TRANSACTION = 25
# The watch takes at most about a tenth of the time, so a site with many leaks slows only its own alarms.
_PAUSE_PER_WORK, _LONGEST_PAUSE_MS = 9, 10_000


class PlaceWatch:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._directory = runner, Directory()
        self._due_ms: dict[int, int] = {}

    def step(self, now_ms: int) -> bool:
        with self._runner.database.read() as connection:
            numbers = connection.scalars(select(places.c.site).distinct()).all()
        for number in numbers:
            if not 0 < self._due_ms.get(number, now_ms) - now_ms <= _LONGEST_PAUSE_MS:
                began_s = time.thread_time()
                # Should this site fail, the others are still watched at the next step.
                self._due_ms[number] = now_ms + _LONGEST_PAUSE_MS
                self._watch(number, now_ms)
                pause_ms = round(1000 * _PAUSE_PER_WORK * (time.thread_time() - began_s))
                self._due_ms[number] = now_ms + min(pause_ms, _LONGEST_PAUSE_MS)
        return False

    def _watch(self, number: int, now_ms: int) -> None:
        database = self._runner.database
        with database.read() as connection:
            self._directory = directory = self._directory.current(connection)
            site = directory.sites[number]
            if site.retired_ms is not None:
                return
            forecast = forecast_of(self._runner, connection, directory, site, LOOK_AHEAD_MINUTES)
            found = threatened(records.of_site(connection, site), forecast) if forecast else []
            active = _active(connection, site)
            in_doubt = [alarm for alarm in active.values() if alarm.taken_back]
            if in_doubt and memory.predates_taking_back(connection, site, self._runner.files.root):
                in_doubt = []
        if in_doubt:
            with database.write() as transaction:
                _settle(transaction, site, in_doubt, found, now_ms)
            return
        if not forecast:
            return
        due = [place for place in found if _event(place, active.get(place.id), now_ms)]
        for first in range(0, len(due), _A_TRANSACTION):
            with database.write_step() as transaction:
                # An all-clear that was given meanwhile must not be followed by an alarm from before it.
                latest = directory.at(transaction.connection, transaction.setup).sites[number]
                if latest.all_clear_ms != site.all_clear_ms:
                    return
                _sound(transaction, site, forecast, due[first : first + _A_TRANSACTION], now_ms)
        lasting = [active[place.id] for place in found if place.id in active]
        if any(abs(now_ms - alarm.heard_ms) >= _WRITE_MS for alarm in lasting):
            with database.write() as transaction:
                seen = update(alarms).where(alarms.c.id.in_([alarm.id for alarm in lasting]), ACTIVE)
                transaction.connection.execute(seen.values(heard_ms=now_ms, last_seen_ms=now_ms))
                transaction.announce(number, Kind.ALARMS, now_ms)


def _sound(transaction: Transaction, site: Site, forecast: Forecast, due: list[Place], now_ms: int) -> None:
    """The alarms are read again under the write lock, since a person may have closed one meanwhile."""
    active = _active(transaction.connection, site)
    for place in due:
        if place.threat and (event := _event(place, active.get(place.id), now_ms)):
            sources = [source for source in forecast.sources if source.gas.id == place.threat.gas]
            of_site.sound(
                transaction,
                site.number,
                "place",
                GRADE_NAMES.index(place.threat.grade),
                _reason(place, sources),
                now_ms,
                None if event == "opened" else (active[place.id].id, event),
                place=place.id,
                gas=place.threat.gas,
                lat=place.lat,
                lon=place.lon,
            )


def _settle(
    transaction: Transaction, site: Site, in_doubt: list[Row[Any]], found: list[Place], now_ms: int
) -> None:
    """Closes the alarms that may have come of an import, unless their places are threatened without it."""
    grades = {place.id: GRADE_NAMES.index(place.threat.grade) for place in found if place.threat}
    stand = [alarm.id for alarm in in_doubt if grades.get(alarm.place, 0) >= alarm.grade]
    transaction.connection.execute(update(alarms).where(alarms.c.id.in_(stand)).values(taken_back=0))
    false = alarms.c.id.in_([alarm.id for alarm in in_doubt if alarm.id not in stand])
    reason = tr("The import that raised it was taken back").worded(Wording(site.settings.language))
    handling.close_all(transaction, "server", reason, now_ms, false)


def _active(connection: Connection, site: Site) -> dict[str, Row[Any]]:
    query = select(alarms.c.id, alarms.c.place, alarms.c.grade, alarms.c.heard_ms, alarms.c.taken_back)
    return {
        row.place: row
        for row in connection.execute(query.filter_by(site=site.number, kind="place").where(ACTIVE))
    }


def _event(place: Place, alarm: Row[Any] | None, now_ms: int) -> outbox.EventName | None:
    assert place.threat is not None
    if alarm is None:
        return "opened"
    if GRADE_NAMES.index(place.threat.grade) > alarm.grade:
        return "escalated"
    return "returned" if now_ms - alarm.heard_ms > QUIET_MS else None


def _reason(place: Place, sources: list[Source]) -> Message:
    threat = place.threat
    assert threat is not None
    fields = {
        "place": verbatim(place.name),
        "gas": sources[0].gas.label,
        "grade": GRADE_WORDS[GRADE_NAMES.index(threat.grade)],
    }
    if threat.arrival_s < 60:
        when = tr(
            "{place} is in the {grade} threat zone of {gas}. Gas may be there now or within a minute.",
            **fields,
        )
    else:
        when = tr(
            "{place} is in the {grade} threat zone of {gas}. Gas may arrive in {minutes} min.",
            minutes=threat.arrival_s // 60,
            **fields,
        )
    if any(source.basis == "assumed" for source in sources):
        return sentences(when, tr("This is an assumption from a stated rate, and no measurement"))
    return sentences(when, tr("This is a forecast from readings elsewhere, and no measurement"))
