"""The one transaction that stores a batch: readings, track, device states, alarms and problems."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import Connection

from downwind.alarms.board import Board
from downwind.alarms.watch import Watch
from downwind.arrays import Mask, Records, ends_of, split_by, starts_of
from downwind.clock import AHEAD_MS, MINUTE_MS, Clock
from downwind.devices import problems
from downwind.devices import states as device_states
from downwind.devices.memory import FROZEN_MS, Findings, Memory
from downwind.devices.states import ALIASED, NEVER_MS, UNKNOWN_INTERVAL
from downwind.directory import Directory
from downwind.grading.grade import grade_new, name_model
from downwind.ingest.reading import Way
from downwind.readings import history, identity, track
from downwind.readings.recent import Recent
from downwind.readings.rows import to_columns, to_ppm
from downwind.rollups.tree import mark_stale
from downwind.sites.site import Site
from downwind.storage import bulk, schema
from downwind.storage.database import Database
from downwind.storage.ledger import Kind, Transaction, changes_after
from downwind.zones.doubts import reach_back_ms
from downwind_models.gas.grades import Grade, Status
from downwind_models.gas.quality.flags import Flag, has, set_flag

HUNG_MS = 10_000


@dataclass
class Batch:
    """Assessed rows, with the directory that they were assessed by."""

    rows: Records
    directory: Directory
    noted: list[problems.Noted] = field(default_factory=list)
    attempts: int = 0
    inserts: list[bulk.Statement] | None = None


class Writer:
    """Keeps what it needs from one batch to the next, and reads it again after any other writer's change.

    One thread at a time.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._directory = Directory()
        # A backlog, or an earlier flight's file, is followed apart from the live readings.
        self._memory, self._late = Memory(), Memory()
        self._known: tuple[int, Records, Board, Recent] | None = None
        self._models: set[int] = set()

    def get_ready(self, batch: Batch) -> None:
        """Nearly always every row is new, so any thread may do this much of the work ahead."""
        batch.inserts = self._inserts(batch.rows)

    def write(self, batch: Batch) -> Mask:
        """Commit, and answer which rows were new. After an error the same batch may be written again."""
        batch.attempts += 1
        with self._watch() as watch:
            new = self._store(watch, batch) if len(batch.rows) else np.zeros(0, bool)
            problems.record(watch.transaction.connection, batch.noted, watch.now_ms)
            for site in {int(self._directory.specs["site"][one.device]) for one in batch.noted}:
                watch.transaction.announce(site, Kind.DEVICES, watch.now_ms)
        return new

    def sweep(self, awake_ms: int) -> None:
        """Raise the alarms that only the passing of time shows."""
        asked_ms = self._clock()
        with self._watch() as watch:
            if watch.now_ms - asked_ms > HUNG_MS:
                return  # terminals have been sending meanwhile, and their readings wait behind this
            for site in self._directory.sites.values():
                changed = watch.quiet(site, awake_ms)
                if len(changed):
                    device_states.save(watch.transaction.connection, watch.states, changed)
                    watch.transaction.announce(site.number, Kind.DEVICES, watch.now_ms)

    @contextmanager
    def _watch(self) -> Iterator[Watch]:
        known, self._known = self._known, None  # stays forgotten unless this transaction commits
        if known is None:
            self._memory, self._late, self._models = Memory(), Memory(), set()
        with self._database.write() as transaction:
            connection = transaction.connection
            self._directory = self._directory.at(connection, transaction.setup)
            if known is None or not _undisturbed(transaction, known[0]):
                states = device_states.load(connection, len(self._directory.specs))
                known = (0, states, Board(connection), Recent(states["newest_ms"]))
            _, states, board, recent = known
            self._memory.grow(len(states))
            self._late.grow(len(states))
            yield Watch(transaction, board, self._directory, states, recent, self._clock())
        self._known = (transaction.final_head, states, board, recent)

    def _store(self, watch: Watch, batch: Batch) -> Mask:
        rows, states, connection = batch.rows, watch.states, watch.transaction.connection
        if batch.directory.version != self._directory.version:
            grade_new(rows, self._directory)
            batch.directory, batch.inserts = self._directory, None
        new, aliased = identity.find_new(
            connection, rows, states.take(rows["device"]), retry=batch.attempts > 1
        )

        bulk.run(
            connection, batch.inserts if batch.inserts and new.all() else self._inserts(rows.compress(new))
        )

        live = rows["way"] != Way.FILE
        heard = rows["device"][live]
        news = (states["heard_ms"][heard] == NEVER_MS) | (states["missed"][heard] != 0)
        for site in np.unique(rows["site"][live][news]).tolist():
            watch.transaction.announce(site, Kind.DEVICES, watch.now_ms)
        states["heard_ms"][heard], states["missed"][heard] = watch.now_ms, 0
        np.bitwise_or.at(
            states["ways"], rows["device"], (1 << rows["way"].astype(np.int64)) | aliased * ALIASED
        )

        # A copy, since the stages below change it and the batch may be tried again.
        for site, own in split_by(rows["site"][new], rows.compress(new)):
            self._store_site(watch, self._directory.sites[site], own)
        if not new.all():
            # The copy that is dropped may be the only one to say that the flight is over.
            landing = rows.compress(~new & has(rows, Flag.LANDED))
            states["landed"][
                landing["device"][landing["time_ms"] + 1000 > states["latest_ms"][landing["device"]]]
            ] = 1
            # Other writers must read the states again.
            watch.transaction.announce(0, Kind.READINGS, watch.now_ms)
        device_states.save(connection, states, rows["device"][starts_of(rows["device"])])
        return new

    def _store_site(self, watch: Watch, site: Site, rows: Records) -> None:
        transaction, states = watch.transaction, watch.states
        devices = rows["device"][starts_of(rows["device"])]
        lone = devices[
            (states["interval_ms"][devices] == UNKNOWN_INTERVAL) & (states["latest_ms"][devices] > NEVER_MS)
        ]
        lone_ms = states["latest_ms"][lone]
        faulty = self._follow(watch, site, rows)
        noticed = rows.compress(has(rows, Flag.POSSIBLY_CLIPPED | Flag.FROZEN))
        bulk.run(transaction.connection, self._inserts(noticed, replace=True))
        np.maximum.at(states["newest_ms"], rows["device"], rows["time_ms"])

        if site.network.number not in self._models:
            name_model(transaction.connection, site.network)
            self._models.add(site.network.number)
        copy = track.from_rows(rows)
        track.append(transaction, site.number, copy)
        self._mark_stale(transaction, site, rows, watch.now_ms)

        watch.first_readings(site, lone, lone_ms)
        watch.new_readings(site, copy, faulty)

    def _follow(self, watch: Watch, site: Site, rows: Records) -> Mask:
        """Carry memory and state forward. Answers the faults to alarm."""
        states = watch.states
        faulty: Mask = rows["sent_status"] == Status.FAULT
        late = (rows["time_ms"] < states["latest_ms"][rows["device"]]) | (
            rows["time_ms"] > watch.now_ms + AHEAD_MS
        )
        if late.any():
            behind = rows.compress(late)
            self._late.forget_later_than(behind)
            faulty[late] |= self._notice(self._late, site, behind).failing
            rows[late] = behind
            if late.all():
                return faulty
        at = ~late if late.any() else slice(None)
        ahead = rows[at]
        starts = starts_of(ahead["device"])
        devices, last = ahead["device"][starts], ahead.take(ends_of(starts, len(ahead)) - 1)
        self._recall(watch.transaction.connection, site, states, devices)
        found = self._notice(self._memory, site, ahead)
        if late.any():
            rows[at] = ahead
        faulty[at] |= found.failing

        landed = has(last, Flag.LANDED)
        if (states["landed"][devices] != landed).any():
            watch.transaction.announce(site.number, Kind.DEVICES, watch.now_ms)
        states["latest_ms"][devices], states["landed"][devices] = last["time_ms"], landed
        states["interval_ms"][devices] = found.interval_ms
        return faulty

    def _notice(self, memory: Memory, site: Site, rows: Records) -> Findings:
        """Flag the rows that are clipped or frozen."""
        found = memory.advance(rows, to_ppm(rows["value"], rows["unit"]), site.limits)
        clipped = found.clipped & np.isnan(self._directory.fleet.figures(rows)["range_ppm"])
        set_flag(rows, Flag.POSSIBLY_CLIPPED, np.asarray(clipped.any(axis=1)))
        if found.frozen.any():
            frozen = np.asarray(found.frozen.any(axis=1))
            set_flag(rows, Flag.FROZEN, frozen)
            rows["status"][found.frozen] = Status.FROZEN
            rows["grade"] = np.maximum(rows["grade"], frozen * int(Grade.UNKNOWN))
        return found

    def _recall(self, connection: Connection, site: Site, states: Records, devices: np.ndarray) -> None:
        """After a restart, or another writer's work, a device's memory is made again from its track."""
        lost = devices[self._memory.time_ms[devices, -1] != states["latest_ms"][devices]]
        if not len(lost):
            return
        self._memory.forget(lost)
        # Devices that were last heard together are read together.
        for _, group in split_by(states["latest_ms"][lost] // FROZEN_MS, lost):
            latest_ms = states["latest_ms"][group]
            reach_ms = max(FROZEN_MS + MINUTE_MS, 3 * int(states["interval_ms"][group].max()))
            # Memory is of raw values, which the track does not have of a calibrated device.
            source = history if self._directory.fleet.calibrations.keys() & set(group.tolist()) else track
            rows = source.of_devices(
                connection, site.number, group, int(latest_ms.min()) - reach_ms, int(latest_ms.max()) + 1
            )
            rows = rows.compress(rows["time_ms"] <= states["latest_ms"][rows["device"]])
            if len(rows):
                rows["status"][rows["status"] == Status.FROZEN] = Status.OK
                self._memory.advance(rows, rows["ppm"], site.limits)

    def _mark_stale(self, transaction: Transaction, site: Site, rows: Records, now_ms: int) -> None:
        minutes = rows["time_ms"] // MINUTE_MS
        back = minutes - (rows["time_ms"] - reach_back_ms(rows, self._directory)) // MINUTE_MS
        touched = np.unique(
            np.concatenate([minutes[back >= step] - step for step in range(int(back.max()) + 1)])
        )
        mark_stale(transaction, site.number, touched, now_ms)
        transaction.announce(
            site.number, Kind.READINGS, now_ms, int(minutes.min()), int(minutes.max()), len(rows)
        )

    def _inserts(self, rows: Records, *, replace: bool = False) -> list[bulk.Statement]:
        """In the table's own order, which it takes fastest."""
        if not len(rows):
            return []
        columns = to_columns(rows.take(np.argsort(rows["time_ms"], kind="stable")))
        return bulk.prepare(self._database.engine.dialect, schema.readings, columns, replace=replace)


def _undisturbed(transaction: Transaction, head: int) -> bool:
    """Whether nothing but estimates has been written since that change."""
    since = changes_after(transaction.connection, head) if head < transaction.head else []
    complete = len({change.id for change in since}) == transaction.head - head
    return complete and all(change.kind == Kind.ESTIMATE for change in since)
