"""The job that turns one of a model's input files into a map's layers, for its form to show."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray

from downwind.jobs.work import Work
from downwind_models.errors import InputError
from downwind_models.figures.colours import Key
from downwind_models.figures.maps import Layer, Outline, Photo, Points, Raster, described_map, thinning_step
from downwind_models.figures.packing import packed
from downwind_models.figures.plane import Plane
from downwind_models.figures.scales import Amounts, Classes
from downwind_models.files.band_colours import colours_of
from downwind_models.files.geo_export import polygons
from downwind_models.files.marks import read_marks
from downwind_models.files.options import FileOptions
from downwind_models.files.outline import holds_outline, read_outline
from downwind_models.files.raster import RasterSource, open_raster
from downwind_models.geo.crs import WGS84
from downwind_models.geo.grid import Grid
from downwind_models.geo.reprojection import reprojected
from downwind_models.messages import Message, tr, verbatim

# Points are clicked on a photo, so it keeps more of its detail than a result's map does.
_MOST_PIXELS = 9_000_000
_MOST_CODES = 250
_STRIP_CELLS = 4_000_000
_CODE_COLOURS = (
    *("#d5cebf", "#1657b5", "#f2c53d", "#8a5cd6", "#8a5a2b", "#d6247f", "#1b9bc4", "#d4640a", "#4d5a69"),
    *("#f7b6d2", "#7a1020", "#aec7e8", "#ffbb78", "#2c1a6d", "#c5b0d5", "#9c7f00", "#9aa3ad"),
)
_RGB = ("red", "green", "blue")


def run(work: Work) -> dict[str, Any]:
    """Returns a map as report.json has it, with the `codes` of classes and the `marks` of points."""
    file, shown_as, beside = work.file(work.inputs["href"]), work.inputs["shown_as"], None
    if work.inputs["beside"]:
        with open_raster(work.file(work.inputs["beside"]).path) as source:
            beside = source.grid
    name = verbatim(file.name)
    if shown_as == "marks":
        return _marks(file.path, beside, work.inputs["column"])
    if shown_as == "area" and holds_outline(file.path):
        return _outline(file.path, name, beside)
    with open_raster(file.path, classes=shown_as != "values") as source:
        grid = _placed_beside(source.grid, beside)
        if shown_as == "area":
            return _covered_area(source, name, grid)
        return _classes(source, name, grid) if shown_as == "classes" else _values(source, name, grid)


def _map(where: Any, *layers: Layer, **more: object) -> dict[str, Any]:
    return dict(
        packed(
            described_map(where, None, layers=layers, under=(), over=()) | {"codes": [], "marks": []} | more
        )
    )


def _placed_beside(grid: Grid, other: Grid | None) -> Grid:
    """As in a run, a layer with no coordinate system shares that of the first."""
    if other and not grid.georeferenced and grid.shape == other.shape:
        return other
    return replace(grid, crs=other.crs) if other and None in (grid.crs, other.crs) else grid


def _marks(path: Path, grid: Grid | None, column: str) -> dict[str, Any]:
    if grid is None:
        raise InputError(tr("Marked points can be shown only on their raster."))
    points = read_marks(path, grid, column, FileOptions())
    usable = np.isfinite(points.x + points.y + points.label)
    xy = Plane(grid, np.empty((0, 2))).xy(points.x[usable], points.y[usable])
    return _map(grid, marks=np.column_stack([xy, points.label[usable]]).tolist())


def _outline(path: Path, name: Message, beside: Grid | None) -> dict[str, Any]:
    outline = read_outline(path)
    if beside and (beside.crs is None or outline.crs is None):
        where: Any = beside
        shapes = outline.on(beside)
    else:
        _ = outline.lon_lat_bounds  # This raises if the outline is empty, or names no coordinate system.
        where, shapes = WGS84, reprojected(outline.geometries, outline.crs or WGS84, WGS84)
    spots = shapely.get_coordinates(shapes[shapely.get_dimensions(shapes) == 0])
    return _map(where, Outline(name, shapes), Points(name, *spots.T))


def _covered_area(source: RasterSource, name: Message, grid: Grid) -> dict[str, Any]:
    values, _, thinned = _thinned(source, grid, None)
    covered = np.asarray(values.any(axis=0))
    return _map(grid, Outline(name, [shape for _, shape in polygons(covered, thinned)]))


def _values(source: RasterSource, name: Message, grid: Grid) -> dict[str, Any]:
    colours = colours_of(source.bands)
    bands = [0] if len(colours) < 3 else [0, 1, 2]
    if set(_RGB) <= set(colours):
        bands = [colours.index(colour) for colour in _RGB]
    values, valid, thinned = _thinned(source, grid, bands)
    if source.palette is not None:
        values = source.palette.T[:3, values[0]]
    if len(values) == 3:
        return _map(grid, replace(Photo.stretched(name, values, valid, thinned), most_pixels=_MOST_PIXELS))
    low, high = np.quantile(values[0][valid], [0.01, 0.99]).tolist() if valid.any() else (0, 1)
    scale = Amounts(source.unit or "", low, high)
    return _map(grid, Raster(name, np.where(valid, values[0], np.nan), scale, thinned))


def _classes(source: RasterSource, name: Message, grid: Grid) -> dict[str, Any]:
    cells: dict[int, int] = {}
    values, valid, thinned = _thinned(source, grid, [0], cells)
    codes = sorted(cells)
    keys = [Key(verbatim(str(code)), (_colour_of(code, source.palette),) * 2) for code in codes]
    index = np.where(valid, np.searchsorted(codes, values[0]), np.nan)
    listed = [
        {"code": code, "cells": cells[code], "colour": key.colour}
        for code, key in zip(codes, keys, strict=True)
    ]
    return _map(grid, Raster(name, index, Classes(keys, ranked=False), thinned), codes=listed)


def _colour_of(code: int, palette: NDArray[np.uint8] | None) -> str:
    """A code has the file's own colour. Else it has the same one on every map, which is never green."""
    if palette is not None:
        return f"#{palette[code, :3].tobytes().hex()}"
    return _CODE_COLOURS[code % len(_CODE_COLOURS)]


def _thinned(
    source: RasterSource, grid: Grid, bands: list[int] | None, cells: dict[int, int] | None = None
) -> tuple[NDArray[Any], NDArray[np.bool_], Grid]:
    """Returns every so many cells, which of them are valid, and their grid. All are counted into `cells`."""
    rows, columns = grid.shape
    step = thinning_step(1, rows, columns, _MOST_PIXELS)
    strip_rows, values, valid = step * max(_STRIP_CELLS // columns // step, 1), [], []
    for top in range(0, rows, strip_rows):
        strip = source.read((top, 0, strip_rows, columns), bands)
        values.append(strip.values[:, ::step, ::step].copy())
        valid.append(strip.valid[::step, ::step].copy())
        if cells is not None:
            _count_codes(strip.values[0][strip.valid], cells)
    kept = np.concatenate(valid)
    return (
        np.concatenate(values, axis=1),
        kept,
        Grid(kept.shape, grid.transform @ Affine.scale(step), grid.crs),
    )


def _count_codes(values: NDArray[Any], cells: dict[int, int]) -> None:
    codes, counts = np.unique(values, return_counts=True)
    if (codes != codes.round()).any() or len(np.union1d(codes, list(cells))) > _MOST_CODES:
        raise InputError(
            tr(
                "A map of classes holds up to {limit} whole-number codes, and this does not.",
                limit=_MOST_CODES,
            )
        )
    for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
        cells[int(code)] = cells.get(int(code), 0) + count
