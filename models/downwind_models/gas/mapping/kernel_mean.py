"""A distance-weighted mean. Where gas comes in puffs, kriging takes each for a place, and this does not."""

import numpy as np
from scipy.spatial.distance import cdist

from downwind_models.gas.mapping.samples import Samples, level_of
from downwind_models.gas.mapping.survey import Floats

_CHUNK = 256
_LEVEL_WIDTH = 0.8


class KernelMean:
    """Weights are a sample's readings over (1 + (distance / width)²)⁴: bell-shaped, and never all zero."""

    def __init__(self, samples: Samples, width_m: float) -> None:
        self._widths = np.array([width_m, width_m, _LEVEL_WIDTH])
        self._place, value = self._places(samples.xyz), samples.value
        self._sums = np.column_stack([value * samples.count, samples.count])
        weights, error = self._weights(self._place), np.zeros(len(value))
        for fold in samples.folds:
            error[fold] = value[fold] - np.divide(*(weights[fold][:, ~fold] @ self._sums[~fold]).T)
        self.error = error[samples.scored]

    def mean(self, xyz: Floats) -> Floats:
        parts = np.array_split(self._places(xyz), len(xyz) // _CHUNK + 1)
        return np.asarray(np.divide(*np.vstack([self._weights(part) @ self._sums for part in parts]).T))

    def _places(self, xyz: Floats) -> Floats:
        return np.asarray(np.column_stack([xyz[:, :2], level_of(xyz[:, 2])]) / self._widths)

    def _weights(self, place: Floats) -> Floats:
        weights = 1 / (1 + cdist(place, self._place, "sqeuclidean"))
        weights *= weights
        weights *= weights
        return np.asarray(weights)
