"""Downloads, which grow with a site. They have their own memory and threads, so live work never waits."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import aclosing
from contextvars import copy_context
from dataclasses import dataclass
from typing import Self

from fastapi import Request
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from downwind.base.http.large_answers import pieces
from downwind.base.http.problems import answer_error, busy
from downwind.base.http.room import Room
from downwind.base.http.work_queue import WorkQueue

# Working out a whole site's zones takes several times their memory, so one site is done at a time.
SNAPSHOTS = WorkQueue()
# The memory that one row of a chunk takes, as a table and as text together.
ROW_BYTES = 1500

# A chunk that comes as a function is worked out beside the next, while the one before is sent.
Chunk = str | bytes | Callable[[], bytes]
CHUNKS_AHEAD = 2

_ROOM = Room(512 * 1024**2)
_WRITERS = ThreadPoolExecutor(2, "download")


@dataclass(frozen=True)
class Content:
    """What any number of clients can download. `chunks` begins it anew for each.

    `shared_bytes` stay in memory while any of them reads, and `own_bytes` for each that does.
    """

    chunks: Callable[[], Iterable[Chunk]]
    shared_bytes: int = 0
    own_bytes: int = 0

    @classmethod
    def whole(cls, body: bytes) -> Self:
        return cls(lambda: [body], len(body))


class Download(StreamingResponse):
    """Answers 503 instead if the downloads under way leave no room for it."""

    def __init__(self, content: Content, media_type: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__((), 200, headers, media_type)
        self._content = content

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        content = self._content
        del self._content  # a response may linger until the garbage collector comes
        if not _ROOM.admits(content, content.shared_bytes, content.own_bytes):
            await answer_error(Request(scope), busy())(scope, receive, send)
            return
        with _ROOM.holding(content, content.shared_bytes), _ROOM.holding(self, content.own_bytes):
            async with aclosing(_written(content)) as self.body_iterator:
                await super().__call__(scope, receive, send)


async def _written(content: Content) -> AsyncGenerator[bytes]:
    async with aclosing(_in_order(content)) as chunks:
        async for chunk in chunks:
            async for piece in pieces(chunk):
                yield piece


async def _in_order(content: Content) -> AsyncGenerator[bytes]:
    def encoded() -> Iterator[bytes | Callable[[], bytes]]:
        for chunk in content.chunks():
            yield chunk.encode() if isinstance(chunk, str) else chunk

    chunks, loop, context = encoded(), asyncio.get_running_loop(), copy_context()
    ahead: deque[Future[bytes]] = deque()
    try:
        while (
            chunk := await loop.run_in_executor(_WRITERS, lambda: context.run(next, chunks, None))
        ) is not None:
            if callable(chunk):
                ahead.append(_WRITERS.submit(copy_context().run, chunk))
            while len(ahead) > (CHUNKS_AHEAD if callable(chunk) else 0):
                yield await asyncio.wrap_future(ahead.popleft())
            if not callable(chunk):
                yield chunk
        while ahead:
            yield await asyncio.wrap_future(ahead.popleft())
    finally:
        for unwanted in ahead:
            unwanted.cancel()
