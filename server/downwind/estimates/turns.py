"""Lets many browsers ask for the same answer at the cost of one."""

import asyncio
import time
from collections.abc import Callable, Hashable

# Answers may take a fifth of the time, so that a huge site slows its own estimate and not ingest.
_PAUSE_PER_WORK = 4
_LONGEST_PAUSE_S = 2.0


class Turns:
    """One answer is worked out at a time. It serves all who asked before it was begun, and nobody later."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._free_s = 0.0
        self._waiting: dict[Hashable, asyncio.Task[str]] = {}

    async def take(self, key: Hashable, work: Callable[[], str]) -> str:
        if key not in self._waiting:
            self._waiting[key] = asyncio.create_task(self._in_turn(key, work))
        return await asyncio.shield(self._waiting[key])

    async def _in_turn(self, key: Hashable, work: Callable[[], str]) -> str:
        async with self._lock:
            await asyncio.sleep(self._free_s - time.monotonic())
            del self._waiting[key]
            return await asyncio.to_thread(self._timed, work)

    def _timed(self, work: Callable[[], str]) -> str:
        began_s = time.thread_time()
        text = work()
        pause_s = min(_PAUSE_PER_WORK * (time.thread_time() - began_s), _LONGEST_PAUSE_S)
        self._free_s = time.monotonic() + pause_s
        return text
