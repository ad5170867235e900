"""Reads the outlines of a slick from polygons or rasters, and chooses a grid for them."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import Geod
from shapely.geometry.base import BaseGeometry

from downwind_models.errors import InputError
from downwind_models.files.geo_export import polygons
from downwind_models.files.outline import Outline, holds_outline, read_outline
from downwind_models.files.raster import read_raster
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.geo.crs import WGS84
from downwind_models.geo.reprojection import reprojected
from downwind_models.messages import (
    tr,
)
from downwind_models.oil_spill.plugin import SpillInputs
from downwind_models.oil_spill.sea import adjacent
from downwind_models.oil_spill.timeline import Timeline, duration
from downwind_models.plugin import InputFile
from downwind_models.report import Report

EARTH = Geod(ellps="WGS84")
# This is the speed of the fastest ocean currents with a gale behind them.
FASTEST_DRIFT_MS = 3.5

# The default cell size puts this many cells on the slick, unless its path would then be longer than this.
_SLICK_CELLS, _CELLS_ACROSS = 10_000, 1500


@dataclass(frozen=True)
class Sighting:
    """`grid` is the file's own grid, or None if the file holds polygons."""

    file: InputFile
    outline: Outline
    grid: RasterGrid | None


def read_sighting(file: InputFile, report: Report) -> Sighting:
    with file.reading() as path:
        if holds_outline(path):
            outline = read_outline(path)
            parts = shapely.get_parts(outline.geometries)
            # A contour is often saved as a closed line.
            enclosed = shapely.build_area(shapely.union_all(parts[shapely.get_dimensions(parts) == 1]))
            areas = np.array([each for each in (*parts, enclosed) if each.area > 0], object)
            if not areas.size:
                raise InputError(tr("The outline is empty: it has no polygon and no closed line."))
            return Sighting(file, Outline(areas, [], outline.crs), None)
        raster = read_raster(path, classes=True)
        _ = raster.grid.cell_size_m  # This raises if the raster has no scale.
        oil = np.asarray(np.any(raster.values > 0, axis=0))
        if not oil.any():
            raise InputError(tr("The outline is empty: no cell of the raster is above 0."))
        if oil.all():
            raise InputError(tr("Every cell of the raster is oil. Open water must be 0."))
    unseen = ~raster.valid if (raster.valid & ~oil).any() else np.zeros_like(oil)
    if oil[[0, -1]].any() or oil[:, [0, -1]].any() or (adjacent(oil) & unseen).any():
        report.warning(
            tr(
                "{input}: the slick touches the raster's border or cells with no data. "
                "Any oil beyond them is missing from the forecast.",
                input=file.input_name,
            )
        )
    areas = np.array([shape for _, shape in polygons(oil, raster.grid)], object)
    return Sighting(file, Outline(areas, [], raster.grid.crs), raster.grid)


def check_gap(first: Sighting, second: Sighting, span_s: float) -> None:
    if first.outline.crs is not None and second.outline.crs is not None:
        line = shapely.shortest_line(_hull_deg(first), _hull_deg(second))
        gap_m = EARTH.geometry_length(line)
    else:
        gap_m = _hull(first.outline).distance(_hull(second.outline))
    if gap_m > FASTEST_DRIFT_MS * span_s:
        raise InputError(
            tr(
                "The outlines {first} and {second} are too far apart to be one slick: "
                "{gap_km:,.1f} km in {duration} is {speed:,.1f} m/s. "
                "Check their times, their coordinate systems, and that longitude comes before latitude.",
                first=first.file.input_name,
                second=second.file.input_name,
                gap_km=gap_m / 1000,
                duration=duration(span_s),
                speed=gap_m / span_s,
            )
        )


def grid_for(earlier: Sighting, later: Sighting, timeline: Timeline, cell_m: float | None) -> RasterGrid:
    if cell_m is None and (grid := later.grid or earlier.grid):
        return grid
    if later.grid and later.grid.crs is None:
        raise SpillInputs.error("cell_m", tr("a raster that names no coordinate system keeps its own cells."))
    first, last = _hull_deg(earlier), _hull_deg(later)
    west, south, east, north = bounds = first.union(last).bounds
    if cell_m is None:
        shapes = reprojected(later.outline.geometries, later.outline.crs or WGS84, WGS84)
        area_m2 = sum(EARTH.geometry_area_perimeter(each)[0] for each in shapely.orient_polygons(shapes))
        travel_m = EARTH.geometry_length(shapely.shortest_line(first.centroid, last.centroid))
        across_m = (
            EARTH.inv(west, south, east, north)[2] + travel_m * timeline.times_s[-1] / timeline.interval_s
        )
        # However far the slick travels, it keeps at least 200 cells, so that it has a shape.
        cell_m = float(np.clip(across_m / _CELLS_ACROSS, *np.sqrt(area_m2 / np.array([_SLICK_CELLS, 200]))))
        cell_m = max(round(cell_m, 1 - math.floor(math.log10(cell_m + 1e-9))), 0.01)
    return RasterGrid.around(bounds, cell_m, 10 * cell_m)


def _hull(outline: Outline) -> BaseGeometry:
    return shapely.GeometryCollection(list(outline.geometries)).convex_hull


def _hull_deg(sighting: Sighting) -> BaseGeometry:
    with sighting.file.reading():
        _ = sighting.outline.lon_lat_bounds  # This raises if the outline is not georeferenced.
        hulls = reprojected(np.array([_hull(sighting.outline)]), sighting.outline.crs or WGS84, WGS84)
    hull: BaseGeometry = hulls[0]
    return hull
