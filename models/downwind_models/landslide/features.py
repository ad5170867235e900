"""What is known of a pixel. Bands of (bands, rows, columns) give features of (features, rows, columns)."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

Layers = NDArray[np.float32]

# The Gaussians' σ and radius, in pixels.
FINE, COARSE = (1, 3), (3, 8)
# How far a pixel's features look: texture is a coarse mean of the departure from a fine one.
HALO = FINE[1] + COARSE[1]

_TINY = np.float32(1e-20)


class Features(Protocol):
    """Takes bands that are not negative, and zero where they are not `valid`."""

    @property
    def names(self) -> list[str]: ...

    def __call__(self, bands: Layers, valid: NDArray[np.bool_]) -> Layers: ...


def contrast(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """The normalised difference, which light and shade leave unchanged."""
    return np.asarray((a - b) / (a + b + _TINY))


@dataclass(frozen=True)
class PaperFeatures:
    """The bands, and those of eight vegetation and soil indices that they allow.

    `reflectance` turns the bands' numbers into reflectances, which SAVI and MSAVI need.
    """

    colours: tuple[str, ...]
    reflectance: float

    @property
    def names(self) -> list[str]:
        return list(self._layers(np.ones((len(self.colours), 1, 1), np.float32)))

    def __call__(self, bands: Layers, valid: NDArray[np.bool_]) -> Layers:
        return np.stack(list(self._layers(bands).values()))

    def _layers(self, bands: Layers) -> dict[str, Layers]:
        layers = dict(zip(self.colours, bands * np.float32(self.reflectance), strict=True))
        red, green = layers["red"], layers["green"]
        layers["brightness"] = np.sqrt((red * red + green * green) / 2)
        layers["NGRDI"] = contrast(green, red)
        if (blue := layers.get("blue")) is not None:
            layers["GLI"] = contrast(2 * green, red + blue)
            layers["soil colour"] = contrast(red, blue)
        if (nir := layers.get("nir")) is not None:
            layers["NDVI"] = contrast(nir, red)
            layers["GNDVI"] = contrast(nir, green)
            layers["SAVI"] = 1.5 * (nir - red) / (nir + red + 0.5)
            layers["MSAVI"] = nir + 0.5 - np.sqrt((nir - 0.5) ** 2 + 2 * red)
        return layers


@dataclass(frozen=True)
class NeighbourhoodFeatures:
    """Brightness and the contrast of each pair of bands, smoothed at two scales, and texture.

    The contrasts include NDVI and its kin, whatever the order of the bands.
    """

    bands: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        layers = ["brightness", *(f"{a} against {b}" for a, b in combinations(self.bands, 2))]
        return [*(f"{layer}, {scale}" for layer in layers for scale in ("fine", "coarse")), "texture"]

    @property
    def usual_relevance(self) -> NDArray[np.float64]:
        """With no samples to tell, wide features weigh little: they would draw a rim around each scar."""
        return np.array([1 if name.endswith("fine") else 0.1 for name in self.names], float)

    def __call__(self, bands: Layers, valid: NDArray[np.bool_]) -> Layers:
        # Beside gaps, a mean is that of the valid neighbours: the smoothed layer over the smoothed mask.
        mask = None if valid.all() else valid.astype(np.float32)
        cover = {} if mask is None else {each: _smoothed(mask, each) + _TINY for each in (FINE, COARSE)}

        def mean(layer: Layers, scale: tuple[int, int], out: Layers) -> None:
            _smoothed(layer, scale, out)
            if cover:
                out /= cover[scale]

        brightness = bands.sum(axis=0)
        layers = [brightness, *(contrast(a, b) for a, b in combinations(bands, 2))]
        features = np.empty((2 * len(layers) + 1, *valid.shape), np.float32)
        for at, layer in enumerate(layers):
            mean(layer, FINE, features[2 * at])
            mean(layer, COARSE, features[2 * at + 1])
        mean(np.abs(contrast(brightness, features[0])) * valid, COARSE, features[-1])
        return features


def _smoothed(layer: Layers, scale: tuple[int, int], out: Layers | None = None) -> NDArray[Any]:
    sigma, radius = scale
    return cv2.GaussianBlur(layer, (2 * radius + 1, 2 * radius + 1), sigma, out)
