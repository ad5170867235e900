"""A period's summary, from rollups where they are sealed and from the track where they are not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import Connection, TextClause, select, text

from downwind.arrays import Records, joined
from downwind.clock import MINUTE_MS
from downwind.directory import Directory
from downwind.flights import legs
from downwind.readings import peaks, track
from downwind.rollups.tree import TOP_LEVEL, Slots, cover
from downwind.sites.site import Site
from downwind.storage.formats import Format
from downwind.storage.schema import rollups, track_parts
from downwind.zones import summary

_RANGES_A_QUERY = 200
_MINUTES_A_QUERY = 1000


@dataclass(frozen=True)
class Rollup:
    """A kind of summary."""

    number: int
    format: Format
    top_level: int
    of_track: Callable[..., Records]
    merge: Callable[[Iterable[Records]], Records]


def _peaks_of_track(connection: Connection, site: Site, _: Directory, *period: Any) -> Records:
    chunks = (peaks.by_minute(peaks.each(rows)) for rows in track.between(connection, site.number, *period))
    return peaks.by_minute(_join_peaks(chunks))


def _join_peaks(parts: Iterable[Records]) -> Records:
    return joined(list(parts), peaks.PEAKS)


ZONES = Rollup(0, Format(2, summary.SUMMARY), TOP_LEVEL, summary.of_track, summary.merge)
# Peaks stay by the minute, so above an hour a rollup would only grow.
PEAKS = Rollup(1, Format(1, peaks.PEAKS), 3, _peaks_of_track, _join_peaks)
LEGS = Rollup(2, Format(2, legs.LEG), TOP_LEVEL, legs.of_track, legs.merge)

# For a view that is read again and again: its sealed rollups' keys, and their merged summary.
Memo = dict[tuple[tuple[Any, ...], ...], Records]


def read(
    connection: Connection,
    rollup: Rollup,
    site: Site,
    directory: Directory,
    from_ms: int,
    to_ms: int,
    memo: Memo | None = None,
) -> Records:
    """The summary of the readings from `from_ms` up to but not including `to_ms`."""
    first, end = -(-from_ms // MINUTE_MS), to_ms // MINUTE_MS
    if first >= end:
        return rollup.of_track(connection, site, directory, from_ms, to_ms)
    found = cover(connection, site.number, first, end, rollup.top_level)
    edges = (
        rollup.of_track(connection, site, directory, low, high)
        for low, high in ((from_ms, first * MINUTE_MS), (end * MINUTE_MS, to_ms))
        if low < high
    )
    unsealed = (
        rollup.of_track(
            connection,
            site,
            directory,
            minutes[0] * MINUTE_MS,
            (minutes[-1] + 1) * MINUTE_MS,
            track_parts.c.minute.in_(minutes),
        )
        for minutes in _neighbours(found.stale_minutes)
    )
    stored = _sealed(connection, rollup, site.number, found.sealed)
    if memo is not None:
        keys = select(rollups.c.level, rollups.c.slot, rollups.c.change_id)
        key = tuple(
            tuple(row)
            for where in _ranges(rollup, site.number, found.sealed)
            for row in connection.execute(keys.where(where))
        )
        if key not in memo:
            memo.clear()
            memo[key] = rollup.merge(stored)
        stored = iter([memo[key]])
    return rollup.merge(chain(stored, edges, unsealed))


def _sealed(connection: Connection, rollup: Rollup, site: int, slots: list[Slots]) -> Iterator[Records]:
    for where in _ranges(rollup, site, slots):
        for piece in connection.execute(select(rollups.c.format, rollups.c.data).where(where)):
            yield rollup.format.unpack([piece])


def _ranges(rollup: Rollup, site: int, slots: list[Slots]) -> Iterator[TextClause]:
    for start in range(0, len(slots), _RANGES_A_QUERY):
        yield text(
            " OR ".join(
                f"(site = {site:d} AND kind = {rollup.number:d} AND level = {level:d} "
                f"AND slot >= {first:d} AND slot < {end:d})"
                for level, first, end in slots[start : start + _RANGES_A_QUERY]
            )
        )


def _neighbours(minutes: list[int]) -> Iterator[list[int]]:
    """Groups of rising minutes. Doubts are read for a group's whole span, so a few far apart are parted."""
    ends = np.flatnonzero((np.diff(minutes) > 10) & (len(minutes) < _MINUTES_A_QUERY // 10)) + 1
    for group in np.split(np.array(minutes, np.int64), ends):
        for start in range(0, len(group), _MINUTES_A_QUERY):
            yield group[start : start + _MINUTES_A_QUERY].tolist()
