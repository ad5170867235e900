"""Reading rasters: GeoTIFF, ESRI ASCII, PNG and JPEG, whole or by windows, on their own grid or another."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from PIL import Image, ImageOps
from rasterio.enums import MaskFlags
from rasterio.errors import RasterioError
from rasterio.io import MemoryFile
from rasterio.windows import Window

from downwind_models.errors import InputError
from downwind_models.files.archive import first_bytes, isolated
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.files.resampling import covering, resample, same_cells
from downwind_models.geo.crs import crs_of, prj_text
from downwind_models.geo.grid import check_cells
from downwind_models.messages import tr

MAX_BANDS = 256
MAX_VALUES_AT_ONCE = 200_000_000

_DRIVERS = {
    "GTiff": re.compile(rb"II[*+]\0|MM\0[*+]"),
    "PNG": re.compile(rb"\x89PNG"),
    "JPEG": re.compile(rb"\xff\xd8\xff"),
    "AAIGrid": re.compile(rb"(?i)(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize)\s"),
}
_SUFFIXES = (".tif", ".tiff", ".asc", ".png", ".jpg", ".jpeg", ".txt")
_COMPANIONS = {".prj": ".prj"} | dict.fromkeys((".tfw", ".pgw", ".pngw", ".jgw", ".jpgw", ".wld"), ".wld")
_GDAL = {
    "GDAL_PAM_ENABLED": "NO",
    "GDAL_CACHEMAX": 128 * 1024**2,  # by default 5 % of the machine's memory
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",  # that shortcut reads a PNG that is cut short without an error
}
_UNDECLARED_NO_DATA = (-9999, -32768)
_DAMAGED = tr("The raster is damaged or cut short.")


@dataclass(frozen=True)
class Raster:
    """`values` is (bands, rows, columns), and zero where `valid` (rows, columns) is false."""

    values: NDArray[Any]
    valid: NDArray[np.bool_]
    grid: RasterGrid

    def floats(self, band: int = 0) -> NDArray[np.float32]:
        """Returns one band, with NaN for no data."""
        return np.where(self.valid, self.values[band].astype(np.float32), np.float32(np.nan))


class RasterSource:
    """An open raster. `bands` names each band by its description, else its colour, such as red or alpha.

    In a palette picture the values are indices, and `palette[values[0]]` gives red, green, blue and alpha.
    """

    def __init__(self, dataset: Any, own: RasterGrid, like: RasterGrid | None, classes: bool) -> None:
        self._dataset, self._own = dataset, own
        self.grid = like or own
        self._aligned = same_cells(own, self.grid)
        if not self._aligned and covering(own, self.grid) is None:
            raise InputError(tr("The raster does not overlap the first layer. Check its coordinate system."))
        colours = [each.name for each in dataset.colorinterp]
        self.bands: list[str] = [
            name or colour for name, colour in zip(dataset.descriptions, colours, strict=True)
        ]
        self.unit: str | None = dataset.units[0]  # of the first band, or of a GeoTIFF's vertical system
        self.has_bytes: bool = dataset.dtypes[0] == "uint8"
        self._alpha = self.bands.index("alpha") if "alpha" in self.bands[1:] else None
        self.palette: NDArray[np.uint8] | None = None
        if colours[0] == "palette":
            entries = list(dataset.colormap(1).values())
            self.palette = np.array(entries + [(0, 0, 0, 255)] * (256 - len(entries)), np.uint8)
        self._classes = classes or self.palette is not None

    def read(
        self, window: tuple[int, int, int, int] | None = None, bands: Sequence[int] | None = None
    ) -> Raster:
        """Reads the window (top, left, rows, columns), cut to the grid, of `bands`, counted from 0.

        By default it reads all bands but alpha. Alpha masks the others unless it is asked for as data, as
        it may be because many programs label a fourth, near-infrared band as alpha.
        """
        if bands is None:
            bands = [band for band in range(len(self.bands)) if band != self._alpha]
        if not all(0 <= band < len(self.bands) for band in bands):
            raise InputError(tr("The raster has only {count} bands.", count=len(self.bands)))
        top, left, rows, columns = window or (0, 0, *self.grid.shape)
        bottom, right = min(top + rows, self.grid.shape[0]), min(left + columns, self.grid.shape[1])
        top, left = max(top, 0), max(left, 0)
        window = top, left, bottom - top, right - left
        grid = self.grid.part(*window)
        if self._aligned:
            return Raster(*self._cells(window, bands), grid)
        _check_values(len(bands), *grid.shape)
        source = covering(self._own, grid) or (0, 0, 1, 1)
        values, valid = self._cells(source, bands)
        return Raster(*resample(values, valid, self._own.part(*source), grid, classes=self._classes), grid)

    def _cells(
        self, window: tuple[int, int, int, int], bands: Sequence[int]
    ) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        top, left, rows, columns = window
        _check_values(len(bands), rows, columns)
        dataset, where = self._dataset, Window(left, top, columns, rows)
        try:
            values = dataset.read([band + 1 for band in bands], window=where)
            valid = self._valid(values, bands, where)
        except RasterioError as error:
            raise InputError(_DAMAGED) from error
        scales, offsets = np.array([dataset.scales, dataset.offsets], np.float32)[:, list(bands), None, None]
        if not self._classes and ((scales != 1).any() or offsets.any()):
            values = values * scales + offsets
        np.copyto(values, 0, where=~valid)
        return values, valid

    def _valid(self, values: NDArray[Any], bands: Sequence[int], where: Any) -> NDArray[np.bool_]:
        dataset = self._dataset
        valid = np.ones(values.shape[1:], np.bool_)
        flags = dataset.mask_flag_enums[0]
        if MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags:
            masks = dataset.read_masks([band + 1 for band in bands], window=where)
            # In a colour picture with no-data 0, pure red is still a colour.
            valid &= masks.any(axis=0) if values.dtype == np.uint8 else masks.all(axis=0)
        if self._alpha is not None and self._alpha not in bands:
            valid &= dataset.read(self._alpha + 1, window=where) > 0
        if self.palette is not None:
            valid &= self.palette[:, 3].take(values[0], mode="clip") > 0
        for band in values:
            if values.dtype.kind == "f":
                valid &= np.abs(band) < 1e38
            if values.dtype.kind != "u" and values.itemsize > 1:
                valid &= (band != _UNDECLARED_NO_DATA[0]) & (band != _UNDECLARED_NO_DATA[1])
        return valid


@contextmanager
def open_raster(
    path: Path, like: RasterGrid | None = None, *, classes: bool = False
) -> Iterator[RasterSource]:
    """Reads only the header. With `like`, values come on that grid, by the nearest cell if `classes`."""
    with isolated(path, _SUFFIXES, _COMPANIONS) as data, rasterio.Env(**_GDAL):
        head, prj = first_bytes(data), prj_text(data)
        driver = next((name for name, magic in _DRIVERS.items() if magic.match(head)), None)
        if driver is None:
            raise InputError(tr("The file is not a GeoTIFF, an ESRI ASCII grid, a PNG or a JPEG."))
        with _opened(data, driver) as dataset:
            try:
                source = RasterSource(dataset, _checked_grid(dataset, prj), like, classes)
            except UnicodeDecodeError as error:
                raise InputError(tr("The raster's band names or tags are not UTF-8 text.")) from error
            yield source


@contextmanager
def _opened(data: Path, driver: str) -> Iterator[Any]:
    """A photo with no georeference is turned upright as its EXIF tag says, as every viewer shows it."""
    with ExitStack() as stack:
        try:
            dataset = stack.enter_context(rasterio.open(data, driver=driver))
            is_photo = driver == "JPEG" and dataset.transform.is_identity
            if is_photo and dataset.get_tag_item("EXIF_Orientation") not in (None, "1"):
                _check_values(dataset.count, *dataset.shape)
                upright = stack.enter_context(MemoryFile())
                with Image.open(data, formats=["JPEG"]) as photo:
                    ImageOps.exif_transpose(photo).convert("RGB").save(upright, "PNG", compress_level=0)
                dataset = stack.enter_context(upright.open(driver="PNG"))
        except (RasterioError, ValueError, OSError) as error:
            raise InputError(_DAMAGED) from error
        yield dataset


def read_raster(path: Path, like: RasterGrid | None = None, *, classes: bool = False) -> Raster:
    with open_raster(path, like, classes=classes) as source:
        return source.read()


def _checked_grid(dataset: Any, prj: str | None) -> RasterGrid:
    # GDAL would open the file or URL that this tag names, as soon as it is asked for a mask.
    if dataset.tags(ns="OVERVIEWS"):
        raise InputError(tr("The raster refers to another file for its overviews. Save it without them."))
    check_cells(*dataset.shape)
    if not 0 < dataset.count <= MAX_BANDS:
        raise InputError(
            tr("The raster has {count:,} bands; the limit is {limit}.", count=dataset.count, limit=MAX_BANDS)
        )
    if "complex" in dataset.dtypes[0]:
        raise InputError(tr("The raster holds complex numbers. Save their amplitude instead."))
    # GDAL unpacks a whole block to give one cell of it.
    _check_values(dataset.count, *dataset.block_shapes[0])
    transform = dataset.transform
    if transform.is_degenerate or not all(abs(each) < 1e12 for each in transform):
        raise InputError(tr("The raster's georeference gives its cells no size or no place."))
    wkt = dataset.crs.to_wkt() if dataset.crs else prj
    return RasterGrid(dataset.shape, transform, crs_of(wkt) if wkt and not transform.is_identity else None)


def _check_values(*shape: int) -> None:
    if (count := math.prod(shape)) > MAX_VALUES_AT_ONCE:
        raise InputError(
            tr(
                "{count:,} values are more than the limit of {limit:,} to be read at once. Crop the raster, "
                "or make its cells larger.",
                count=count,
                limit=MAX_VALUES_AT_ONCE,
            )
        )
