"""The queue between every live transport and the writer.

Batches form by themselves: whatever arrived during the last commit is the next one. While the writer's thread
waits for the database, the event loop decodes and assesses the batch after it.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from downwind import metrics
from downwind.clock import Clock
from downwind.devices.problems import MESSAGE_BYTES
from downwind.devices.registry import Registry
from downwind.devices.terminal import Terminal
from downwind.ingest.committer import Committer, Entry
from downwind.ingest.reading import Decoded, Problem, Way
from downwind.storage.database import Database

log = logging.getLogger(__name__)

BATCH_READINGS = 10_000
QUEUE_READINGS = 30_000
_OVERLAP_READINGS = 300
_SWEEP_EVERY_S = 0.5


class Pipeline(Registry):
    """The server's `Intake`."""

    def __init__(self, database: Database, clock: Clock) -> None:
        super().__init__(database)
        self.waiting = 0
        self._clock, self._committer = clock, Committer(database, clock)
        self._queue: deque[Entry] = deque()
        self._stirred, self._idle = asyncio.Event(), asyncio.Event()
        self._idle.set()
        self._on_room: list[Callable[[], None]] = []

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
        return self._committer.writing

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
            self._committer.close()

    async def drain(self) -> None:
        """Wait until all that was submitted is committed."""
        await self._idle.wait()

    def _enqueue(
        self, terminal: Terminal, way: Way, decoded: Decoded, done: Callable[[int | None], None]
    ) -> None:
        if decoded.problems:  # a queue of refused messages must not hold them whole
            problems = [one._replace(message=one.message[:MESSAGE_BYTES]) for one in decoded.problems]
            decoded = replace(decoded, problems=problems)
        weight = len(decoded.readings) + len(decoded.problems) or 1
        self._queue.append(Entry(terminal, way, decoded, self._clock(), weight, done))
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
            # Queued at once, so that the writer need not wait for the loop between two commits.
            stored = self._committer.commit(entries, self.directory)
            if committing:
                await committing
            committing = tasks.create_task(self._answer(entries, stored))
            committing.add_done_callback(lambda _: self._stirred.set())
            await asyncio.sleep(0)

    async def _answer(self, entries: list[Entry], stored: "asyncio.Future[list[int | None]]") -> None:
        counts = await stored
        self.waiting -= sum(entry.weight for entry in entries)
        for entry, count in zip(entries, counts, strict=True):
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
            await self._committer.sweep(listening=self.writing and not self.full)
