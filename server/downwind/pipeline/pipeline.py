"""The queue between every live transport and the writer.

Batches form by themselves: whatever arrived during the last commit is the next one. Under a heavy load, the
event loop decodes and prepares that batch while the writer's thread waits for the database. Batches are kept
short and devices share them evenly, so that a live reading waits for no other terminal's backlog.
"""

import asyncio
import logging
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import inf

from downwind.base.clock import Clock
from downwind.base.database.database import Database
from downwind.base.logs import log_seldom
from downwind.base.transport import Transport
from downwind.pipeline.committer import Committer
from downwind.pipeline.fair_queue import Entry, FairQueue
from downwind.pipeline.hooks import HookMakers
from downwind.pipeline.outcome import Done
from downwind.pipeline.problems import MESSAGE_BYTES
from downwind.pipeline.reading import NOT_STORED, Decoded, Problem
from downwind.registry.credentials import Authenticator
from downwind.registry.devices import Terminal
from downwind_models.messages import Message

log = logging.getLogger(__name__)

# A live reading waits for up to three commits, so a batch is sized to take this long, within these bounds.
COMMIT_S = 0.08
SMALL_BATCH_READINGS, BATCH_READINGS = 1_000, 5_000
QUEUE_READINGS = 30_000
# How much of one device may wait before even its small requests are held back by a full queue.
ALLOWANCE_READINGS = 100
FAILING_S = 60
_PIECE_READINGS = 500
# Two smaller batches than this lose more by each commit's fixed cost than they gain by overlapping.
_OVERLAP_READINGS = 1_500
_GATHER_S, _PAUSE_S, _MOST_PAUSES = 0.03, 0.001, 3
_ANSWERS_HELD_S = 0.03
_SWEEP_EVERY_S = 0.5


