"""Small map files for the tests."""

import zipfile

import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS

from downwind_models.files.raster_grid import RasterGrid

VALUES = np.arange(12, dtype=np.int16).reshape(3, 4)
ASCII = "ncols 2\nnrows 2\nxllcorner 500000\nyllcorner 4000000\ncellsize 10\nNODATA_value -1\n0 1.5\n-1 3"
PRJ = CRS.from_epsg(32650).to_wkt("WKT1_ESRI")


def grid_of(shape=(3, 4), cell=10, corner=(500_000, 4_000_000), epsg=32650):
    return RasterGrid(shape, Affine(cell, 0, corner[0], 0, -cell, corner[1]), epsg and CRS.from_epsg(epsg))


def tiff(path, values=VALUES, grid=None, edit=lambda dataset: None, **profile):
    values = values.reshape(-1, *values.shape[-2:])
    count, height, width = values.shape
    grid = grid or grid_of()
    with rasterio.open(
        path, "w", "GTiff", width, height, count, grid.crs, grid.transform, values.dtype, **profile
    ) as dataset:
        dataset.write(values)
        edit(dataset)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def damaged(content, seed, count):
    """Copies that are cut short, or have a few bytes changed."""
    rng = np.random.default_rng(seed)
    for turn in range(count):
        copy = np.frombuffer(content, np.uint8).copy()
        copy[rng.integers(0, len(copy), 2)] = rng.integers(0, 256, 2)
        yield copy.tobytes() if turn % 4 else content[: rng.integers(len(content))]
