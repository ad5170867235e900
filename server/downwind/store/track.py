"""The track: a compact copy of each reading, kept by site and minute as packed arrays.

Maps, charts and alarms read tens of thousands of readings at a time. Through a driver that costs about
15 µs a row; as arrays it costs next to nothing. Parts are written with their readings, in one transaction.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from downwind.base.arrays import Ints, Mask, Records, device_time, joined, split_by
from downwind.base.clock import MINUTE_MS
from downwind.base.database.ledger import Transaction
from downwind.base.database.mysql_ahead import without_waiting
from downwind.base.database.schema import track_parts
from downwind.base.database.sizes import PACKED_BYTES
from downwind.registry.sites import Site
from downwind.store.formats import Format
from downwind.store.rows import gas_count_of, is_live
from downwind_models.gas.grades import Grade
from downwind_models.gas.quality import clock, judge
from downwind_models.gas.quality.flags import Flag, has


@cache
def track_dtype(gas_count: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("time_ms", "<i8"),
            ("arrived_ms", "<i8"),
            ("seq", "<f8"),
            ("device", "<i4"),
            ("lat_e7", "<i4"),  # with the flag NO_FIX, the terminal's last fix, if `reach_m` is a number
            ("lon_e7", "<i4"),
            ("height_m", "<f4"),  # above take-off where the flag says so
            ("ppm", "<f4", (gas_count,)),
            ("status", "i1", (gas_count,)),
            ("membership_pct", "u1", (4,)),
            ("reach_m", "<f2"),
            ("flags", "<u2"),
            ("grade", "i1"),
            ("height_basis", "u1"),
        ]
    )


FORMAT = Format(3, track_dtype)

# A reader that goes through many readings takes this many at a time, which is about 4 MB.
CHUNK_READINGS = 50_000

_parts = track_parts.c
_SAME = ("time_ms", "seq", "device", "reach_m", "status", "membership_pct", "grade", "flags", "height_basis")
_PACKED = _parts.format, _parts.gas_count, _parts.data
_OF_MINUTES = select(*_PACKED, _parts.minute, _parts.change_id, _parts.readings).where(
    _parts.site == bindparam("site"), _parts.minute.in_(bindparam("minutes", expanding=True))
)
_THIS_PART = [_parts[name] == bindparam(f"of_{name}") for name in ("site", "minute", "change_id")]
_INSERT, _UPDATE = insert(track_parts), update(track_parts).where(*_THIS_PART)

# Selects the parts that hold a hazard, which casts doubt on the readings before it.
WITH_HAZARD = _parts.warning > 0


def dtype_of(site: Site) -> np.dtype[Any]:
    return track_dtype(len(site.gas_list))


def part_readings(gas_count: int) -> int:
    """The most readings that one part may hold."""
    return PACKED_BYTES // track_dtype(gas_count).itemsize


def from_rows(rows: Records) -> Records:
    track = np.zeros(len(rows), track_dtype(gas_count_of(rows)))
    for name in _SAME:
        track[name] = rows[name]
    track["arrived_ms"], track["height_m"] = clock.arrived_ms(rows, is_live(rows)), judge.height_of(rows)
    track["ppm"] = np.clip(rows["ppm"], -1e30, 1e30)
    for name in ("lat", "lon"):
        degrees = rows[f"placed_{name}"]
        track[f"{name}_e7"] = np.rint(np.where(np.isnan(degrees), 0, degrees) * 1e7)
    return track


def position(track: Records) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Latitude and longitude, NaN with no fix."""
    per_degree = np.where(has(track, Flag.NO_FIX), np.nan, 1e7)
    return track["lat_e7"] / per_degree, track["lon_e7"] / per_degree


def last_fix(track: Records) -> tuple[NDArray[np.float64], ...]:
    """For readings with no fix: where the terminal last was and how far it may have gone, or NaN."""
    per_degree = np.where(np.isnan(track["reach_m"]), np.nan, 1e7)
    return track["lat_e7"] / per_degree, track["lon_e7"] / per_degree, track["reach_m"].astype(float)


