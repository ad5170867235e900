"""The queue between every live transport and the writer.

Batches form by themselves: whatever arrived during the last commit is the next one. While the writer's thread
waits for the database, the event loop decodes and assesses the batch after it.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import numpy as np

from downwind import metrics
from downwind.arrays import Mask
from downwind.clock import Clock
from downwind.devices.problems import MESSAGE_BYTES, Noted
from downwind.devices.registry import Registry
from downwind.devices.terminal import Terminal
from downwind.ingest import batch as batches
from downwind.ingest.assess import assess
from downwind.ingest.reading import Decoded, Problem, Way
from downwind.ingest.writer import Batch, Writer
from downwind.storage.database import OUTAGES, Database, cause

log = logging.getLogger(__name__)

BATCH_READINGS = 10_000
QUEUE_READINGS = 30_000
_OVERLAP_READINGS = 300
_SWEEP_EVERY_S = 0.5
_LONGEST_RETRY_S = 2.0
_HUNG_S = 10.0


class _Entry(NamedTuple):
    terminal: Terminal
    way: Way
    decoded: Decoded
    received_ms: int
    weight: int
    # Given the number of readings that were new, or None if they cannot be stored.
    done: Callable[[int | None], None]


class _Prepared(NamedTuple):
    entries: list[_Entry]
    batch: Batch
    entry_of_row: np.ndarray
    first_try: "asyncio.Future[Mask]"


class Pipeline(Registry):
    """The server's `Intake`."""

    def __init__(self, database: Database, clock: Clock) -> None:
        super().__init__(database)
        self.outage: str | None = None
        self.waiting = 0
        self._clock = clock
        self._writer = Writer(database, clock)
        self._thread = ThreadPoolExecutor(1, "writer")
        self._rng = np.random.default_rng()
        self._queue: deque[_Entry] = deque()
        self._stirred, self._idle = asyncio.Event(), asyncio.Event()
        self._idle.set()
        self._on_room: list[Callable[[], None]] = []
        self._awake_ms = clock()
        self._answered_s = time.monotonic()

    def submit(self, terminal: Terminal, way: Way, decoded: Decoded, committed: Callable[[], None]) -> None:
        self._enqueue(terminal, way, decoded, lambda stored: None if stored is None else committed())

    def store(self, terminal: Terminal, way: Way, decoded: Decoded) -> "asyncio.Future[int | None]":
        """As `submit`. The result is how many readings were new, or None if they cannot be stored."""
        stored: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()
        self._enqueue(
            terminal, way, decoded, lambda count: None if stored.done() else stored.set_result(count)
        )
        return stored

    def note(self, device_id: str, way: Way, reason: str, message: bytes = b"") -> None:
        terminal = self.directory.terminals.get(device_id)
        if terminal is None:
            metrics.log_seldom(log, "%s from the unknown device %.80r: %.200r", way.name, device_id, reason)
        elif not self.full:
            self._enqueue(terminal, way, Decoded(problems=[Problem(reason, message)]), lambda _: None)

    @property
    def full(self) -> bool:
        return self.waiting >= QUEUE_READINGS

    @property
    def writing(self) -> bool:
        """False while the database refuses, or has not answered for a long while."""
        return self.outage is None and time.monotonic() - self._answered_s < _HUNG_S

    def on_room(self, resume: Callable[[], None]) -> None:
        if self.full:
            self._on_room.append(resume)
        else:
            asyncio.get_running_loop().call_soon(resume)

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._sweep())
                await self._feed(tasks)
        finally:
            self._thread.shutdown(wait=False, cancel_futures=True)

    async def drain(self) -> None:
        """Wait until all that was submitted is committed."""
        await self._idle.wait()

    def _enqueue(
        self, terminal: Terminal, way: Way, decoded: Decoded, done: Callable[[int | None], None]
    ) -> None:
        if decoded.problems:  # a queue of refused messages must not hold them whole
            decoded = Decoded(
                decoded.readings, [p._replace(message=p.message[:MESSAGE_BYTES]) for p in decoded.problems]
            )
        weight = len(decoded.readings) + len(decoded.problems) or 1
        self._queue.append(_Entry(terminal, way, decoded, self._clock(), weight, done))
        self.waiting += weight
        self._idle.clear()
        self._stirred.set()

    async def _feed(self, tasks: asyncio.TaskGroup) -> None:
        committing: asyncio.Task[None] | None = None
        in_commit = 0
        while True:
            # A small batch is not worth preparing ahead: it would cost a whole commit for a few readings.
            while not self._queue or (
                committing
                and not committing.done()
                and self.waiting - in_commit < max(_OVERLAP_READINGS, 0.8 * in_commit)
            ):
                self._stirred.clear()
                await self._stirred.wait()
            # Terminals wait for their answers, so two even halves are what keeps both stages busy.
            most = min(max(self.waiting // 2, 2 * _OVERLAP_READINGS), BATCH_READINGS)
            entries, in_commit = [], 0
            while self._queue and in_commit < most:
                entries.append(self._queue.popleft())
                in_commit += entries[-1].weight
            prepared = self._prepare_apart(entries)
            if committing:
                await committing
            committing = tasks.create_task(self._commit_all(prepared))
            committing.add_done_callback(lambda _: self._stirred.set())
            await asyncio.sleep(0)

    def _prepare_apart(self, entries: list[_Entry]) -> list[_Prepared]:
        """One batch, unless a message sets off a fault of ours, which must not stop the others."""
        try:
            return [self._prepare(entries)]
        except Exception:
            return [prepared for half in self._halves(entries) for prepared in self._prepare_apart(half)]

    def _prepare(self, entries: list[_Entry]) -> _Prepared:
        counts = [len(entry.decoded.readings) for entry in entries]
        rows = batches.from_readings(list(chain.from_iterable(entry.decoded.readings for entry in entries)))
        about = np.array(
            [(entry.terminal.number, entry.way, entry.received_ms) for entry in entries], np.int64
        )
        rows["device"], rows["way"], rows["received_ms"] = about.repeat(counts, axis=0).T
        rows, order = assess(rows, self.directory, self._rng)
        noted = [Noted(e.terminal.number, e.way, problem) for e in entries for problem in e.decoded.problems]
        batch = Batch(rows, self.directory, noted)
        self._writer.get_ready(batch)
        # Queued at once, so that the writer goes from one commit to the next without waiting for the loop.
        return _Prepared(entries, batch, np.arange(len(entries)).repeat(counts)[order], self._write(batch))

    def _write(self, batch: Batch) -> "asyncio.Future[Mask]":
        def timed() -> Mask:
            with metrics.COMMIT_SECONDS.time():
                return self._writer.write(batch)

        return asyncio.wrap_future(self._thread.submit(timed))

    async def _commit_all(self, queue: list[_Prepared]) -> None:
        for entries, batch, entry_of_row, first_try in queue:
            try:
                new = await self._commit(batch, first_try)
            except Exception:
                for half in self._halves(entries):
                    await self._commit_all(self._prepare_apart(half))
            else:
                metrics.count_batch(batch, new)
                self._answer(entries, np.bincount(entry_of_row[new], minlength=len(entries)).tolist())

    async def _commit(self, batch: Batch, attempt: "asyncio.Future[Mask]") -> Mask:
        while True:
            try:
                new = await attempt
            except OUTAGES as error:
                self._set_outage(cause(error))
                await asyncio.sleep(min(0.05 * 2 ** min(batch.attempts, 10), _LONGEST_RETRY_S))
                attempt = self._write(batch)
            else:
                self._set_outage(None)
                return new

    def _halves(self, entries: list[_Entry]) -> list[list[_Entry]]:
        if len(entries) > 1:
            return [entries[: len(entries) // 2], entries[len(entries) // 2 :]]
        log.exception(
            "A message from %s could not be stored, and is not acknowledged", entries[0].terminal.id
        )
        self._answer(entries, [None])
        return []

    def _answer(self, entries: list[_Entry], stored: list[int | None]) -> None:
        self.waiting -= sum(entry.weight for entry in entries)
        for entry, count in zip(entries, stored, strict=True):
            try:
                entry.done(count)
            except Exception:
                log.exception("Answering %s failed", entry.terminal.id)
        if self._on_room and not self.full:
            waiting, self._on_room = self._on_room, []
            for resume in waiting:
                asyncio.get_running_loop().call_soon(resume)
        if not self.waiting:
            self._idle.set()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_EVERY_S)
            if not self.writing or self.full:  # a terminal that we are not listening to is not silent
                self._awake_ms = self._clock()
            try:
                await asyncio.wrap_future(self._thread.submit(self._writer.sweep, self._awake_ms))
            except OUTAGES as error:
                self._set_outage(cause(error))
            except Exception:
                log.exception("Looking for silent terminals failed")
            else:
                self._set_outage(None)

    def _set_outage(self, problem: str | None) -> None:
        if problem and not self.outage:
            log.error("The database is away, so nothing is acknowledged until it is back: %s", problem)
        elif self.outage and not problem:
            log.info("The database is back")
        if not self.writing:
            self._awake_ms = self._clock()
        self.outage, self._answered_s = problem, time.monotonic()
