"""Server-sent events, each encoded once for all the browsers that get it."""

import asyncio
import json
import time
from collections import deque
from collections.abc import AsyncIterator

from downwind.clock import to_datetime
from downwind_models.gas.gases import GasId

# A ping vouches that the map has every change that is older than this.
VOUCHED_S = 5.0
# A browser this far behind, beyond one whole picture, is cut off. It reconnects and starts afresh.
_MOST_WAITING_BYTES = 64_000_000


def encode(name: str, data: str = "{}", event_id: int | None = None) -> bytes:
    head = "" if event_id is None else f"id: {event_id}\n"
    return f"{head}event: {name}\ndata: {data}\n\n".encode()


class Heartbeat:
    """Says how current the events before it make a map: it has every change up to `complete_s`, if any.

    It is encoded only as it leaves the queue, since a ping that has waited there vouches for nothing.
    """

    def __init__(self, event_id: int, now_ms: int, complete_s: float | None) -> None:
        self._event_id, self._complete_s = event_id, complete_s
        as_of = None if complete_s is None else _stamp(now_ms - round(1000 * (time.monotonic() - complete_s)))
        self._data = json.dumps({"time": _stamp(now_ms), "as_of": as_of})

    def __bytes__(self) -> bytes:
        vouches = self._complete_s is not None and time.monotonic() - self._complete_s <= VOUCHED_S
        return encode("ping" if vouches else "behind", self._data, self._event_id)


class Listener:
    """One browser's stream."""

    def __init__(self, gas: GasId | None) -> None:
        self.gas = gas
        self.has_picture = False
        self._waiting: deque[bytes | Heartbeat] = deque([b"retry: 1000\n\n"])
        self._waiting_bytes = self._largest_bytes = 0
        self._woken = asyncio.Event()
        self._closed = False

    def send(self, event: bytes | Heartbeat) -> None:
        if self._waiting_bytes > _MOST_WAITING_BYTES + self._largest_bytes:
            self.close()
        if not self._closed:
            self._waiting.append(event)
            self._waiting_bytes += _size(event)
            self._largest_bytes = max(self._largest_bytes, _size(event))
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
                self._waiting_bytes -= _size(event)
                yield bytes(event)
            await self._woken.wait()


def _size(event: bytes | Heartbeat) -> int:
    return len(event) if isinstance(event, bytes) else 0


def _stamp(time_ms: int) -> str:
    return to_datetime(time_ms).isoformat(timespec="milliseconds")
