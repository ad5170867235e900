"""Outlines, lines and points, from GeoJSON or a shapefile. Neither goes through GDAL, which follows links."""

import codecs
import json
import re
import struct
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import shapefile
import shapely
from numpy.typing import NDArray
from pyproj import CRS
from pyproj.exceptions import CRSError
from rasterio.features import rasterize
from shapely.errors import ShapelyError
from shapely.geometry import shape

from downwind_models.errors import InputError
from downwind_models.files.archive import first_bytes, is_zip, isolated, zipped_suffixes
from downwind_models.files.raster import read_raster
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.files.table import decode, likely_encoding
from downwind_models.geo.crs import WGS84, crs_of, prj_text
from downwind_models.geo.grid import Bounds, Grid
from downwind_models.geo.reprojection import Geometries, reprojected
from downwind_models.messages import tr

MAX_BYTES = 128 * 1024**2

Features = list[tuple[Any, dict[str, Any]]]

_SUFFIXES = (".shp", ".geojson", ".json")
_COMPANIONS = {suffix: suffix for suffix in (".shx", ".dbf", ".prj", ".cpg")}
_SHP_MAGIC = b"\0\0\x27\x0a"
_JSON = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*\{")
_EPSG = re.compile(
    r"(?:urn:ogc:def:crs:EPSG:[\d.]*:|EPSG:|https?://www.opengis.net/def/crs/EPSG/0/)(\d+)", re.I
)
_MALFORMED = (ShapelyError, LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Outline:
    """Valid Shapely geometries, each with its properties. `crs` is None where the file does not tell."""

    geometries: Geometries
    properties: list[dict[str, Any]]
    crs: CRS | None
    left_out: int = 0  # how many features had no geometry

    @property
    def lon_lat_bounds(self) -> Bounds:
        """(west, south, east, north), as `Grid.around` takes them."""
        if not len(self.geometries):
            raise InputError(tr("The outline is empty."))
        if self.crs is None:
            raise InputError(
                tr(
                    "The outline names no coordinate system. Save GeoJSON in longitude and latitude, or zip "
                    "a shapefile with its .prj file."
                )
            )
        west, south, east, north = shapely.total_bounds(
            reprojected(self.geometries, self.crs, WGS84)
        ).tolist()
        return west, south, east, north

    def on(self, grid: Grid) -> Geometries:
        """Returns the geometries in the grid's coordinates."""
        if self.crs is not None and grid.crs is not None:
            return reprojected(self.geometries, self.crs, grid.crs)
        if len(self.geometries) and not shapely.intersects(self.geometries, shapely.box(*grid.bounds)).any():
            if self.crs is None:
                raise InputError(
                    tr("The outline misses the raster, and the outline names no coordinate system.")
                )
            raise InputError(tr("The outline misses the raster, and the raster names no coordinate system."))
        return self.geometries

    def labels(self, grid: Grid) -> NDArray[np.int32]:
        """Returns for each cell the number of its geometry, from 1, or 0. In an overlap the last one wins.

        A polygon has the cells whose centres it holds, and a line or a point the cells that it runs through.
        """
        labels = np.zeros(grid.shape, np.int32)
        numbered = [(geometry, number) for number, geometry in enumerate(self.on(grid), 1)]
        if numbered:
            rasterize(numbered, out=labels, transform=grid.transform)
        return labels


def holds_outline(path: Path) -> bool:
    """Whether a file is for `read_outline` rather than `read_raster`."""
    head = first_bytes(path)
    if is_zip(head):
        return bool(zipped_suffixes(path) & {".shp", ".geojson"})
    return head.startswith(_SHP_MAGIC) or _JSON.match(head) is not None


def read_area(path: Path, grid: RasterGrid) -> NDArray[np.bool_]:
    """Returns the cells of `grid` that an outline covers, or where a raster is not zero."""
    if holds_outline(path):
        return read_outline(path).labels(grid) > 0
    covered: NDArray[np.bool_] = np.any(read_raster(path, grid, classes=True).values, axis=0)
    return covered


def read_outline(path: Path) -> Outline:
    """Features with no geometry are left out, and a ring that crosses itself is mended."""
    with isolated(path, _SUFFIXES, _COMPANIONS, MAX_BYTES) as data:
        head = first_bytes(data)
        if not (head.startswith(_SHP_MAGIC) or _JSON.match(head)):
            raise InputError(tr("The file is not GeoJSON or a shapefile."))
        try:
            features, crs = _shapefile(data) if head.startswith(_SHP_MAGIC) else _geojson(data)
            with np.errstate(invalid="ignore"):
                shapes = [(shape(geometry), properties) for geometry, properties in features if geometry]
        except InputError:
            raise
        except json.JSONDecodeError as error:
            raise InputError(tr("The file is not valid JSON: {error}.", error=error)) from error
        except (*_MALFORMED, shapefile.ShapefileException, struct.error) as error:
            raise InputError(tr("The file is damaged, or a shape in it is not well formed.")) from error
    shapes = [(geometry, properties) for geometry, properties in shapes if not geometry.is_empty]
    geometries = shapely.force_2d(np.array([geometry for geometry, _ in shapes], object))
    xy = np.abs(shapely.get_coordinates(geometries))
    if not (xy < 1e12).all():
        raise InputError(tr("A coordinate in the file is not a number, or is far too large."))
    if crs is not None and crs.is_geographic and (xy > (360, 90)).any():
        if (xy <= (90, 180)).all():
            raise InputError(
                tr("A latitude is beyond 90°. Positions must be longitude first, then latitude.")
            )
        crs = None
    # "structure" keeps what overlapping parts share, where the default would cut it out.
    valid = shapely.make_valid(geometries, method="structure")
    return Outline(valid, [each for _, each in shapes], crs, len(features) - len(shapes))


def _geojson(data: Path) -> tuple[Features, CRS | None]:
    root = json.loads(decode(data.read_bytes(), None))
    if "type" not in root:
        raise InputError(tr('The file is JSON but not GeoJSON: it has no "type".'))
    members = root["features"] if root["type"] == "FeatureCollection" else [root]
    features = [
        (each["geometry"], dict(each.get("properties") or {})) if each["type"] == "Feature" else (each, {})
        for each in members
    ]
    if not root.get("crs"):
        return features, WGS84
    name = str(root["crs"]["properties"].get("name"))
    if name == "local":  # The coordinates are those of a raster that names no coordinate system.
        return features, None
    if name.endswith("CRS84"):
        return features, WGS84
    if not (code := _EPSG.fullmatch(name)):
        raise InputError(
            tr('The "crs" of the GeoJSON is not an EPSG code. Save it in longitude and latitude.')
        )
    try:
        return features, crs_of(CRS.from_epsg(code[1]).to_wkt())
    except CRSError as error:
        raise InputError(tr("EPSG:{code} is not a known coordinate system.", code=code[1][:20])) from error


def _shapefile(data: Path) -> tuple[Features, CRS | None]:
    paths = {"shp": data, "shx": data.with_suffix(".shx"), "dbf": data.with_suffix(".dbf")}
    parts: dict[str, Any] = {
        name: BytesIO(path.read_bytes()) for name, path in paths.items() if path.exists()
    }
    encoding = _encoding(data.with_suffix(".cpg"), parts["dbf"].getvalue()) if "dbf" in parts else "utf-8"
    reader = shapefile.Reader(**parts, encoding=encoding, encodingErrors="replace")
    geometries = [each.__geo_interface__ if each and each.points else None for each in reader.iterShapes()]
    records = [reader.record(at) for at in range(len(geometries))] if "dbf" in parts else None
    prj = prj_text(data)
    crs = crs_of(prj) if prj else None
    if records is None:
        return [(geometry, {}) for geometry in geometries], crs
    # A record that was deleted is None, and takes its shape with it.
    pairs = zip(geometries, records, strict=True)
    return [(geometry, record.as_dict()) for geometry, record in pairs if record is not None], crs


def _encoding(cpg: Path, dbf: bytes) -> str:
    stated = cpg.read_text(encoding="ascii", errors="ignore").strip()[:40] if cpg.exists() else ""
    try:
        return codecs.lookup(re.sub(r"^(ANSI |OEM )?(?=\d+$)", "cp", stated)).name
    except LookupError:
        header_bytes = int.from_bytes(dbf[8:10], "little")
        names = [dbf[at : at + 11].partition(b"\0")[0] for at in range(32, header_bytes - 1, 32)]
        return likely_encoding(b" ".join([*names, *dbf[header_bytes:].strip(b"\x1a\0").split()]))
