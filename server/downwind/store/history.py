"""Stored readings, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from downwind.base.arrays import Records, device_time
from downwind.base.database.ranges import any_of
from downwind.base.database.schema import models, readings
from downwind.registry.directory import Directory
from downwind.registry.sites import Site
from downwind.store.rollups import reader
from downwind.store.rollups.kinds import PEAKS
from downwind.store.rows import from_records
from downwind_models.errors import InputError
from downwind_models.messages import tr

_columns = readings.c
_ORDER = (_columns.time_ms, _columns.device, _columns.digest)
_WINDOWS_A_QUERY = 100


class Cursor(NamedTuple):
    """The key of the last reading of a page."""

    time_ms: int
    device: int
    digest: int

    @classmethod
    def after(cls, rows: Records) -> "Cursor":
        return cls(*(int(rows[name][-1]) for name in cls._fields))

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        try:
            return cls(*np.array(text.split("_"), np.int64).tolist())
        except (ValueError, TypeError, OverflowError):
            raise InputError(tr("cursor is not the `next` of an earlier page")) from None

    def __str__(self) -> str:
        return "_".join(map(str, self))


@dataclass(frozen=True)
class Selection:
    site: Site
    from_ms: int
    to_ms: int
    device: int | None = None
    min_grade: int = 0


def windows(connection: Connection, wanted: Selection, directory: Directory) -> np.ndarray:
    """(n, 2): the first and last millisecond of stretches, in order, outside which no reading matches.

    The table is ordered by time alone, so without these a rare device or grade would mean reading all of it.
    """
    if wanted.device is None and not wanted.min_grade:
        return np.array([[wanted.from_ms, wanted.to_ms - 1]])
    peaks = reader.read(connection, PEAKS, wanted.site, directory, wanted.from_ms, wanted.to_ms)
    matches = peaks["grade"] >= wanted.min_grade
    if wanted.device is not None:
        matches &= peaks["device"] == wanted.device
    first, last = np.sort(peaks["first_ms"][matches]), np.sort(peaks["last_ms"][matches])
    if not len(first):
        return np.zeros((0, 2), np.int64)
    apart = first[1:] > last[:-1] + 1000
    return np.column_stack([first[np.append(True, apart)], last[np.append(apart, True)]])


def page(
    connection: Connection,
    wanted: Selection,
    within: np.ndarray,
    cursor: Cursor | None,
    limit: int,
    *,
    newest_first: bool,
) -> Records:
    where = [_columns.grade >= wanted.min_grade] if wanted.min_grade else []
    if wanted.device is not None:
        where.append(_columns.device == wanted.device)
    if cursor:
        where.append(_beyond(cursor, newest_first))
        within = within.copy()
        if newest_first:
            within[:, 1] = np.minimum(within[:, 1], cursor.time_ms)
        else:
            within[:, 0] = np.maximum(within[:, 0], cursor.time_ms)
        within = within[within[:, 0] <= within[:, 1]]

    order = [column.desc() for column in _ORDER] if newest_first else _ORDER
    records: list[Any] = []
    for stretches in _stretches(wanted.site.number, within[::-1] if newest_first else within):
        query = select(readings).where(stretches, *where).order_by(*order).limit(limit - len(records))
        records += connection.execute(query).all()
        if len(records) == limit:
            break
    return from_records(records, wanted.site.gas_list)


def at_times(connection: Connection, site: Site, devices: np.ndarray, time_ms: np.ndarray) -> Records:
    """The readings that each of `devices` took at the time that `time_ms` gives for it."""
    query = select(readings).where(
        _columns.site == site.number,
        _columns.time_ms.in_(np.unique(time_ms).tolist()),
        (_columns.device * 2**44 + _columns.time_ms).in_(device_time(devices, time_ms).tolist()),
    )
    return from_records(
        connection.execute(query.order_by(_columns.received_ms, _columns.seq)).all(), site.gas_list
    )


def model_versions(connection: Connection) -> dict[int, tuple[str, str]]:
    """The limit set and the network's version, by the number in a reading."""
    return {row.number: (row.limits, row.version) for row in connection.execute(select(models))}


def _stretches(site: int, within: np.ndarray) -> Iterator[ColumnElement[bool]]:
    """Conditions for more and more stretches at a time, since the first one often fills the page."""
    start, size = 0, 1
    while start < len(within):
        some = within[start : start + size].tolist()
        yield any_of((_columns.site == site) & _columns.time_ms.between(first, last) for first, last in some)
        start, size = start + size, min(2 * size, _WINDOWS_A_QUERY)


def _beyond(cursor: Cursor, newest_first: bool) -> ColumnElement[bool]:
    """The stretches already end at the cursor's time, so only that millisecond is in question."""
    device, digest = (
        (_columns.device < cursor.device, _columns.digest < cursor.digest)
        if newest_first
        else (_columns.device > cursor.device, _columns.digest > cursor.digest)
    )
    return (_columns.time_ms != cursor.time_ms) | device | ((_columns.device == cursor.device) & digest)
