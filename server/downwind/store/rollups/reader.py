"""A period's summary, from rollups where they are sealed and from the track where they are not."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, select, text

from downwind.base.arrays import Records
from downwind.base.clock import MINUTE_MS
from downwind.base.database.ranges import any_of
from downwind.base.database.schema import rollups, track_parts
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store.rollups.kinds import Rollup
from downwind.store.rollups.tree import Slots, cover

_RANGES_A_QUERY = 200
_MINUTES_A_QUERY = 1000


# A cache for a view that is read again and again, from its sealed rollups' keys to their merged summary. It
# holds one summary for each start of a period.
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
    stored = _sealed(connection, rollup, site, found.sealed)
    if memo is not None:
        keys = select(rollups.c.level, rollups.c.slot, rollups.c.change_id)
        key = (
            (from_ms,),
            (len(site.gas_list),),
            *(
                tuple(row)
                for where in _ranges(rollup, site.number, found.sealed)
                for row in connection.execute(keys.where(where))
            ),
        )
        if key not in memo:
            for outdated in [other for other in memo if other[0] == key[0]]:
                del memo[outdated]
            memo[key] = rollup.merge(stored, site.gas_list)
        stored = iter([memo[key]])
    return rollup.merge(chain(stored, edges, unsealed), site.gas_list)


def _sealed(connection: Connection, rollup: Rollup, site: Site, slots: list[Slots]) -> Iterator[Records]:
    for where in _ranges(rollup, site.number, slots):
        for piece in connection.execute(
            select(rollups.c.format, rollups.c.gas_count, rollups.c.data).where(where)
        ):
            yield rollup.format.unpack([piece], len(site.gas_list))


def _ranges(rollup: Rollup, site: int, slots: list[Slots]) -> Iterator[ColumnElement[bool]]:
    for start in range(0, len(slots), _RANGES_A_QUERY):
        yield any_of(
            text(
                f"(site = {site:d} AND kind = {rollup.number:d} AND level = {level:d} "
                f"AND slot >= {first:d} AND slot < {end:d})"
            )
            for level, first, end in slots[start : start + _RANGES_A_QUERY]
        )


def _neighbours(minutes: list[int]) -> Iterator[list[int]]:
    """Group the sorted minutes. A group's whole span is read, so a few that lie far apart are split up."""
    ends = np.flatnonzero((np.diff(minutes) > 10) & (len(minutes) < _MINUTES_A_QUERY // 10)) + 1
    for group in np.split(np.array(minutes, np.int64), ends):
        for start in range(0, len(group), _MINUTES_A_QUERY):
            yield group[start : start + _MINUTES_A_QUERY].tolist()
