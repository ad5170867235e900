"""All the browsers that watch one site."""

import asyncio
import logging
import time
from collections import deque

from downwind.clock import Clock
from downwind.devices.registry import Registry
from downwind.live.events import Listener, encode
from downwind.live.zone_feed import ZoneFeed
from downwind.storage.database import OUTAGES, Database

log = logging.getLogger(__name__)

# What a browser can catch up on after its link dropped.
_REMEMBERED_S = 60.0
_REMEMBERED_BYTES = 16_000_000
_SHORTEST_PAUSE_S = 0.3
# Even with no new reading, green has to run out.
_AGEING_S = 2.0
# Drawing the map may take a fifth of the time, so that a huge site slows its own map and not ingest.
_PAUSE_PER_WORK = 4


class Channel:
    def __init__(self, database: Database, registry: Registry, site: int, head: int, clock: Clock) -> None:
        self.listeners: set[Listener] = set()
        self.healthy = True
        self._feed, self._registry, self._clock = ZoneFeed(database, site), registry, clock
        self._recent: deque[tuple[int, float, bytes]] = deque()
        self._recent_bytes = 0
        self._complete_after = head
        self._left_s = time.monotonic()
        self._outdated, self._joined = asyncio.Event(), asyncio.Event()
        self._drawing = asyncio.create_task(self._draw())

    @property
    def abandoned(self) -> bool:
        return not self.listeners and time.monotonic() - self._left_s > _REMEMBERED_S

    def join(self, listener: Listener, last_event_id: int | None, head: int) -> None:
        if last_event_id is not None and self._complete_after <= last_event_id <= head:
            for event_id, _, event in self._recent:
                if event_id > last_event_id:
                    listener.send(event)
        elif last_event_id is not None:
            listener.send(encode("reset", event_id=head))
        self.listeners.add(listener)
        self._outdated.set()
        self._joined.set()

    def leave(self, listener: Listener) -> None:
        self.listeners.discard(listener)
        self._left_s = time.monotonic()

    def publish(self, event_id: int, events: bytes) -> None:
        self.send(events)
        self._outdated.set()
        self._recent.append((event_id, time.monotonic(), events))
        self._recent_bytes += len(events)
        while self._recent and (
            self._recent_bytes > _REMEMBERED_BYTES or time.monotonic() - self._recent[0][1] > _REMEMBERED_S
        ):
            self._complete_after, _, forgotten = self._recent.popleft()
            self._recent_bytes -= len(forgotten)

    def send(self, event: bytes) -> None:
        for listener in self.listeners:
            listener.send(event)

    def close(self) -> None:
        self._drawing.cancel()
        for listener in self.listeners:
            listener.close()

    async def _draw(self) -> None:
        while True:
            await _wait(self._outdated, _AGEING_S)
            self._outdated.clear()
            self._joined.clear()
            began_s = time.monotonic()
            try:
                await self._send_zones(list(self.listeners))
                self.healthy = True
            except Exception as error:
                if self.healthy and not isinstance(error, OUTAGES):
                    log.exception("Drawing the live map failed")
                self.healthy = False
            await _wait(self._joined, max(_SHORTEST_PAUSE_S, _PAUSE_PER_WORK * (time.monotonic() - began_s)))

    async def _send_zones(self, listeners: list[Listener]) -> None:
        if not listeners:
            return
        newcomers = {listener.gas for listener in listeners if not listener.has_picture}
        gases = {listener.gas: listener.gas in newcomers for listener in listeners}
        updates = await asyncio.to_thread(self._feed.updates, self._registry.directory, gases, self._clock())
        for listener in listeners:
            update = updates[listener.gas]
            if event := update.change if listener.has_picture else update.whole:
                listener.send(event)
                listener.has_picture = True


async def _wait(event: asyncio.Event, at_most_s: float) -> None:
    try:
        await asyncio.wait_for(event.wait(), at_most_s)
    except TimeoutError:
        return
