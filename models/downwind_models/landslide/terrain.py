"""Slope on the scene's grid, in half precision to save memory, and NaN where it is not known."""

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from downwind_models.errors import InputError
from downwind_models.files.raster import Raster, RasterSource, open_raster
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.files.resampling import covering, resample, same_cells

Slopes = NDArray[np.float16]
Window = tuple[int, int, int, int]

_ROWS = 256
_METRES = {"m": 1.0, "ft": 0.3048}


def horn_slope_deg(heights_m: NDArray[np.float32], cell_size_m: tuple[float, float]) -> NDArray[np.float32]:
    """Horn's 3 × 3 slope. At the rim the ground is taken to go on as it ends; beside NaN it is NaN."""
    heights_m = np.pad(heights_m, 1, mode="reflect", reflect_type="odd")
    down = cv2.Sobel(heights_m, cv2.CV_32F, 0, 1, scale=1 / (8 * cell_size_m[0]))
    across = cv2.Sobel(heights_m, cv2.CV_32F, 1, 0, scale=1 / (8 * cell_size_m[1]))
    return np.asarray(np.degrees(np.arctan(np.sqrt(down * down + across * across)))[1:-1, 1:-1], np.float32)


def read_slope(path: Path, grid: RasterGrid, unit: str) -> Slopes:
    with open_raster(path, grid) as source:
        _check_one_band(source)

        def degrees(window: Window) -> NDArray[np.float32]:
            slope = source.read(window).floats()
            if (slope < 0).any():
                raise InputError("It holds negative slopes. If that is its no-data value, declare it so.")
            if unit == "percent":
                return np.asarray(np.degrees(np.arctan(slope / 100)))
            if (slope > 90.01).any():
                raise InputError(
                    f"It holds {np.nanmax(slope):g}, which is no slope in degrees. "
                    "For percent give slope_unit=percent, and give heights as dem."
                )
            return slope

        return _by_strips(grid, degrees)


def slope_from_dem(path: Path, grid: RasterGrid, unit: str | None) -> Slopes:
    """Slope is taken on the terrain model's own cells and then resampled, so coarse cells make no steps."""
    with open_raster(path) as source:
        _check_one_band(source)
        aligned = same_cells(source.grid, grid)
        own = source.grid if source.grid.georeferenced else grid
        crs = own.crs or grid.crs
        if unit is None and crs and crs.is_projected and crs.axis_info[0].unit_conversion_factor != 1:
            raise InputError(
                "Its coordinates are not metres, so its heights may not be. Give dem_unit=m or ft."
            )
        whole = (0, 0, *own.shape) if aligned else covering(own, grid)
        if whole is None:
            raise InputError("The raster does not overlap the image. Check its coordinate system.")
        cell_size_m = RasterGrid(own.shape, own.transform, crs).part(*whole).cell_size_m

        def slope_of(top: int, left: int, rows: int, columns: int) -> Raster:
            heights = source.read((top - 1, left - 1, rows + 2, columns + 2))
            slope = horn_slope_deg(heights.floats() * _METRES[unit or "m"], cell_size_m)
            slope = slope[min(top, 1) :, min(left, 1) :][:rows, :columns]
            return Raster(slope[None], ~np.isnan(slope), own.part(top, left, rows, columns))

        def degrees(window: Window) -> NDArray[np.float32]:
            if aligned:
                return slope_of(*window).floats()
            part = grid.part(*window)
            if (needed := covering(own, part)) is None:
                return np.full(part.shape, math.nan, np.float32)
            slope = slope_of(*needed)
            return Raster(
                *resample(slope.values, slope.valid, slope.grid, part, classes=False), part
            ).floats()

        return _by_strips(grid, degrees)


def _check_one_band(source: RasterSource) -> None:
    if source.palette is not None or sum(name != "alpha" for name in source.bands) > 1:
        raise InputError("It has colours or several bands. Give one band of numbers, not a picture of them.")


def _by_strips(grid: RasterGrid, degrees: Callable[[Window], NDArray[np.float32]]) -> Slopes:
    slope_deg = np.empty(grid.shape, np.float16)
    for top in range(0, grid.shape[0], _ROWS):
        strip = slope_deg[top : top + _ROWS]
        strip[:] = degrees((top, 0, len(strip), grid.shape[1]))
    return slope_deg
