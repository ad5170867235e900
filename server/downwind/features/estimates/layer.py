"""One layer of an estimate as polygons, with only the green that the measured map supports.

The estimate is seconds or minutes old, while the measured map is current. Checking one against the other
means that a new hazard, a frozen sensor or expired clean readings take estimated green away at once.
"""

import json
import math
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from pyproj import CRS

from downwind.base.arrays import Mask, Records
from downwind.features.estimates.stored import StoredEstimate
from downwind.zones.grid import bounds_of
from downwind.zones.verdicts import Why
from downwind_models.files.geo_export import polygons
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.gas import green
from downwind_models.gas.grades import GRADE_NAMES, Grade
from downwind_models.geo.antimeridian import cut_at_antimeridian
from downwind_models.geo.crs import WGS84, transformer
from downwind_models.geo.grid import apply_affine
from downwind_models.geo.reprojection import reprojected


def features(
    grade: NDArray[np.int8], stored: StoredEstimate, measured_maps: list[Records], cell_m: float
) -> list[dict[str, Any]]:
    """Returns a GeoJSON multipolygon for each grade.

    All of `measured_maps` must support its green. A stale estimate is given none, and so has no green.
    """
    grid = RasterGrid((grade.shape[0], grade.shape[1]), Affine(*stored.transform), CRS(stored.crs))
    grade = _checked(grade, grid, stored, measured_maps, cell_m)
    patches = polygons((grade + 1).astype(np.uint8), grid)
    labels = sorted({label for label, _ in patches})
    shapes = shapely.multipolygons(
        [shape for label in labels for own, shape in patches if own == label],
        indices=np.searchsorted(labels, sorted(label for label, _ in patches)),
    )
    assert grid.crs is not None
    in_degrees = shapely.transform(reprojected(np.asarray(shapes), grid.crs, WGS84), lambda xy: xy.round(8))
    texts = shapely.to_geojson(shapely.orient_polygons([cut_at_antimeridian(each) for each in in_degrees]))
    return [
        {
            "type": "Feature",
            "properties": {"grade": GRADE_NAMES[label - 1], "area_m2": round(area_m2), "estimated": True},
            "geometry": json.loads(text),
        }
        for label, area_m2, text in zip(labels, np.ravel(shapely.area(shapes)), texts, strict=True)
    ]


def reach_m(stored: StoredEstimate) -> float:
    """Returns how far a measured zone can affect the estimate's green, allowing for the size of its cells."""
    return round(green.REACH_M + 2 * math.sqrt(2) * stored.transform[0], 1)


def _checked(
    grade: NDArray[np.int8],
    grid: RasterGrid,
    stored: StoredEstimate,
    measured_maps: list[Records],
    cell_m: float,
) -> NDArray[np.int8]:
    """Returns the estimate's grades, with green only where the measured maps support it."""

    def touching(zones: Records) -> Mask:
        return _touched(grid, zones["cell"], cell_m)

    def near(zones: Records) -> Mask:
        return np.asarray(grid.distance_m(touching(zones)) <= green.REACH_M)

    near_green, contradicted = np.ones(grid.shape, np.bool_), np.zeros(grid.shape, np.bool_)
    for zones in measured_maps:
        safe = zones["grade"] == Grade.SAFE
        unflown = np.isin(zones["why"], (Why.ONLY_HIGHER_UP, Why.HEIGHT_UNKNOWN))
        # The estimate knows nothing of a hazard that was measured before or after its own readings.
        unseen = (zones["grade"] >= Grade.LIGHT) & (
            (zones["reading"]["time_ms"] < stored.first_ms) | (zones["last_ms"] > stored.last_ms)
        )
        near_green &= near(zones.compress(safe))
        contradicted |= near(zones.compress(unseen)) | touching(zones.compress(~safe & ~unflown))
    decided, _ = green.decide(
        green.Facts(
            grade=grade.ravel(),
            # A green zone was found clean of all the site's gases, so one column stands for them all.
            required=np.ones(1, np.bool_),
            found_clean=near_green.reshape(-1, 1),
            hazard_nearby=contradicted.ravel(),
            out_of_date=not measured_maps,
            # The estimate's own grades and the measured zones have already allowed for these.
            height_unknown=False,
            unplaced_hazard=False,
            may_be_over_limit=False,
            downwind_of_leak=False,
            calm_near_leak=False,
            wind_unknown_near_leak=False,
        )
    )
    return decided.reshape(grid.shape)


def _touched(grid: RasterGrid, cells: NDArray[np.int64], cell_m: float) -> Mask:
    """Marks the estimate's cells that overlap these cells of the measured map."""
    assert grid.crs is not None
    west, south, east, north = bounds_of(cells, cell_m)
    lon, lat = np.array([west, west, east, east]), np.array([south, north, south, north])
    # A position far from the grid's zone comes out infinite.
    xy = np.clip(transformer(WGS84, grid.crs).transform(lon, lat), -1e9, 1e9)
    column, row = np.floor(apply_affine(~grid.transform, *xy))
    (top, bottom), (left, right) = (
        np.clip([each.min(axis=0), each.max(axis=0) + 1], 0, size).astype(np.intp)
        for each, size in zip((row, column), grid.shape, strict=True)
    )
    # Put +1 and -1 at the corners of each box. Cumulative sums along both axes then fill the boxes.
    corners = np.zeros(np.add(grid.shape, 1), np.int32)
    for at, sign in (((top, left), 1), ((top, right), -1), ((bottom, left), -1), ((bottom, right), 1)):
        np.add.at(corners, at, sign)
    return np.asarray(corners.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0)
