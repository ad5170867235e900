"""The stages that need nothing but a reading and its device's record, in order."""

import numpy as np

from downwind.arrays import Records, device_time
from downwind.clock import AHEAD_MS, DAWN_MS, DUSK_MS
from downwind.directory import Directory
from downwind.grading.grade import grade_new
from downwind.ingest.reading import Way
from downwind.readings import identity
from downwind.storage.schema import SIDE_COLUMNS
from downwind_models.gas.quality.flags import Flag, has, set_flag
from downwind_models.gas.quality.plausible import drop_glitches, drop_no_fix

# 2001-01-01. Clocks that were never set start in 1970, 1980 or 2000.
_CLOCKS_BEGIN_MS = 978_307_200_000
# Beyond any sensor, and small enough that sums and float32 copies stay finite.
_LARGEST_VALUE = 1e15


def assess(rows: Records, directory: Directory, rng: np.random.Generator) -> tuple[Records, np.ndarray]:
    """Rows as sent, with `device`, `way` and `received_ms`, become rows ready to store.

    They come back by device and then time, with the place that each had before.
    """
    _place_in_time(rows)
    order = np.argsort(device_time(rows["device"], rows["time_ms"]), kind="stable")
    rows = rows.take(order)
    specs = directory.specs.take(rows["device"])
    rows["site"] = specs["site"]
    rows["value"] = np.clip(rows["value"], -_LARGEST_VALUE, _LARGEST_VALUE)
    identity.stamp(rows, rng)
    _check_side_values(rows, specs)
    grade_new(rows, directory)
    return rows, order


def _place_in_time(rows: Records) -> None:
    """A file's times are its owner's word. A terminal's clock is believed unless it is unset or ahead."""
    sent = rows["sent_ms"]
    believed = np.where(
        rows["way"] == Way.FILE,
        (sent > DAWN_MS) & (sent < DUSK_MS),
        (sent >= _CLOCKS_BEGIN_MS) & (sent <= rows["received_ms"] + AHEAD_MS),
    )
    rows["time_ms"] = np.where(believed, sent, rows["received_ms"])
    set_flag(rows, Flag.NO_CLOCK, np.isnan(sent))
    set_flag(rows, Flag.CLOCK_WRONG, ~believed & ~np.isnan(sent))


def _check_side_values(rows: Records, specs: Records) -> None:
    rows["lat"][has(rows, Flag.NO_FIX)] = np.nan
    set_flag(rows, Flag.NO_FIX, drop_no_fix(rows["lat"], rows["lon"]) | np.isnan(rows["lat"]))
    side = {name: rows[name] for name in SIDE_COLUMNS if name not in ("seq", "lat", "lon")}
    seq = rows["seq"]
    no_count = (seq < 0) | (seq >= 2**53) | (seq > np.floor(seq))
    seq[no_count] = np.nan
    set_flag(rows, Flag.GLITCH, drop_glitches(side) | no_count)

    station = ~np.isnan(specs["position"][:, 0])
    if station.any():
        placed = station & has(rows, Flag.NO_FIX)
        rows["flags"][placed] ^= np.uint16(Flag.NO_FIX)
        for column, name in enumerate(("lat", "lon", "height_m")):
            rows[name] = np.where(station & np.isnan(rows[name]), specs["position"][:, column], rows[name])
