"""The track: a compact copy of each reading, kept by site and minute as packed arrays.

Maps, charts and alarms read tens of thousands of readings at a time. Through a driver that costs about
15 µs a row; as arrays it costs next to nothing. Parts are written with their readings, in one transaction.
"""

from collections.abc import Iterator, Sequence
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from downwind.arrays import Mask, Records, joined, split_by
from downwind.clock import MINUTE_MS
from downwind.storage.ledger import Transaction
from downwind.storage.schema import track_parts
from downwind_models.gas.grades import Grade
from downwind_models.gas.quality.flags import Flag, has

# A stored format, like a table: changing it needs a migration.
TRACK = np.dtype(
    [
        ("time_ms", "<i8"),
        ("seq", "<f8"),
        ("device", "<i4"),
        ("lat_e7", "<i4"),
        ("lon_e7", "<i4"),
        ("height_m", "<f4"),
        ("ppm", "<f4", (6,)),
        ("status", "i1", (6,)),
        ("membership_pct", "u1", (4,)),
        ("grade", "i1"),
        ("flags", "<u2"),
    ]
)

# About 3 MB: a part's size when parts are merged, and a reader's when it goes through many.
CHUNK_READINGS = 50_000

_parts = track_parts.c
_SAME = ("time_ms", "seq", "device", "height_m", "status", "membership_pct", "grade", "flags")


class Warns(IntFlag):
    """What a part holds that casts doubt on earlier readings."""

    HAZARD = 1
    FROZEN = 2


def from_rows(rows: Records) -> Records:
    track = np.zeros(len(rows), TRACK)
    for name in _SAME:
        track[name] = rows[name]
    track["ppm"] = np.clip(rows["ppm"], -1e30, 1e30)
    for name in ("lat", "lon"):
        track[f"{name}_e7"] = np.rint(np.where(has(rows, Flag.NO_FIX), 0, rows[name]) * 1e7)
    return track


def position(track: Records) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Latitude and longitude, NaN with no fix."""
    per_degree = np.where(has(track, Flag.NO_FIX), np.nan, 1e7)
    return track["lat_e7"] / per_degree, track["lon_e7"] / per_degree


def only_lands(track: Records) -> Mask:
    """A message that only says "landed" is graded unknown, which says nothing of the air."""
    no_gas = np.isnan(track["ppm"]).all(axis=1) & (track["grade"] < Grade.LIGHT)
    return np.asarray(has(track, Flag.LANDED) & no_gas)


def append(transaction: Transaction, site: int, track: Records) -> None:
    parts = [
        _part(site, minute, transaction.change_id, rows)
        for minute, rows in split_by(track["time_ms"] // MINUTE_MS, track)
    ]
    transaction.connection.execute(insert(track_parts), parts)


def chunks(connection: Connection, site: int, *where: ColumnElement[bool]) -> Iterator[Records]:
    """The readings of the parts that match, minute after minute, a bounded number at a time."""
    wanted = (_parts.site == site, *where)
    listing = select(_parts.minute, _parts.change_id, _parts.readings).where(*wanted)
    for group in _groups(connection.execute(listing.order_by(_parts.minute, _parts.change_id)).all()):
        (first_minute, first_change, _), (last_minute, last_change, _) = group[0], group[-1]
        blobs = connection.scalars(
            select(_parts.data).where(
                *wanted,
                _parts.minute.between(first_minute, last_minute),
                (_parts.minute > first_minute) | (_parts.change_id >= first_change),
                (_parts.minute < last_minute) | (_parts.change_id <= last_change),
            )
        )
        yield np.frombuffer(b"".join(blobs), TRACK)


def between(
    connection: Connection, site: int, from_ms: int, to_ms: int, *where: ColumnElement[bool]
) -> Iterator[Records]:
    """Chunks of the readings from `from_ms` up to but not including `to_ms`."""
    for track in chunks(connection, site, _minutes(from_ms, to_ms), *where):
        yield track.compress((track["time_ms"] >= from_ms) & (track["time_ms"] < to_ms))


def of_devices(
    connection: Connection, site: int, devices: NDArray[np.int32], from_ms: int, to_ms: int
) -> Records:
    """These devices' readings in the period, by device and then time."""
    found = between(connection, site, from_ms, to_ms)
    return in_order(joined([chunk.compress(np.isin(chunk["device"], devices)) for chunk in found], TRACK))


