"""A site's wind: a compact copy of what its terminals measured, and what its operators typed.

The copy is written with the readings, in one transaction. It has a row of the table for each minute, which
holds each sensor's mean for each step of five seconds. So an hour is read from sixty small rows.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, insert, literal, select

from downwind.base.arrays import Ints, Records, device_time, joined, starts_of
from downwind.base.clock import MINUTE_MS
from downwind.base.database import bulk
from downwind.base.database.ledger import Kind, Transaction
from downwind.base.database.schema import devices
from downwind.base.database.wind_tables import measured_winds, typed_winds
from downwind.registry.sites import Site
from downwind.store.device_states import IS_SIMULATED, has_real_readings
from downwind.store.formats import Format
from downwind_models.gas import wind
from downwind_models.gas.quality.flags import Flag, has
from downwind_models.gas.wind import STEP_MS, WindHistory, WindOrigin

# One sensor's step. `time_ms` is that of its last reading. The layout does not depend on the gases.
_MEANS = ("speed_ms", "height_m", "lat", "lon")
_STEP = np.dtype(
    [("time_ms", "<i8"), ("device", "<i4"), ("readings", "<i4"), ("from_deg", "<f4")]
    + [(name, "<f4") for name in _MEANS]
)
_FORMAT = Format(1, lambda _: _STEP)

# A minute keeps this many sensors: real ones before simulated ones, and then those with a fixed position.
MOST_SENSORS = 32
# This many earlier minutes show whether a vane is stuck, and whether a device moves.
_MINUTES_BEFORE = wind.STUCK_MS // MINUTE_MS + 2
_MINUTES_A_QUERY = 500
_LONG_BEFORE_MS = 30 * MINUTE_MS
# The wind of such a reading was measured on the ground, or at an unknown time.
_UNUSABLE = Flag.LANDED | Flag.MAY_HAVE_WAITED | Flag.DATED_AHEAD

_measured, _typed = measured_winds.c, typed_winds.c
_PACKED = select(_measured.format, literal(0), _measured.data).where(_measured.site == bindparam("site"))
_OF_MINUTES = _PACKED.where(_measured.minute.in_(bindparam("minutes", expanding=True)))
_IN_PERIOD = _PACKED.where(_measured.minute.between(bindparam("first"), bindparam("last")))
_BEFORE = _PACKED.where(_measured.minute < bindparam("first")).order_by(_measured.minute.desc())
_TYPED = select(_typed.time_ms, _typed.from_deg, _typed.speed_ms).where(_typed.site == bindparam("site"))
_TYPED_IN_PERIOD = _TYPED.where(_typed.time_ms.between(bindparam("first"), bindparam("last")))
_TYPED_BEFORE = _TYPED.where(_typed.time_ms < bindparam("first")).order_by(_typed.time_ms.desc()).limit(1)


def history(connection: Connection, site: Site | int, from_ms: int, to_ms: int) -> WindHistory:
    """The wind from `from_ms` up to but not including `to_ms`, after the last wind before it.

    `site` may be the site's number. Simulated wind counts only where the site has no real readings.
    """
    number = site if isinstance(site, int) else site.number
    minutes = {"site": number, "first": from_ms // MINUTE_MS, "last": (to_ms - 1) // MINUTE_MS}
    queries = _BEFORE.limit(_MINUTES_BEFORE), _IN_PERIOD
    steps = _unpacked(row for query in queries for row in connection.execute(query, minutes))
    steps = _without_simulated(connection, number, steps.compress(steps["time_ms"] < to_ms))
    measured = np.column_stack(
        [
            steps["time_ms"],
            *(steps[name].astype(float).round(3) for name in ("from_deg", "speed_ms", "height_m")),
            wind.origins_of(steps["device"], steps["lat"], steps["lon"]),
            steps["device"],
            steps["readings"],
        ]
    )
    period = {"site": number, "first": from_ms, "last": to_ms - 1}
    typed = [
        (*row, None, WindOrigin.TYPED, 0, 1)
        for query in (_TYPED_BEFORE, _TYPED_IN_PERIOD)
        for row in connection.execute(query, period)
    ]
    both = np.vstack([measured, np.array(typed, float).reshape(-1, measured.shape[1])])
    return wind.history_of(*both.T).between(from_ms, to_ms)


def recent(connection: Connection, site: Site, from_ms: int, to_ms: int) -> WindHistory:
    """As `history`, less a wind that was measured so long before the period that it says nothing of it."""
    found = history(connection, site, from_ms, to_ms)
    return found[(found.time_ms >= from_ms - _LONG_BEFORE_MS) | (found.origin == WindOrigin.TYPED)]


def add_typed(
    transaction: Transaction, site: int, from_deg: float | None, speed_ms: float, who: str, now_ms: int
) -> None:
    connection = transaction.connection
    # One that was typed before the server's clock went back would otherwise return, and replace this one.
    connection.execute(delete(typed_winds).where(_typed.site == site, _typed.time_ms >= now_ms))
    row = {"site": site, "time_ms": now_ms, "from_deg": from_deg, "speed_ms": speed_ms, "who": who}
    connection.execute(insert(typed_winds), row)
    transaction.announce(site, Kind.WIND, now_ms)


class Measured(NamedTuple):
    """New readings, with the time of each one's wind, and the stored steps of those minutes."""

    rows: Records
    time_ms: Ints
    usable: Ints
    stored: Records


def measured_by(connection: Connection, site: int, rows: Records, time_ms: Ints) -> Measured:
    """Reads what `add_measured` needs, so that that waits for no answer from the database."""
    usable = np.flatnonzero(_has_wind(rows) & ~has(rows, _UNUSABLE))
    return Measured(rows, time_ms, usable, _of_minutes(connection, site, time_ms[usable]))


