"""Reads a scene by windows: first a few to sample pixels for fitting, and then all to classify them."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from downwind_models.errors import InputError
from downwind_models.files.raster import RasterSource
from downwind_models.landslide.bands import Bands
from downwind_models.landslide.classifier import Mask, Pixels
from downwind_models.landslide.features import HALO, Features
from downwind_models.landslide.fitting import THRESHOLD_PCT, Model
from downwind_models.landslide.terrain import STRIP_ROWS, Slopes
from downwind_models.messages import (
    tr,
)

Cells = NDArray[np.intp]

NO_DATA = 255
MAX_PIXELS = 150_000_000

_RANDOM_PIXELS = 4000
_RANDOM_SQUARES = 100
_SQUARE_SIDE = 100
# The features of a wider block fall out of the processor's cache, and a narrower one is more halo.
_BLOCK_COLUMNS = 768
_PREVIEW_SIDE = 700
# One thread reads about as fast as two classify.
_THREADS = 2
_INNER = np.s_[..., HALO:-HALO, HALO:-HALO]


@dataclass(frozen=True)
class Cutout:
    """A window's bands, zero where not valid, with a halo that is mirrored at the scene's border."""

    top: int
    left: int
    values: NDArray[Any]
    valid: Mask
    negative_share: float


@dataclass(frozen=True)
class Classified:
    """`filtered` counts the landslide pixels on flat ground. `preview` holds the bands, subsampled."""

    confidence_pct: NDArray[np.uint8]
    filtered: int
    preview: NDArray[Any]


@dataclass(frozen=True)
class Scene:
    source: RasterSource
    bands: Bands
    clouds: Mask | None
    slope_deg: Slopes | None

    def random_squares(self, rng: np.random.Generator) -> list[Cutout]:
        """Returns squares that hold data: all those of a small scene, and about a hundred of a large one."""
        corners = list(product(*(range(0, size, _SQUARE_SIDE) for size in self.source.grid.shape)))
        order, squares = rng.permutation(len(corners)), list[Cutout]()
        for first in range(0, len(corners), _RANDOM_SQUARES):
            # Read from the top down, since a PNG or JPEG can only be decoded from its start.
            for at in np.sort(order[first : first + _RANDOM_SQUARES]):
                top, left = corners[at]
                if (square := self._cutout(top, left, _SQUARE_SIDE, _SQUARE_SIDE)).valid[_INNER].any():
                    squares.append(square)
            if len(squares) >= _RANDOM_SQUARES / 2:
                break
        if not squares:
            raise InputError(tr("No pixel is usable: all are no data, transparent, black or under clouds."))
        if np.mean([square.negative_share for square in squares]) > 1 / 3:
            raise InputError(
                tr(
                    "Over a third of its values are negative. Give reflectances or the sensor's own numbers, "
                    "with no-data declared, and not standardised bands."
                )
            )
        return squares

    def random_pixels(self, squares: list[Cutout], features: Features, rng: np.random.Generator) -> Pixels:
        usable = [np.argwhere(square.valid[_INNER]) for square in squares]
        share = min(_RANDOM_PIXELS / sum(map(len, usable)), 1)
        drawn = (rng.choice(cells, math.ceil(share * len(cells)), replace=False) for cells in usable)
        return Pixels.concatenate(
            self._pixels(a, features, *b.T) for a, b in zip(squares, drawn, strict=True)
        )

    def pixels_at(self, row: Cells, column: Cells, features: Features) -> Pixels:
        """A pixel that is not usable has zero in all bands."""
        middle = np.zeros(1, np.intp)
        cutouts = (self._cutout(*cell, 1, 1) for cell in zip(row.tolist(), column.tolist(), strict=True))
        return Pixels.concatenate(self._pixels(cutout, features, middle, middle) for cutout in cutouts)

    def classify(self, features: Features, model: Model, progress: Callable[[float], None]) -> Classified:
        """GDAL needs all reads on one thread, so this one reads strips while others classify them."""
        rows, columns = self.source.grid.shape
        confidence = np.empty((rows, columns), np.uint8)
        filtered, preview, step = 0, [], math.ceil(max(rows, columns) / _PREVIEW_SIDE)
        waiting: deque[Future[int]] = deque()
        # BLAS's threads would busy-wait between its small products, and take the cores from this pool.
        with threadpool_limits(1), ThreadPoolExecutor(_THREADS) as pool:
            for top in range(0, rows, STRIP_ROWS):
                cutout, strip = self._cutout(top, 0, STRIP_ROWS, columns), confidence[top : top + STRIP_ROWS]
                waiting.append(pool.submit(self._classify_strip, cutout, features, model, strip))
                preview.append(cutout.values[_INNER][:, -top % step :: step, ::step].copy())
                if len(waiting) > _THREADS:
                    filtered += waiting.popleft().result()
                progress((top + len(strip)) / rows)
        filtered += sum(each.result() for each in waiting)
        return Classified(confidence, filtered, np.concatenate(preview, axis=1))

    def _classify_strip(
        self, cutout: Cutout, features: Features, model: Model, strip: NDArray[np.uint8]
    ) -> int:
        """Fills `strip` with confidence, and counts the pixels that the slope filter removes."""
        valid, filtered = cutout.valid[_INNER], 0
        for left in range(0, strip.shape[1], _BLOCK_COLUMNS):
            block = np.s_[..., left : left + _BLOCK_COLUMNS + 2 * HALO]
            layers = features(cutout.values[block].astype(np.float32), cutout.valid[block])
            margin = model.classifier.margin(layers.reshape(len(layers), -1))
            strip[:, left : left + _BLOCK_COLUMNS] = model.confidence_pct(margin).reshape(layers.shape[1:])[
                _INNER
            ]
        if self.slope_deg is not None:
            flat = model.flat(self.slope_deg[cutout.top : cutout.top + len(strip)])
            filtered = int(np.count_nonzero(flat & valid & (strip > THRESHOLD_PCT)))
            strip *= ~flat
        strip[~valid] = NO_DATA
        return filtered

    def _cutout(self, top: int, left: int, rows: int, columns: int) -> Cutout:
        source = self.source
        window = top - HALO, left - HALO, rows + 2 * HALO, columns + 2 * HALO
        raster = source.read(window, self.bands.positions if source.palette is None else [0])
        values = raster.values if source.palette is None else source.palette.T[:3, raster.values[0]]
        negative_share = 0.0
        if values.dtype.kind != "u" and values.min() < 0:
            negative_share = float(np.count_nonzero(values < 0) / np.count_nonzero(values))
            values = np.maximum(values, 0)
        # The black collar of a rotated scene is seldom declared as no data.
        valid = raster.valid & (values.max(axis=0) > 0)
        if self.clouds is not None:
            valid &= ~self.clouds[max(top - HALO, 0) :, max(left - HALO, 0) :][: len(valid), : valid.shape[1]]
        if not valid.all():
            values = values * valid
        padding = [
            (max(HALO - first, 0), max(min(first + count, size) + HALO - size, 0))
            for first, count, size in zip((top, left), (rows, columns), source.grid.shape, strict=True)
        ]
        values, valid = np.pad(values, [(0, 0), *padding], "symmetric"), np.pad(valid, padding, "symmetric")
        return Cutout(top, left, values, valid, negative_share)

    def _pixels(self, cutout: Cutout, features: Features, row: Cells, column: Cells) -> Pixels:
        layers = features(cutout.values.astype(np.float32), cutout.valid)
        slope_deg = np.full(len(row), np.nan)
        if self.slope_deg is not None:
            slope_deg[:] = self.slope_deg[cutout.top + row, cutout.left + column]
        bands, known = (each[_INNER][:, row, column].T.astype(float) for each in (cutout.values, layers))
        return Pixels(bands, known, slope_deg)
