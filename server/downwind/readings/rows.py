"""A batch of readings as one structured array, and its mapping to the `readings` table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from downwind.arrays import Records
from downwind.storage.bulk import Columns
from downwind.storage.schema import SIDE_COLUMNS, readings
from downwind_models.gas.gases import GAS_IDS, GASES, UNITS
from downwind_models.gas.quality.flags import Flag, has

_PER_GAS = (len(GAS_IDS),)
ROW = np.dtype(
    [
        ("time_ms", "i8"),  # as sent, or the time of arrival if the clock is not believed
        ("received_ms", "i8"),
        ("sent_ms", "f8"),
        ("identity", "i8"),  # a hash of all that was sent
        ("digest", "i8"),  # the same, but made unique where identity alone may not refuse a reading
        *((name, "f8") for name in SIDE_COLUMNS),
        ("height_above_takeoff_m", "f8"),
        ("hashed_height_m", "f8"),  # the height that `identity` takes in
        ("other_gases", "i4"),  # the number of the set of gases that came with it and cannot be graded, or 0
        ("value", "f8", _PER_GAS),  # as sent, in `unit`
        ("ppm", "f8", _PER_GAS),
        ("site", "i4"),
        ("device", "i4"),
        ("model", "i4"),
        ("unit", "i1", _PER_GAS),
        ("sent_status", "i1", _PER_GAS),
        ("status", "i1", _PER_GAS),
        ("membership_pct", "u1", (4,)),
        ("way", "i1"),
        ("flags", "u2"),
        ("grade", "i1"),
    ],
    align=True,
)

# [unit, gas]
PPM_PER = np.array([[gas.ppm_per(unit) for gas in GASES] for unit in UNITS])

_PLAIN = (
    "site",
    "time_ms",
    "device",
    "digest",
    "received_ms",
    "way",
    "flags",
    "grade",
    "model",
    *SIDE_COLUMNS,
    "height_above_takeoff_m",
    "other_gases",
)
# Small numbers share one column, the first in its lowest bits: (column, field, bits each).
_PACKED = (
    ("units", "unit", 2),
    ("sent_statuses", "sent_status", 3),
    ("statuses", "status", 3),
    ("memberships", "membership_pct", 7),
)


def to_ppm(value: NDArray[np.float64], unit: NDArray[np.int8]) -> NDArray[np.float64]:
    return value * PPM_PER[unit, np.arange(len(GAS_IDS))] if unit.any() else value


def to_columns(rows: Records) -> Columns:
    """The columns to insert, less those that hold only their default: each value costs the database time."""
    columns: dict[str, NDArray[Any]] = {name: rows[name] for name in _PLAIN}
    columns |= {gas: rows["value"][:, number] for number, gas in enumerate(GAS_IDS)}
    columns["sent_ms"] = np.where(has(rows, Flag.CLOCK_WRONG), rows["sent_ms"], np.nan)
    for column, name, bits in _PACKED:
        columns[column] = rows[name] @ (1 << bits * np.arange(rows[name].shape[1]))
    if not np.isnan(columns["seq"]).any():
        columns["seq"] = columns["seq"].astype(np.int64)

    def is_default(name: str, values: NDArray[Any]) -> bool:
        if readings.c[name].nullable:
            return bool(values[0] != values[0] and np.isnan(values).all())
        return readings.c[name].server_default is not None and not values.any()

    return {name: values for name, values in columns.items() if not is_default(name, values)}


def from_records(records: Sequence[Sequence[Any]]) -> Records:
    """Rows from the results of `select(readings)`. `ppm` is not calibrated."""
    rows = np.zeros(len(records), ROW)
    if not records:
        return rows
    columns = dict(zip(readings.c.keys(), zip(*records, strict=True), strict=True))
    for name in (*_PLAIN, "sent_ms"):
        rows[name] = np.array(columns[name], ROW[name])
    rows["value"] = np.array([columns[gas] for gas in GAS_IDS], float).T
    for column, name, bits in _PACKED:
        rows[name] = (
            np.array(columns[column])[:, None] >> bits * np.arange(rows[name].shape[1]) & (1 << bits) - 1
        )
    rows["ppm"] = to_ppm(rows["value"], rows["unit"])
    return rows
