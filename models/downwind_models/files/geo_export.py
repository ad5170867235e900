"""Writing maps: GeoTIFF on a grid, and GeoJSON in WGS 84."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import rasterio
import shapely
from numpy.typing import DTypeLike, NDArray
from rasterio.features import shapes
from rasterio.windows import Window
from shapely.geometry.base import BaseGeometry

from downwind_models.geo.crs import WGS84
from downwind_models.geo.grid import Grid
from downwind_models.geo.reprojection import reprojected

# In degrees this is about a tenth of a millimetre, so that rounding leaves small polygons valid.
_DECIMALS = 9


@contextmanager
def raster_writer(
    path: Path,
    grid: Grid,
    dtype: DTypeLike,
    *,
    nodata: float | None = None,
    bands: Sequence[str] = ("",),
) -> Iterator[Callable[[NDArray[Any], int, int], None]]:
    """Yields `write(values, top, left)`, to write a GeoTIFF by windows. In floats, no data is NaN."""
    kind = np.dtype(dtype)
    dataset = rasterio.open(
        path.absolute(),
        "w",
        driver="GTiff",
        height=grid.shape[0],
        width=grid.shape[1],
        count=len(bands),
        dtype=kind,
        crs=grid.crs,
        transform=grid.transform if grid.georeferenced else None,
        nodata=np.nan if nodata is None and kind.kind == "f" else nodata,
        photometric="minisblack",
        interleave="band",
        tiled=True,
        compress="deflate",
        zlevel=1,
        num_threads=2,
        bigtiff="if_safer",
    )

    def write(values: NDArray[Any], top: int, left: int) -> None:
        rows, columns = values.shape[-2:]
        cells = values.reshape(-1, rows, columns).astype(kind, copy=False)
        dataset.write(cells, window=Window(left, top, columns, rows))

    with dataset:
        dataset.descriptions = tuple(bands)
        yield write


def write_raster(
    path: Path,
    values: NDArray[Any],
    grid: Grid,
    *,
    nodata: float | None = None,
    bands: Sequence[str] = (),
) -> None:
    """Writes (rows, columns) or (bands, rows, columns) as a GeoTIFF. A mask is written as 0 and 1."""
    if values.shape[-2:] != grid.shape:
        raise ValueError(f"Values of shape {values.shape} are not on a grid of {grid.shape}")
    names = bands or [""] * (len(values) if values.ndim == 3 else 1)
    kind = np.uint8 if values.dtype == np.bool_ else values.dtype
    with raster_writer(path, grid, kind, nodata=nodata, bands=names) as write:
        write(values, 0, 0)


def polygons(
    labels: NDArray[Any], grid: Grid, where: NDArray[np.bool_] | None = None
) -> list[tuple[int, BaseGeometry]]:
    """Returns the label and the polygon, in the grid's coordinates, of each patch, ordered by label.

    A patch is a group of cells with one label that are joined by their sides. Only cells in `where` count,
    which by default are those whose label is not zero.
    """
    # rasterio takes neither booleans nor 64-bit integers.
    kind = next((each for each in (np.uint8, np.uint16) if np.can_cast(labels.dtype, each)), np.int32)
    cells, where = labels.astype(kind, copy=False), labels != 0 if where is None else where
    values, ring_counts, corner_counts, corners = [], [0], [0], array("d")
    for outline, value in shapes(cells, where, transform=grid.transform):
        rings = outline["coordinates"]
        values.append(int(value))
        ring_counts.append(len(rings))
        corner_counts += map(len, rings)
        corners.fromlist(list(chain.from_iterable(chain.from_iterable(rings))))
    # Shapely builds all of them at once several times as fast as one by one.
    offsets = np.cumsum(corner_counts), np.cumsum(ring_counts)
    built = shapely.from_ragged_array(shapely.GeometryType.POLYGON, np.reshape(corners, (-1, 2)), offsets)
    return sorted(zip(values, built, strict=True), key=lambda patch: patch[0])


def write_geojson(
    path: Path, features: Iterable[tuple[BaseGeometry, Mapping[str, object]]], grid: Grid
) -> None:
    """Writes shapes given in the grid's coordinates as WGS 84, or unchanged if it names no system."""
    features = list(features)
    geometries = np.array([geometry for geometry, _ in features], object)
    if grid.crs is not None:
        geometries = reprojected(geometries, grid.crs, WGS84)
    geometries = shapely.orient_polygons(shapely.transform(geometries, lambda xy: xy.round(_DECIMALS)))
    collection = {
        "type": "FeatureCollection",
        "features": [
            {"type": "Feature", "properties": dict(properties), "geometry": msgspec.Raw(text)}
            for text, (_, properties) in zip(shapely.to_geojson(geometries), features, strict=True)
        ],
    }
    path.write_bytes(msgspec.json.encode(collection, enc_hook=lambda value: value.tolist()))
