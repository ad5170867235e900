"""Zones as the content of a download."""

from collections.abc import Callable, Iterable

from downwind.base.arrays import Records
from downwind.base.http.downloads import CHUNKS_AHEAD, ROW_BYTES, Chunk, Content
from downwind.zones import picture


def in_chunks(zones: Records, chunks: Callable[[], Iterable[Chunk]]) -> Content:
    """`chunks` writes a row for each of `zones`.

    It must hold no other data of the site, because only the zones are counted against the downloads' memory.
    """
    return Content(chunks, zones.nbytes, CHUNKS_AHEAD * ROW_BYTES * len(next(picture.in_chunks(zones))))