def add_measured(
    transaction: Transaction, site: int, measured: Measured, specs: Records, now_ms: int
) -> None:
    """Takes in the winds of new readings. `specs` are the directory's.

    A change is announced when the site has a step that it lacked, which is once in five seconds.
    """
    rows, time_ms, at, old = measured
    if not len(at):
        return
    at = at[_are_kept(rows["device"][at], time_ms[at], specs)]
    new = np.ones(len(at), _STEP)
    new["time_ms"] = time_ms[at]
    for name in ("device", "from_deg", *_MEANS):
        new[name] = rows[f"wind_{name}" if name in ("from_deg", "speed_ms") else name][at]

    steps = _merged(joined([old, new], _STEP))
    _save(transaction.connection, site, steps.compress(_are_kept(steps["device"], steps["time_ms"], specs)))
    if not set((new["time_ms"] // STEP_MS).tolist()) <= set((old["time_ms"] // STEP_MS).tolist()):
        transaction.announce(site, Kind.WIND, now_ms)


def measure_again(
    transaction: Transaction, site: int, changed: Records, left: Records, specs: Records, now_ms: int
) -> None:
    """Makes the steps of the `changed` readings anew, from the readings around them that are `left`."""
    if not len(changed := changed.compress(_has_wind(changed))):
        return
    connection, minutes = transaction.connection, np.unique(changed["time_ms"] // MINUTE_MS)
    old = _of_minutes(connection, site, changed["time_ms"])
    connection.execute(
        delete(measured_winds).where(_measured.site == site, _measured.minute.in_(minutes.tolist()))
    )
    if len(kept := old.compress(~np.isin(_steps_of(old), _steps_of(changed)))):
        _save(connection, site, kept.take(np.argsort(kept["time_ms"] // STEP_MS, kind="stable")))
    again = left.compress(np.isin(_steps_of(left), _steps_of(changed)))
    add_measured(transaction, site, measured_by(connection, site, again, again["time_ms"]), specs, now_ms)


def forget(transaction: Transaction, site: int, first_minute: int, last_minute: int) -> None:
    """Deletes the copy of these minutes, whose readings have been deleted."""
    these = _measured.site == site, _measured.minute.between(first_minute, last_minute)
    transaction.connection.execute(delete(measured_winds).where(*these))


def _has_wind(rows: Records) -> np.ndarray:
    return np.asarray(~(np.isnan(rows["wind_from_deg"]) & np.isnan(rows["wind_speed_ms"])))


def _steps_of(rows: Records) -> Ints:
    return device_time(rows["device"], rows["time_ms"] // STEP_MS)


def _of_minutes(connection: Connection, site: int, time_ms: Ints) -> Records:
    """All steps of the minutes in which these times lie."""
    minutes = np.unique(time_ms // MINUTE_MS)
    return _unpacked(
        row
        for start in range(0, len(minutes), _MINUTES_A_QUERY)
        for row in connection.execute(
            _OF_MINUTES, {"site": site, "minutes": minutes[start : start + _MINUTES_A_QUERY].tolist()}
        )
    )


def _save(connection: Connection, site: int, steps: Records) -> None:
    """`steps` are in order, and replace all that their minutes had."""
    starts, data = starts_of(steps["time_ms"] // MINUTE_MS), steps.tobytes()
    bounds = np.append(starts, len(steps)) * _STEP.itemsize
    columns = {
        "site": np.full(len(starts), site),
        "minute": steps["time_ms"][starts] // MINUTE_MS,
        "format": np.full(len(starts), _FORMAT.number),
        "data": np.array([data[start:end] for start, end in pairwise(bounds.tolist())], object),
    }
    bulk.insert(connection, measured_winds, columns, replace=True)


def _unpacked(stored: Iterable[Any]) -> Records:
    return _FORMAT.unpack(stored, 0)


def _merged(steps: Records) -> Records:
    """Returns one row for each sensor and step, in the order of the steps."""
    steps = steps.take(np.lexsort((steps["device"], steps["time_ms"] // STEP_MS)))
    starts = starts_of(_steps_of(steps))
    merged: Records = steps.take(starts)
    merged["time_ms"] = np.maximum.reduceat(steps["time_ms"], starts)
    merged["readings"] = np.add.reduceat(steps["readings"], starts)
    values = np.array([steps[name] for name in ("from_deg", *_MEANS)], float)
    vector = wind.vectors(values[0], values[1])
    merged["from_deg"] = wind.bearing_of(wind.run_means(vector, starts, steps["readings"])).round(2)
    for name, means in zip(_MEANS, wind.run_means(values[1:], starts, steps["readings"]), strict=True):
        merged[name] = means
    return merged


def _are_kept(device: np.ndarray, time_ms: Ints, specs: Records) -> np.ndarray:
    """Whether each row is of one of the first `MOST_SENSORS` of its minute."""
    if np.count_nonzero(np.bincount(device)) <= MOST_SENSORS:
        return np.ones(len(device), np.bool_)
    rank = 2 * specs["simulated"] + np.isnan(specs["position"][:, 0])
    sensors, of_row = np.unique(
        (time_ms // MINUTE_MS << 32) + (rank[device] << 30) + device, return_inverse=True
    )
    place = np.arange(len(sensors)) - np.searchsorted(sensors, sensors >> 32 << 32)
    return np.asarray(place[of_row] < MOST_SENSORS)


def _without_simulated(connection: Connection, site: int, steps: Records) -> Records:
    if not len(steps):
        return steps
    own = devices.c.number.in_(np.unique(steps["device"]).tolist())
    simulated = connection.scalars(select(devices.c.number).where(own, IS_SIMULATED)).all()
    if simulated and has_real_readings(connection, site):
        return steps.compress(~np.isin(steps["device"], simulated))
    return steps
