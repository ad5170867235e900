"""Computes each pixel's features, as (features, rows, columns), from bands of (bands, rows, columns)."""

from dataclasses import dataclass
from itertools import chain, combinations, starmap
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from downwind_models.messages import Message, as_message, tr

Layers = NDArray[np.float32]

# These are the σ and the radius of the two Gaussian filters, in pixels.
FINE, COARSE = (1, 3), (3, 8)
# A pixel's features depend on pixels up to this far away, since texture applies both filters in turn.
HALO = FINE[1] + COARSE[1]

_TINY = np.float32(1e-20)


class Features(Protocol):
    """The bands must not be negative, and must be zero where they are not `valid`."""

    @property
    def names(self) -> list[Message]: ...

    def __call__(self, bands: Layers, valid: NDArray[np.bool_]) -> Layers: ...


def contrast(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Returns the normalised difference, which does not depend on the illumination."""
    return np.asarray((a - b) / (a + b + _TINY))


@dataclass(frozen=True)
class PaperFeatures:
    """The bands, and as many of eight vegetation and soil indices as can be computed from them.

    `reflectance` is the factor that converts the bands' values to reflectances, which SAVI and MSAVI need.
    """

    colours: tuple[str, ...]
    reflectance: float

    @property
    def names(self) -> list[Message]:
        return list(map(as_message, self._layers(np.ones((len(self.colours), 1, 1), np.float32))))

    def __call__(self, bands: Layers, valid: NDArray[np.bool_]) -> Layers:
        return np.stack(list(self._layers(bands).values()))

    def _layers(self, bands: Layers) -> dict[str, Layers]:
        layers = dict(zip(self.colours, bands * np.float32(self.reflectance), strict=True))
        red, green = layers["red"], layers["green"]
        layers[tr("brightness")] = np.sqrt((red * red + green * green) / 2)
        layers["NGRDI"] = contrast(green, red)
        if (blue := layers.get("blue")) is not None:
            layers["GLI"] = contrast(2 * green, red + blue)
            layers[tr("soil colour")] = contrast(red, blue)
        if (nir := layers.get("nir")) is not None:
            layers["NDVI"] = contrast(nir, red)
            layers["GNDVI"] = contrast(nir, green)
            layers["SAVI"] = 1.5 * (nir - red) / (nir + red + 0.5)
            layers["MSAVI"] = nir + 0.5 - np.sqrt((nir - 0.5) ** 2 + 2 * red)
        return layers


@dataclass(frozen=True)
class NeighbourhoodFeatures:
    """Brightness and the contrast of each pair of bands, smoothed at two scales, and texture.

    The contrasts include NDVI and similar indices, whatever the order of the bands.
    """

    bands: tuple[str, ...]

    @property
    def names(self) -> list[Message]:
        layers = [
            tr("brightness"),
            *(tr("{one} against {other}", one=a, other=b) for a, b in combinations(self.bands, 2)),
        ]
        pairs = ((tr("{layer}, fine", layer=each), tr("{layer}, coarse", layer=each)) for each in layers)
        return [*chain.from_iterable(pairs), tr("texture")]

    @property
    def default_relevance(self) -> NDArray[np.float64]:
        """The weights without samples. Coarse features weigh little, since they would widen each scar."""
        return np.append(np.tile([1, 0.1], len(self.names) // 2), 0.1)

    def __call__(self, bands: Layers, valid: NDArray[np.bool_]) -> Layers:
        # Next to gaps, only valid neighbours count: the smoothed layer is divided by the smoothed mask.
        mask = None if valid.all() else valid.astype(np.float32)
        cover = {} if mask is None else {each: _smoothed(mask, each) + _TINY for each in (FINE, COARSE)}

        def mean(layer: Layers, scale: tuple[int, int], out: Layers) -> None:
            _smoothed(layer, scale, out)
            if cover:
                out /= cover[scale]

        brightness = bands.sum(axis=0)
        pairs = list(combinations(bands, 2))
        # Each layer is smoothed as soon as it is made, while it is still in the processor's cache.
        layers = chain([brightness], starmap(contrast, pairs))
        features = np.empty((2 * len(pairs) + 3, *valid.shape), np.float32)
        for at, layer in enumerate(layers):
            mean(layer, FINE, features[2 * at])
            mean(layer, COARSE, features[2 * at + 1])
        mean(np.abs(contrast(brightness, features[0])) * valid, COARSE, features[-1])
        return features


def _smoothed(layer: Layers, scale: tuple[int, int], out: Layers | None = None) -> NDArray[Any]:
    sigma, radius = scale
    # SciPy's filter is about six times slower, and would more than double the time to classify a scene.
    return cv2.GaussianBlur(layer, (2 * radius + 1, 2 * radius + 1), sigma, out)
