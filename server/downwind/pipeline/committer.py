"""The one thread that stores live readings. It retries each batch until it is stored, so none overtakes."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from downwind.base import metrics
from downwind.base.arrays import Ints, Mask
from downwind.base.clock import Clock
from downwind.base.database.database import OUTAGES, Database, cause
from downwind.pipeline import batch as batches
from downwind.pipeline import intervals
from downwind.pipeline.batch import Batch
from downwind.pipeline.fair_queue import Entry
from downwind.pipeline.hooks import HookMakers
from downwind.pipeline.preparing import prepare
from downwind.pipeline.problems import DeviceProblem
from downwind.pipeline.writer import HUNG_MS, Writer
from downwind.registry.directory import Directory

log = logging.getLogger(__name__)

_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.1, 2.0
_NO_INTERVAL = -1

T = TypeVar("T")


class _Prepared(NamedTuple):
    batch: Batch
    entry_of_row: np.ndarray
    order: np.ndarray  # each row's place among the entries' readings


class Committer:
    def __init__(self, database: Database, clock: Clock, hooks: HookMakers) -> None:
        self._database, self._clock, self._writer = database, clock, Writer(database, clock, hooks)
        self._thread, self._closed = ThreadPoolExecutor(1, "writer"), threading.Event()
        self._rng = np.random.default_rng()
        self._outage: str | None = None
        self._answered_s = time.monotonic()
        self._listening_since_ms = self._swept_ms = clock()

    @property
    def writing(self) -> bool:
        """False while the database refuses, or has not answered for a long while."""
        return self._outage is None and time.monotonic() - self._answered_s < HUNG_MS / 1000

    def commit(
        self, entries: list[Entry], directory: Directory, on_sent: Callable[[], object]
    ) -> "asyncio.Future[list[int | None]]":
        """The result is, for each entry, how many of its readings were new, or None if it cannot be stored.

        The caller's thread prepares the entries, while the writer's thread commits the batch before them.
        """
        try:
            prepared = self._prepare(entries, directory, _intervals_ms(entries))
            prepared.batch.on_sent = partial(asyncio.get_running_loop().call_soon_threadsafe, on_sent)
        except Exception:
            prepared = None  # `_store` meets the fault again, and finds its message
        return asyncio.wrap_future(self._thread.submit(self._store, entries, directory, prepared))

    def sweep(self, listening: bool) -> "asyncio.Future[None]":
        """Raise the alarms that only time shows. A terminal that we are not listening to is not silent."""
        if not listening:
            self._listening_since_ms = self._clock()
        return asyncio.wrap_future(self._thread.submit(self._sweep))

    def close(self) -> None:
        self._closed.set()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _prepare(self, entries: list[Entry], directory: Directory, intervals_ms: Ints) -> _Prepared:
        counts = [len(entry.decoded.readings) for entry in entries]
        readings = list(chain.from_iterable(entry.decoded.readings for entry in entries))
        batch = batches.from_readings(readings, directory.catalogue)
        rows, leftovers = batch.rows, batch.leftovers
        for entry in entries:
            if entry.decoded.unused_keys:
                leftovers.keys.setdefault(entry.terminal.number, set()).update(entry.decoded.unused_keys)
        about = np.array(
            [
                (e.terminal.number, e.transport, e.received_ms, e.decoded.delayed_since_ms or e.received_ms)
                for e in entries
            ],
            np.int64,
        )
        rows["device"], rows["way"], received_ms, earliest_ms = about.repeat(counts, axis=0).T
        rows["received_ms"] = np.where(np.isnan(rows["sent_ms"]), earliest_ms, received_ms)
        order = prepare(batch, directory, self._rng, np.maximum(intervals_ms, 0))
        batch.problems = [
            DeviceProblem(e.terminal.number, e.transport, problem)
            for e in entries
            for problem in e.decoded.problems
        ]
        return _Prepared(batch, np.arange(len(entries)).repeat(counts)[order], order)

    def _date_copies_alike(
        self, entries: list[Entry], directory: Directory, prepared: _Prepared
    ) -> _Prepared:
        """Give a reading of an interval that is stored already the time that it has there."""
        if not any(entry.decoded.intervals_s for entry in entries):
            return prepared
        intervals_ms = _intervals_ms(entries)
        of_interval = intervals_ms[prepared.order] != _NO_INTERVAL
        places = prepared.order[of_interval]
        with self._database.read() as connection:
            stored_ms = intervals.as_stored(
                connection, prepared.batch.rows[of_interval], intervals_ms[places]
            )
        if (stored_ms == intervals_ms[places]).all():
            return prepared
        intervals_ms[places] = stored_ms
        return self._prepare(entries, directory, intervals_ms)

    def _store(
        self, entries: list[Entry], directory: Directory, prepared: _Prepared | None = None
    ) -> list[int | None]:
        """Use one transaction. If an entry sets off a bug, halve the list, so that the others are stored."""
        try:
            prepared = prepared or self._prepare(entries, directory, _intervals_ms(entries))
            dated = partial(self._date_copies_alike, entries, directory, prepared)
            batch, entry_of_row, _ = self._through_outages(dated)
            new = self._through_outages(partial(self._write, batch))
        except Exception:
            if len(entries) == 1:
                device_id = entries[0].terminal.id
                log.exception("A message from %s could not be stored, and is not acknowledged", device_id)
                return [None]
        else:
            metrics.count_batch(batch.rows["way"], new, len(batch.problems))
            return list(np.bincount(entry_of_row[new], minlength=len(entries)).tolist())
        half = len(entries) // 2
        return self._store(entries[:half], directory) + self._store(entries[half:], directory)

    def _write(self, batch: Batch) -> Mask:
        with metrics.COMMIT_SECONDS.time():
            new = self._writer.write(batch)
        self._set_outage(None)
        return new

    def _through_outages(self, work: Callable[[], T]) -> T:
        retry_s = _FIRST_RETRY_S
        while True:
            try:
                return work()
            except OUTAGES as error:
                self._set_outage(cause(error))
            if self._closed.wait(retry_s):
                raise asyncio.CancelledError
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)

    def _sweep(self) -> None:
        # Sweeps follow each other closely, unless the computer has slept or its clock has stepped.
        swept_ms, self._swept_ms = self._swept_ms, self._clock()
        if abs(self._swept_ms - swept_ms) > HUNG_MS:
            self._listening_since_ms = self._swept_ms
        try:
            self._writer.sweep(self._listening_since_ms)
        except OUTAGES as error:
            self._set_outage(cause(error))
        except Exception:
            log.exception("Looking for silent terminals failed")
        else:
            self._set_outage(None)

    def _set_outage(self, problem: str | None) -> None:
        if problem and not self._outage:
            log.error("The database is away, so nothing is acknowledged until it is back: %s", problem)
        elif self._outage and not problem:
            log.info("The database is back")
        if not self.writing:
            self._listening_since_ms = self._clock()
        self._outage, self._answered_s = problem, time.monotonic()


def _intervals_ms(entries: list[Entry]) -> Ints:
    """The length of the interval that each of the entries' readings sums up, or `_NO_INTERVAL`."""
    lengths_ms = np.full(sum(len(entry.decoded.readings) for entry in entries), _NO_INTERVAL, np.int64)
    first = 0
    for entry in entries:
        for place, length_s in entry.decoded.intervals_s.items():
            lengths_ms[first + place] = 1000 * length_s
        first += len(entry.decoded.readings)
    return lengths_ms
