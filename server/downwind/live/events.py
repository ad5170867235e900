"""Server-sent events, each encoded once for all the browsers that get it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

from downwind_models.gas.gases import GasId

# A browser this far behind is cut off. It reconnects and starts afresh.
_MOST_WAITING_BYTES = 64_000_000


def encode(name: str, data: str = "{}", event_id: int | None = None) -> bytes:
    head = "" if event_id is None else f"id: {event_id}\n"
    return f"{head}event: {name}\ndata: {data}\n\n".encode()


class Listener:
    """One browser's stream."""

    def __init__(self, gas: GasId | None) -> None:
        self.gas = gas
        self.has_picture = False
        self._waiting: deque[bytes] = deque([b"retry: 1000\n\n"])
        self._waiting_bytes = 0
        self._woken = asyncio.Event()
        self._closed = False

    def send(self, event: bytes) -> None:
        if self._waiting_bytes > _MOST_WAITING_BYTES:
            self.close()
        if not self._closed:
            self._waiting.append(event)
            self._waiting_bytes += len(event)
            self._woken.set()

    def close(self) -> None:
        self._closed = True
        self._waiting.clear()
        self._woken.set()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while not self._closed:
            self._woken.clear()
            while self._waiting:
                event = self._waiting.popleft()
                self._waiting_bytes -= len(event)
                yield event
            await self._woken.wait()