class Pipeline(Authenticator):
    """The server's `Intake`."""

    def __init__(self, database: Database, clock: Clock, hooks: HookMakers) -> None:
        super().__init__(database)
        self.waiting = 0
        self._clock, self._committer = clock, Committer(database, clock, hooks)
        self._queue = FairQueue()
        self._waiting_of: Counter[int] = Counter()
        self._wake_feeder, self._idle, self._room_changed = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._latest_sent = asyncio.Event()
        self._idle.set()
        self._on_room: deque[Callable[[], None]] = deque()
        self._failed_s = -inf
        self._batch_readings = SMALL_BATCH_READINGS

    def now_ms(self) -> int:
        return self._clock()

    def submit(self, terminal: Terminal, transport: Transport, decoded: Decoded, done: Done) -> None:
        self._enqueue(terminal, transport, decoded, lambda count: done(count is not None))

    def store(
        self, terminal: Terminal, transport: Transport, decoded: Decoded
    ) -> "asyncio.Future[int | None]":
        """As `submit`. The result is how many readings were new, or None if they cannot be stored."""
        stored: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()
        self._enqueue(
            terminal, transport, decoded, lambda count: None if stored.done() else stored.set_result(count)
        )
        return stored

    def note(self, device_id: str, transport: Transport, reason: Message, message: bytes = b"") -> None:
        terminal = self.directory.terminals.get(device_id)
        if terminal is None:
            log_seldom(log, "%s from the unknown device %.80r: %.200r", transport.name, device_id, reason)
        elif not self.full:
            self._enqueue(terminal, transport, Decoded(problems=[Problem(reason, message)]), lambda _: None)

    @property
    def full(self) -> bool:
        return self.waiting >= QUEUE_READINGS

    @property
    def writing(self) -> bool:
        return self._committer.writing

    @property
    def failing(self) -> bool:
        """Whether a fault of ours has kept a message from being stored within the last minute."""
        return time.monotonic() - self._failed_s < FAILING_S

    def has_backlog(self, terminal: Terminal) -> bool:
        return self._waiting_of[terminal.number] > ALLOWANCE_READINGS

    def on_room(self, resume: Callable[[], None]) -> None:
        self._on_room.append(resume)
        self._room_changed.set()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._sweep())
                tasks.create_task(self._give_turns())
                await self._feed(tasks)
        finally:
            self._committer.close()

    async def drain(self) -> None:
        """Wait until all that was submitted is committed."""
        await self._idle.wait()

    def _enqueue(
        self, terminal: Terminal, transport: Transport, decoded: Decoded, done: Callable[[int | None], None]
    ) -> None:
        if decoded.problems:  # a queue of refused messages must not hold them whole
            problems = [one._replace(message=one.message[:MESSAGE_BYTES]) for one in decoded.problems]
            decoded = replace(decoded, problems=problems)
        pieces, received_ms = _pieces(decoded), self._clock()
        if len(pieces) > 1:
            done = _summed(done, len(pieces))
        for piece in pieces:
            weight = len(piece.readings) + len(piece.problems) or 1
            self._queue.put(Entry(terminal, transport, piece, received_ms, weight, done))
            self.waiting += weight
            self._waiting_of[terminal.number] += weight
        self._idle.clear()
        self._wake_feeder.set()

    async def _feed(self, tasks: asyncio.TaskGroup) -> None:
        committing: asyncio.Task[None] | None = None
        in_commit = 0
        while True:
            # A small batch is not worth preparing ahead: it would cost a whole commit for a few readings.
            while not self._queue or (
                committing
                and not committing.done()
                and self.waiting - in_commit < max(self._least_to_overlap, 0.95 * in_commit)
            ):
                self._wake_feeder.clear()
                await self._wake_feeder.wait()
            if committing and committing.done():
                await self._gather(min(in_commit, 2 * _OVERLAP_READINGS))
            # Terminals wait for their answers, so two even halves are what keeps both stages busy.
            most = min(max(self.waiting // 2, 2 * _OVERLAP_READINGS), self._batch_readings)
            entries = self._queue.take(most)
            in_commit = sum(entry.weight for entry in entries)
            # Queued at once, so that the writer need not wait for the loop between two commits.
            stored = self._commit(entries)
            if committing:
                await committing
            committing = tasks.create_task(self._answer(entries, stored))
            committing.add_done_callback(lambda _: self._wake_feeder.set())
            await asyncio.sleep(0)

    @property
    def _least_to_overlap(self) -> int:
        return min(_OVERLAP_READINGS, self._batch_readings)

    def _commit(self, entries: list[Entry]) -> "asyncio.Future[list[int | None]]":
        self._latest_sent = sent = asyncio.Event()
        stored = self._committer.commit(entries, self.directory, sent.set)
        stored.add_done_callback(lambda _: sent.set())
        return stored

    async def _gather(self, expected: int) -> None:
        """Wait a moment while the terminals that have just been answered send their next readings.

        A commit costs nearly as much for the first of them as for all. A steady trickle is not waited for.
        """
        until_s, pauses = time.monotonic() + _GATHER_S, 0
        while (before := self.waiting) < expected and pauses < _MOST_PAUSES and time.monotonic() < until_s:
            await asyncio.sleep(0)
            if self.waiting == before:
                pauses += 1
                await asyncio.sleep(_PAUSE_S)
            if self.waiting == before:
                return

    async def _answer(self, entries: list[Entry], stored: "asyncio.Future[list[int | None]]") -> None:
        began_s, weight = time.perf_counter(), sum(entry.weight for entry in entries)
        counts = await stored
        self._resize_batches(weight, time.perf_counter() - began_s)
        # Answers bring the next readings, and two threads cannot compute at once. So they wait until the
        # writer has handed the batch after this one to the database.
        with suppress(TimeoutError):
            async with asyncio.timeout(_ANSWERS_HELD_S):
                await self._latest_sent.wait()
        self.waiting -= weight
        for entry, count in zip(entries, counts, strict=True):
            self._waiting_of[entry.terminal.number] -= entry.weight
            if count is None:
                self._failed_s = time.monotonic()
                if entry.decoded.readings:
                    self.note(entry.terminal.id, entry.transport, NOT_STORED)
            try:
                entry.done(count)
            except Exception:
                log.exception("Answering %s failed", entry.terminal.id)
        self._room_changed.set()
        if not self.waiting:
            self._idle.set()

    def _resize_batches(self, weight: int, taken_s: float) -> None:
        """Batches may shrink at once, but grow by a quarter at most."""
        fitting = min(weight * COMMIT_S / max(taken_s, 1e-6), 1.25 * self._batch_readings, BATCH_READINGS)
        self._batch_readings = max(round(fitting), SMALL_BATCH_READINGS)

    async def _give_turns(self) -> None:
        """Resume paused connections one at a time, so that live terminals' sockets are read in between."""
        while True:
            await self._room_changed.wait()
            self._room_changed.clear()
            while self._on_room and not self.full:
                asyncio.get_running_loop().call_soon(self._on_room.popleft())
                await asyncio.sleep(0)

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_EVERY_S)
            await self._committer.sweep(listening=self.writing and not self.full)


def _pieces(decoded: Decoded) -> list[Decoded]:
    """A long message is stored in pieces, between which other devices get their turns.

    One with a reading that has no time stays whole: it is judged by how many came together, and a piece of it
    could not be recognised if the message were sent again.
    """
    readings = decoded.readings
    if len(readings) <= _PIECE_READINGS or decoded.intervals_s:
        return [decoded]
    if not all(type(reading.time) is not float or reading.time > 0 for reading in readings):
        return [decoded]
    first, *others = (readings[at : at + _PIECE_READINGS] for at in range(0, len(readings), _PIECE_READINGS))
    return [replace(decoded, readings=first), *map(Decoded, others)]


def _summed(done: Callable[[int | None], None], pieces: int) -> Callable[[int | None], None]:
    """Tells `done` once, when every piece has its count."""
    counts: list[int | None] = []

    def add(count: int | None) -> None:
        counts.append(count)
        if len(counts) == pieces:
            done(None if None in counts else sum(filter(None, counts)))

    return add