def says_nothing_of_gas(track: Records) -> Mask:
    """A reading that holds only wind, or only says "landed", is graded unknown but casts no doubt."""
    no_gas = np.isnan(track["ppm"]).all(axis=1) & (track["grade"] < Grade.LIGHT)
    return np.asarray(has(track, Flag.LANDED | Flag.WIND_ONLY) & no_gas)


def append(transaction: Transaction, site: int, track: Records) -> None:
    """A minute has one part for each change, so a minute with too many readings takes several changes."""
    parts, size = [], part_readings(gas_count_of(track))
    for minute, rows in split_by(track["time_ms"] // MINUTE_MS, track):
        for start in range(0, len(rows), size):
            if start:
                transaction.next_change()
            parts.append(_part(site, minute, transaction.change_id, rows[start : start + size]))
    with without_waiting(transaction.connection):
        transaction.connection.execute(_INSERT, parts)


def put_back(connection: Connection, site: int, minute: int, change_id: int, track: Records) -> None:
    """Store as several a part that is too large for one statement, as more gases or version 0.1.0 left it.

    The further parts get ids below zero, which no change has, and which do not look new.
    """
    lowest = select(func.min(_parts.change_id)).where(_parts.site == site, _parts.minute == minute)
    free_id = min(connection.scalar(lowest) or 0, change_id, 0)
    size = part_readings(gas_count_of(track))
    for start in range(0, len(track), size):
        own_id = free_id - start // size if start else change_id
        connection.execute(insert(track_parts), _part(site, minute, own_id, track[start : start + size]))


def chunks(connection: Connection, site: Site, *where: ColumnElement[bool]) -> Iterator[Records]:
    """The readings of the parts that match, minute after minute, a bounded number at a time."""
    wanted = (_parts.site == site.number, *where)
    listing = select(_parts.minute, _parts.change_id, _parts.readings).where(*wanted)
    for group in _groups(
        connection.execute(listing.order_by(_parts.minute, _parts.change_id)).all(), CHUNK_READINGS
    ):
        (first_minute, first_change, _), (last_minute, last_change, _) = group[0], group[-1]
        stored = connection.execute(
            select(*_PACKED).where(
                *wanted,
                _parts.minute.between(first_minute, last_minute),
                (_parts.minute > first_minute) | (_parts.change_id >= first_change),
                (_parts.minute < last_minute) | (_parts.change_id <= last_change),
            )
        )
        yield FORMAT.unpack(stored, len(site.gas_list))


def between(
    connection: Connection, site: Site, from_ms: int, to_ms: int, *where: ColumnElement[bool]
) -> Iterator[Records]:
    """Chunks of the readings from `from_ms` up to but not including `to_ms`."""
    for track in chunks(connection, site, _minutes(from_ms, to_ms), *where):
        yield track.compress((track["time_ms"] >= from_ms) & (track["time_ms"] < to_ms))


def of_devices(
    connection: Connection, site: Site, devices: NDArray[np.int32], from_ms: int, to_ms: int
) -> Records:
    """These devices' readings in the period, by device and then time."""
    found = between(connection, site, from_ms, to_ms)
    return in_order(
        joined([chunk.compress(np.isin(chunk["device"], devices)) for chunk in found], dtype_of(site))
    )


def newest(connection: Connection, site: Site, from_ms: int, to_ms: int, most: int) -> tuple[Records, bool]:
    """The newest `most` readings of a period, and whether there are more. The others are not read."""
    listing = select(_parts.minute, _parts.change_id, _parts.readings)
    listing = listing.where(_parts.site == site.number, _minutes(from_ms, to_ms))
    listing = listing.order_by(_parts.minute.desc(), _parts.change_id.desc()).limit(most + 1)
    total, where = 0, []
    for minute, change_id, readings in connection.execute(listing).all():
        if total >= most:
            same_minute = (_parts.minute == minute) & (_parts.change_id > change_id)
            where.append((_parts.minute > minute) | same_minute)
            break
        total += readings
    rows = joined(list(between(connection, site, from_ms, to_ms, *where)), dtype_of(site))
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
    gas_count = connection.execute(select(func.max(_parts.gas_count)).where(*here)).scalar_one()
    for group in _groups(connection.execute(listing).all(), part_readings(gas_count)):
        if len(group) > 1 and sum(readings for *_, readings in group) < 1000 * len(group):
            members = (*here, _parts.change_id.between(group[0][1], group[-1][1]))
            track = FORMAT.unpack(connection.execute(select(*_PACKED).where(*members)), gas_count)
            connection.execute(delete(track_parts).where(*members))
            connection.execute(insert(track_parts), _part(site, minute, group[-1][1], track))


def parts_around(connection: Connection, site: int, rows: Records) -> Sequence[Any]:
    """The stored parts of the minutes in which the rows lie."""
    if not len(rows):
        return []
    minutes = np.unique(rows["time_ms"] // MINUTE_MS).tolist()
    return connection.execute(_OF_MINUTES, {"site": site, "minutes": minutes}).all()


def replace(transaction: Transaction, site: int, track: Records, parts: Sequence[Any]) -> Ints:
    """Put these in place of the readings of their devices and times, and return the minutes that changed.

    `track` is by device and time, and `parts` are the `parts_around` it. They keep their ids, so that none
    looks new.
    """
    connection, keys = transaction.connection, device_time(track["device"], track["time_ms"])
    whole = np.frombuffer(bytearray(FORMAT.unpack(parts, gas_count_of(track)).data), track.dtype)
    stored_keys = device_time(whole["device"], whole["time_ms"])
    places = np.flatnonzero(keys.take(np.searchsorted(keys, stored_keys), mode="clip") == stored_keys)
    whole.put(places[np.argsort(stored_keys[places], kind="stable")], track)

    ends = np.cumsum([part.readings for part in parts])
    changed, updates = [], []
    for at in np.unique(np.searchsorted(ends, places, side="right")).tolist():
        part = parts[at]
        if (rows := whole[ends[at] - part.readings : ends[at]]).tobytes() == part.data:
            continue
        changed.append(part.minute)
        key = {"of_site": site, "of_minute": part.minute, "of_change_id": part.change_id}
        if len(rows) <= part_readings(gas_count_of(rows)):
            updates.append(key | _content(rows))
        else:
            connection.execute(delete(track_parts).where(*_THIS_PART), key)
            put_back(connection, site, part.minute, part.change_id, rows)
    if updates:
        with without_waiting(connection):
            connection.execute(_UPDATE, updates)
    return np.unique(np.array(changed, np.int64))


def remove(transaction: Transaction, site: int, rows: Records) -> None:
    """Take out every reading that has the device and time of one of the rows."""
    connection, keys = transaction.connection, device_time(rows["device"], rows["time_ms"])
    for part in parts_around(connection, site, rows):
        stored = FORMAT.unpack([part], part.gas_count)
        kept = stored.compress(~np.isin(device_time(stored["device"], stored["time_ms"]), keys))
        key = {"of_site": site, "of_minute": part.minute, "of_change_id": part.change_id}
        if not len(kept):
            connection.execute(delete(track_parts).where(*_THIS_PART), key)
        elif len(kept) < len(stored):
            connection.execute(_UPDATE, key | _content(kept))


def _minutes(from_ms: int, to_ms: int) -> ColumnElement[bool]:
    return _parts.minute.between(from_ms // MINUTE_MS, (to_ms - 1) // MINUTE_MS)


def _groups(parts: Sequence[Sequence[int]], most: int) -> Iterator[Sequence[Sequence[int]]]:
    start = total = 0
    for end, (*_, readings) in enumerate(parts):
        if total and total + readings > most:
            yield parts[start:end]
            start, total = end, 0
        total += readings
    if total:
        yield parts[start:]


def _part(site: int, minute: int, change_id: int, track: Records) -> dict[str, object]:
    return {"site": site, "minute": minute, "change_id": change_id, **_content(track)}


def _content(track: Records) -> dict[str, object]:
    return {
        "readings": len(track),
        "warning": int(track["grade"].max() >= Grade.LIGHT),
        **FORMAT.pack(track, gas_count_of(track)),
    }
