"""A file's readings with their grades, as one frame."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from downwind_models.files.readings import ReadingTable
from downwind_models.gas.gases import GAS_IDS
from downwind_models.gas.grader import Grader
from downwind_models.gas.grades import GRADE_NAMES, STATUS_NAMES, Grade, Status
from downwind_models.gas.limits import LimitSet
from downwind_models.gas.quality.plateau import PLATEAU_READINGS, possibly_clipped
from downwind_models.gas.quality.plausible import drop_glitches, drop_no_fix
from downwind_models.gas.reasons import explain

_POSITION = ("lat", "lon", "height_m", "altitude_m")
_MEMBERSHIPS = [GRADE_NAMES[grade] for grade in Grade if grade != Grade.UNKNOWN]
_GRADES = pl.Series(GRADE_NAMES, dtype=pl.Enum(GRADE_NAMES))
_STATUSES = pl.Series([*STATUS_NAMES, None], dtype=pl.Enum(STATUS_NAMES))
_ISO = "%Y-%m-%dT%H:%M:%S%.3f"


def grade_table(table: ReadingTable, grader: Grader) -> tuple[pl.DataFrame, list[str]]:
    """A row a reading, in the file's order, and the notes that go with it, the table's own first."""
    graded = grader.grade(table.ppm, table.status)
    why = explain(grader.limits, table.ppm, graded.status, graded.grade)
    notes = list(table.notes)
    columns = [pl.Series("line", table.line)]
    columns += [each for each in (table.device, _time(table)) if each is not None]
    columns += _position(table, notes)
    for at, gas in enumerate(GAS_IDS):
        ppm = pl.Series(f"{gas}_ppm", table.ppm[:, at], nan_to_null=True)
        columns.append(ppm.round_sig_figs(9) if table.units[:, at].any() else ppm)
    columns += [_GRADES.gather(graded.grade).alias("grade"), why["reason"]]
    columns.append(why["not_measured"].replace("", None))
    for at, name in enumerate(_MEMBERSHIPS):
        columns.append(pl.Series(f"membership_{name}", graded.memberships[:, at].astype(float).round(4)))
    columns.append(pl.Series("possibly_clipped", _clipped(table, grader.limits)))
    for at, gas in enumerate(GAS_IDS):
        status = graded.status[:, at]
        absent = (status == Status.OK.value) & np.isnan(table.ppm[:, at])
        columns.append(_STATUSES.gather(np.where(absent, len(Status), status)).alias(f"{gas}_status"))
    return pl.DataFrame(columns), notes


def _time(table: ReadingTable) -> pl.Series | None:
    """In UTC where the instant is known, else on the wall clock, else as written."""
    if table.time_text is None:
        return None
    utc, local = (
        pl.Series("time", ms, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("ms"))
        for ms in (table.time_ms, table.local_ms)
    )
    if utc.null_count() == table.time_text.null_count():
        return utc.dt.replace_time_zone("UTC")
    known = utc.dt.strftime(_ISO + "+00:00").fill_null(local.dt.strftime(_ISO))
    return known.fill_null(table.time_text)


def _position(table: ReadingTable, notes: list[str]) -> list[pl.Series]:
    side = {name: table.side[name].copy() for name in _POSITION if name in table.side}
    lost = {"an implausible height or altitude": drop_glitches(side)}
    if "lat" in side and "lon" in side:
        lost["a position that is no fix"] = drop_no_fix(side["lat"], side["lon"])
    for what, rows in lost.items():
        if count := int(rows.sum()):
            first = table.line[rows.argmax()]
            notes.append(f"Left empty in {count:,} row{'s' * (count > 1)}: {what} (first on line {first}).")
    return [pl.Series(name, values, nan_to_null=True) for name, values in side.items()]


def _clipped(table: ReadingTable, limits: LimitSet) -> NDArray[np.bool_]:
    """Every row of a plateau. A live stream can flag only its end, but a file shows the start too."""
    series = None if table.device is None else table.device.fill_null("").rank("dense").to_numpy()
    order = slice(None) if series is None else np.argsort(series, kind="stable")
    flat = possibly_clipped(limits, table.ppm[order], None if series is None else series[order])
    ends = np.flatnonzero(flat.any(axis=1))
    clipped = np.zeros(len(flat), np.bool_)
    clipped[np.arange(len(flat))[order][ends[:, None] - np.arange(PLATEAU_READINGS)]] = True
    return clipped
