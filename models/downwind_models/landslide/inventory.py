"""Turns the confidence map into a landslide map without specks, and a list of the landslides."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from downwind_models.errors import InputError
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.geo.grid import Grid
from downwind_models.landslide.fitting import THRESHOLD_PCT
from downwind_models.landslide.outlines import Outlines
from downwind_models.landslide.scene import NO_DATA
from downwind_models.landslide.terrain import STRIP_ROWS, Slopes
from downwind_models.messages import Message

MAX_OUTLINES = 50_000


@dataclass(frozen=True)
class Inventory:
    """The map, and one entry per landslide, largest first."""

    mask: NDArray[np.uint8]
    pixels: NDArray[np.int64]
    area_m2: NDArray[np.float64]
    mean_slope_deg: NDArray[np.float64]
    mean_confidence_pct: NDArray[np.float64]
    specks: int

    def largest(self, count: int) -> list[dict[str, object]]:
        """Returns the properties of up to `count` landslides."""
        columns: dict[str, NDArray[Any]] = {
            "id": np.arange(1, len(self.pixels) + 1),
            "pixels": self.pixels,
            "area_m2": self.area_m2.round(4),
            "mean_slope_deg": self.mean_slope_deg.round(1),
            "mean_confidence_pct": self.mean_confidence_pct.round(1),
        }
        rows = zip(*(column[:count].tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]


def cell_areas_m2(grid: RasterGrid) -> tuple[NDArray[np.float64], Message | None]:
    """Returns NaN and the reason if the pixels' size is not known, since the map itself does not need it."""
    try:
        return grid.cell_areas_m2(), None
    except InputError as error:
        return np.broadcast_to(np.nan, grid.shape), error.message


def build_inventory(
    confidence: NDArray[np.uint8],
    grid: RasterGrid,
    areas_m2: NDArray[np.float64],
    slope_deg: Slopes | None,
    min_pixels: int,
) -> tuple[Inventory, Outlines]:
    """A landslide is a patch of at least `min_pixels` above the threshold that are connected by sides.

    Only the `MAX_OUTLINES` largest are outlined.
    """
    found = (confidence > THRESHOLD_PCT) & (confidence != NO_DATA)
    count, labelled = cv2.connectedComponents(found.view(np.uint8), connectivity=4)
    labels = np.asarray(labelled, np.int32)
    strips = [slice(top, top + STRIP_ROWS) for top in range(0, len(labels), STRIP_ROWS)]
    sums = np.zeros((5, count))
    for rows in strips:
        inside = found[rows]
        patch = labels[rows][inside].astype(np.intp)
        layers: list[NDArray[Any] | None] = [None, areas_m2[rows][inside], confidence[rows][inside]]
        if slope_deg is not None:
            slope = slope_deg[rows][inside]
            layers += [np.nan_to_num(slope), ~np.isnan(slope)]
        for total, layer in zip(sums, layers, strict=False):
            part = np.bincount(patch, layer)
            total[: len(part)] += part
    kept = np.argsort(-sums[0], kind="stable")[: np.count_nonzero(sums[0] >= min_pixels)]
    number = np.zeros(count, np.int32)
    number[kept] = np.arange(1, len(kept) + 1)
    mask, outlined = np.zeros(labels.shape, np.uint8), []
    for rows in strips:
        inside = found[rows]
        numbers = number.take(labels[rows][inside])
        mask[rows][inside] = numbers > 0
        mask[rows][confidence[rows] == NO_DATA] = NO_DATA
        found[rows][inside] = has_outline = (numbers > 0) & (numbers <= MAX_OUTLINES)
        outlined.append(numbers[has_outline].astype(np.uint16))
    pixels, area_m2, confidence_sum, slope_sum, sloped = sums[:, kept]
    means = slope_sum / np.where(sloped > 0, sloped, np.nan), confidence_sum / pixels
    inventory = Inventory(mask, pixels.astype(np.int64), area_m2, *means, count - 1 - len(kept))
    plain_grid = Grid(grid.shape, grid.transform, grid.crs)
    properties = inventory.largest(MAX_OUTLINES)
    return inventory, Outlines(plain_grid, np.packbits(found), np.concatenate(outlined), properties)
