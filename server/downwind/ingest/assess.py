"""The stages that need nothing but a reading and its device's record, in order."""

import zlib

import numpy as np

from downwind.arrays import Records, device_time
from downwind.clock import AHEAD_MS, DAWN_MS, DUSK_MS
from downwind.directory import Directory
from downwind.ingest.reading import Way
from downwind.readings import identity
from downwind.readings.rows import Flag, has, raise_flag, to_ppm
from downwind.sites.site import Site
from downwind.storage.schema import SIDE_COLUMNS
from downwind_models.files.plausible import drop_glitches, drop_no_fix
from downwind_models.gas.grader import Grader
from downwind_models.gas.grades import Status

# 2001-01-01. Clocks that were never set start in 1970, 1980 or 2000.
_CLOCKS_BEGIN_MS = 978_307_200_000
# Beyond any sensor, and small enough that sums and float32 copies stay finite.
_LARGEST_VALUE = 1e15
# -999 and -9999 are a sensor's error codes, though in ppb they would pass for a little noise.
_ERROR_CODES_FROM = -999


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
    rows["ppm"] = to_ppm(rows["value"], rows["unit"])
    identity.stamp(rows, rng)
    _check_side_values(rows, specs)
    grade(rows, directory)
    return rows, order


def grade(rows: Records, directory: Directory) -> None:
    for number in np.unique(rows["site"]).tolist():
        grader = grader_of(directory.sites[number])
        here = rows["site"] == number
        at = slice(None) if here.all() else here
        devices, ppm, status = rows["device"][at], rows["ppm"][at], rows["sent_status"][at]
        graded = grader.grade(
            ppm,
            np.where((rows["value"][at] <= _ERROR_CODES_FROM) & (status == Status.OK), Status.FAULT, status),
            directory.specs["range_ppm"][devices],
            directory.specs["noise_ppm"][devices],
        )
        rows["grade"][at] = graded.grade
        rows["status"][at] = graded.status
        rows["membership_pct"][at] = np.rint(graded.memberships * 100)
        rows["model"][at] = model_number(grader)


def grader_of(site: Site) -> Grader:
    return Grader.shipped(site.settings.limits, site.settings.preset)


def model_number(grader: Grader) -> int:
    return zlib.crc32(f"{grader.limits.id} {grader.version}".encode()) >> 1


def _place_in_time(rows: Records) -> None:
    """A file's times are its owner's word. A terminal's clock is believed unless it is unset or ahead."""
    sent = rows["sent_ms"]
    believed = np.where(
        rows["way"] == Way.FILE,
        (sent > DAWN_MS) & (sent < DUSK_MS),
        (sent >= _CLOCKS_BEGIN_MS) & (sent <= rows["received_ms"] + AHEAD_MS),
    )
    rows["time_ms"] = np.where(believed, sent, rows["received_ms"])
    raise_flag(rows, Flag.NO_CLOCK, np.isnan(sent))
    raise_flag(rows, Flag.CLOCK_WRONG, ~believed & ~np.isnan(sent))


def _check_side_values(rows: Records, specs: Records) -> None:
    raise_flag(rows, Flag.NO_FIX, drop_no_fix(rows["lat"], rows["lon"]) | np.isnan(rows["lat"]))
    side = {name: rows[name] for name in SIDE_COLUMNS if name not in ("seq", "lat", "lon")}
    seq = rows["seq"]
    no_count = (seq < 0) | (seq >= 2**53) | (seq > np.floor(seq))
    seq[no_count] = np.nan
    raise_flag(rows, Flag.GLITCH, drop_glitches(side) | no_count)

    station = ~np.isnan(specs["position"][:, 0])
    if station.any():
        placed = station & has(rows, Flag.NO_FIX)
        rows["flags"][placed] ^= np.uint8(Flag.NO_FIX)
        for column, name in enumerate(("lat", "lon", "height_m")):
            rows[name] = np.where(station & np.isnan(rows[name]), specs["position"][:, column], rows[name])
