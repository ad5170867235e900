"""Writes the files of `gas-map`. They are in English for every reader."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from downwind_models.files.export import csv_chunks
from downwind_models.files.geo_export import write_raster
from downwind_models.files.kml import kml_chunks, polygon_shapes
from downwind_models.files.readings import ReadingTable
from downwind_models.gas.gases import Gas
from downwind_models.gas.grades import GRADE_COLOURS, GRADE_NAMES
from downwind_models.gas.mapping.estimate import Estimate
from downwind_models.gas.mapping.survey import Floats
from downwind_models.gas.quality import judge
from downwind_models.gas_plugins.mapping.zones import Zone
from downwind_models.geo.crs import WGS84
from downwind_models.geo.reprojection import reprojected
from downwind_models.messages import Message, tr, verbatim


def height_name(height_m: float | None) -> Message:
    if height_m is None or math.isnan(height_m):
        return tr("the heights flown")
    return verbatim(f"{height_m:g} m")


def _bound_key(gas: Gas) -> str:
    return f"{gas.id}_{'lower' if gas.hazard == 'oxygen' else 'upper'}_{gas.unit}"


def write_map(path: Path, found: Estimate) -> None:
    cells, bands = found.cells, {}
    for layer, height_m in enumerate(found.heights_m):
        for at, gas in found.model.reported.items():
            bands[f"{gas.key} at {height_name(height_m)}"] = cells.ppm[layer, ..., at]
            bands[f"{_bound_key(gas)} at {height_name(height_m)}"] = cells.upper_ppm[layer, ..., at]
        bands[f"grade at {height_name(height_m)}"] = cells.grade[layer].astype(np.float32)
    write_raster(path, np.stack(list(bands.values())), found.grid, bands=list(bands))


def write_kml(path: Path, zones: list[Zone], found: Estimate) -> None:
    """Each height gets a folder."""
    limits, grades = found.model.limits, [zone.grade for zone in zones]
    shapes = reprojected(np.array([zone.shape for zone in zones], object), found.model.frame.crs, WGS84)
    heights = [str(height_name(zone.height_m)) for zone in zones]
    about = [
        f"Estimated at {height}: {zone.shape.area:,.0f} m². {limits.meanings[zone.grade]}"
        for height, zone in zip(heights, zones, strict=True)
    ]
    marks = pl.DataFrame(
        {"height": heights, "name": grades, "about": about, "style": grades, "shape": polygon_shapes(shapes)}
    )
    folders = [(f"At {height}", [own]) for (height,), own in marks.group_by("height", maintain_order=True)]
    chunks = kml_chunks("Estimated gas zones", f"Graded by {limits.id}.", GRADE_COLOURS, folders)
    path.write_text("".join(chunks), encoding="utf-8")


def write_points(path: Path, points: dict[str, Floats], found: Estimate) -> None:
    values = found.at(**points)
    columns = [pl.Series(name, each) for name, each in points.items()]
    for at, gas in found.model.reported.items():
        columns += [_rounded(gas.key, values.ppm[:, at].astype(float))]
        columns += [_rounded(_bound_key(gas), values.upper_ppm[:, at].astype(float))]
    _write_csv(path, [*columns, pl.Series("grade", GRADE_NAMES).gather(values.grade)])


def write_corrected(path: Path, table: ReadingTable, found: Estimate) -> None:
    air = found.model.air
    ppm = air.ppm[np.argsort(air.track.order)]
    raw = found.model.gas_list.laid_out(table.ppm, table.gas_list, np.nan)
    columns = [pl.Series("line", table.line)]
    columns += [
        each.alias(name)
        for name, each in (("device", table.device), ("time", table.time_text))
        if each is not None
    ]
    columns += [
        pl.Series(name, table.side[name])
        for name in ("lat", "lon", "height_m", "height_above_takeoff_m")
        if name in table.side
    ]
    judged = air.judged[np.argsort(air.track.order)]
    if judged["height_basis"].any():
        columns = [each for each in columns if not each.name.startswith("height_")]
        columns += [each.alias(name) for name, each in judge.shown_heights(judged).items()]
    for at, gas in found.model.reported.items():
        columns.append(pl.Series(f"{gas.id}_raw_{gas.unit}", raw[:, at]).round_sig_figs(9))
        columns.append(_rounded(gas.key, ppm[:, at]))
    _write_csv(path, columns)


def _rounded(name: str, values: Floats) -> pl.Series:
    return pl.Series(name, values, nan_to_null=True).round_sig_figs(6)


def _write_csv(path: Path, columns: Iterable[pl.Series]) -> None:
    with path.open("wb") as file:
        file.writelines(csv_chunks([pl.DataFrame(list(columns))], bom=False))