def newest(connection: Connection, site: int, from_ms: int, to_ms: int, most: int) -> tuple[Records, bool]:
    """At most that many of a period's readings, without reading the rest; and whether some were left out."""
    listing = select(_parts.minute, _parts.change_id, _parts.readings)
    listing = listing.where(_parts.site == site, _minutes(from_ms, to_ms))
    listing = listing.order_by(_parts.minute.desc(), _parts.change_id.desc()).limit(most + 1)
    total, where = 0, []
    for minute, change_id, readings in connection.execute(listing).all():
        if total >= most:
            same_minute = (_parts.minute == minute) & (_parts.change_id > change_id)
            where.append((_parts.minute > minute) | same_minute)
            break
        total += readings
    rows = joined(list(between(connection, site, from_ms, to_ms, *where)), TRACK)
    return rows.take(np.argsort(rows["time_ms"], kind="stable")[-most:]), bool(where) or len(rows) > most


def in_order(track: Records) -> Records:
    return track.take(np.lexsort((track["seq"], track["time_ms"], track["device"])))


def count(connection: Connection, site: int, from_ms: int, to_ms: int) -> int:
    """How many readings the period's minutes hold."""
    total = select(func.sum(_parts.readings)).where(_parts.site == site, _minutes(from_ms, to_ms))
    return int(connection.scalar(total) or 0)


def compact(transaction: Transaction, site: int, minutes: list[int]) -> None:
    """Merge each minute's many small parts, one a commit, into few."""
    split = select(_parts.minute).where(_parts.site == site, _parts.minute.in_(minutes))
    for minute in transaction.connection.scalars(
        split.group_by(_parts.minute).having(func.count() > 1)
    ).all():
        _compact(transaction.connection, site, minute)


def _compact(connection: Connection, site: int, minute: int) -> None:
    here = (_parts.site == site, _parts.minute == minute)
    listing = select(_parts.minute, _parts.change_id, _parts.readings).where(*here).order_by(_parts.change_id)
    for group in _groups(connection.execute(listing).all()):
        if len(group) > 1 and sum(readings for *_, readings in group) < 1000 * len(group):
            members = (*here, _parts.change_id.between(group[0][1], group[-1][1]))
            track = np.frombuffer(b"".join(connection.scalars(select(_parts.data).where(*members))), TRACK)
            connection.execute(delete(track_parts).where(*members))
            connection.execute(insert(track_parts), _part(site, minute, group[-1][1], track))


def rewrite(transaction: Transaction, site: int, minute: int, track: Records) -> None:
    """All of a minute's readings, in the order of their arrival. Parts keep their ids, so none looks new."""
    here = (_parts.site == site, _parts.minute == minute)
    listing = select(_parts.change_id, _parts.readings).where(*here).order_by(_parts.change_id)
    changes, counts = zip(*transaction.connection.execute(listing), strict=True)
    pieces = np.split(track, np.cumsum(counts)[:-1])
    transaction.connection.execute(delete(track_parts).where(*here))
    parts = [_part(site, minute, *each) for each in zip(changes, pieces, strict=True)]
    transaction.connection.execute(insert(track_parts), parts)


def _minutes(from_ms: int, to_ms: int) -> ColumnElement[bool]:
    return _parts.minute.between(from_ms // MINUTE_MS, (to_ms - 1) // MINUTE_MS)


def _groups(parts: Sequence[Sequence[int]]) -> Iterator[Sequence[Sequence[int]]]:
    start = total = 0
    for end, (*_, readings) in enumerate(parts):
        if total and total + readings > CHUNK_READINGS:
            yield parts[start:end]
            start, total = end, 0
        total += readings
    if total:
        yield parts[start:]


def _part(site: int, minute: int, change_id: int, track: Records) -> dict[str, object]:
    warning = Warns.HAZARD * bool(track["grade"].max() >= Grade.LIGHT) + Warns.FROZEN * bool(
        has(track, Flag.FROZEN).any()
    )
    return {
        "site": site,
        "minute": minute,
        "change_id": change_id,
        "readings": len(track),
        "warning": warning,
        "data": track.tobytes(),
    }
