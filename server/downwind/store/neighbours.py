"""Reading as many of a device's stored readings as the judge needs around some stretches of its time."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, Select, select, text

from downwind.base.arrays import Records, device_time, ends_of, joined, starts_of
from downwind.base.database.ranges import any_of
from downwind.base.database.schema import readings
from downwind.registry.sites import Site
from downwind.store.rows import from_records, judging_order
from downwind_models.gas.quality import context, fix

# Readings further apart than this are looked up separately, as a backlog and the live readings beside it.
_APART_MS = 10 * 60_000
_RANGES_A_QUERY = 100


class Stretch(NamedTuple):
    """A period of one device, with both ends included."""

    device: int
    first_ms: int
    last_ms: int


def stretches_of(rows: Records) -> list[Stretch]:
    """`rows` are by device and time."""
    apart = np.diff(device_time(rows["device"], rows["time_ms"]), prepend=-(2**62)) > _APART_MS
    starts = np.flatnonzero(apart)
    lasts = ends_of(starts, len(rows)) - 1
    columns = rows["device"][starts], rows["time_ms"][starts], rows["time_ms"][lasts]
    return list(map(Stretch, *(column.tolist() for column in columns)))


def within(connection: Connection, site: Site, stretches: list[Stretch]) -> Records:
    """The stored readings in the stretches, in the judge's order."""
    rows = from_records(fetch(connection, site, stretches, select(readings)), site.gas_list)
    return only_within(rows, stretches)


def fetch(connection: Connection, site: Site, stretches: list[Stretch], query: Select[Any]) -> list[Any]:
    """The query's results for the stretches, and for some readings beside them. Some may come twice.

    The table is ordered by time, so devices with similar stretches share one range of the query.
    """
    alike: defaultdict[tuple[int, int], list[Stretch]] = defaultdict(list)
    for stretch in stretches:
        alike[stretch.first_ms // context.NEAR_MS, stretch.last_ms // context.NEAR_MS].append(stretch)
    ranges = []
    for group in alike.values():
        devices, first_ms, last_ms = zip(*group, strict=True)
        period = f"site = {site.number:d} AND time_ms BETWEEN {min(first_ms):d} AND {max(last_ms):d}"
        ranges.append(f"({period} AND device IN ({','.join(f'{device:d}' for device in set(devices))}))")
    records: list[Any] = []
    for start in range(0, len(ranges), _RANGES_A_QUERY):
        some = any_of(map(text, ranges[start : start + _RANGES_A_QUERY]))
        records += connection.execute(query.where(some)).all()
    return records


def only_within(rows: Records, stretches: list[Stretch]) -> Records:
    """The rows that lie in the stretches, once each and in the judge's order."""
    rows = _distinct(rows)
    wanted = np.zeros(len(rows), bool)
    for part in _slices(rows, stretches):
        wanted[part] = True
    return rows.compress(wanted)


def around(connection: Connection, site: Site, rows: Records, newest_ms: np.ndarray) -> Records:
    """The stored readings on both sides of the stretches of `rows`, in the judge's order.

    `newest_ms` is, by device number, the time after which nothing is stored.
    """
    stretches = stretches_of(rows)
    # A side is its stretch's device, the end at which it starts, and its direction from there.
    sides = [(each.device, each.first_ms, -1) for each in stretches]
    sides += [(each.device, each.last_ms, 1) for each in stretches if each.last_ms < newest_ms[each.device]]
    found, read_ms, span_ms = rows[:0], 0, context.NEAR_MS
    while sides:
        further = within(connection, site, [_part(*side, read_ms, span_ms) for side in sides])
        found = _distinct(joined([found, further], rows.dtype))
        jumping = set()
        if span_ms < context.FAR_MS:
            both = _distinct(joined([found, rows], rows.dtype))
            jumping = set(both["device"][fix.impossible_steps(both)].tolist())
        parts = _slices(found, [_part(*side, 0, span_ms) for side in sides])
        sides = [
            (device, edge_ms, direction)
            for (device, edge_ms, direction), part in zip(sides, parts, strict=True)
            if (direction < 0 or edge_ms + span_ms < newest_ms[device])
            and (device in jumping or not context.is_enough(found[part], edge_ms, span_ms, site.gas_list))
        ]
        read_ms, span_ms = span_ms, max(context.FAR_MS, 4 * span_ms)
    outside = np.ones(len(found), bool)
    for part in _slices(found, stretches):
        outside[part] = False
    return found.compress(outside)


def _part(device: int, edge_ms: int, direction: int, from_ms: int, to_ms: int) -> Stretch:
    """What lies further than `from_ms` from the edge, and no further than `to_ms`."""
    return Stretch(device, *sorted((edge_ms + direction * (from_ms + 1), edge_ms + direction * to_ms)))


def _slices(rows: Records, stretches: list[Stretch]) -> list[slice]:
    keys = device_time(rows["device"], rows["time_ms"])
    device, first_ms, last_ms = np.array(stretches, np.int64).reshape(-1, 3).T
    starts = np.searchsorted(keys, device_time(device, first_ms))
    ends = np.searchsorted(keys, device_time(device, last_ms), side="right")
    return list(map(slice, starts.tolist(), ends.tolist()))


def _distinct(rows: Records) -> Records:
    rows = rows.take(judging_order(rows))
    return rows.take(starts_of(rows["digest"] ^ device_time(rows["device"], rows["time_ms"])))
