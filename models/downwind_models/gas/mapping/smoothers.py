"""Plain ways to fill a gap. They have nothing to fit, so they hold up where a model has been misled."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg import solve
from scipy.spatial.distance import cdist

from downwind_models.gas.mapping.samples import Samples, level_of
from downwind_models.gas.mapping.survey import Floats, Mask

_CHUNK = 256
_LEVEL_WIDTH = 0.8
# Of the variance of the field.
_NUGGET = 0.03


class Smoother(ABC):
    """`error` is that of each scored sample, with its group held out."""

    def __init__(self, samples: Samples, width_m: float) -> None:
        self._samples, self._widths = samples, np.array([width_m, width_m, _LEVEL_WIDTH])
        self._place = self._places(samples.xyz)
        near, error = self._nearness(self._place), np.zeros(len(samples.value))
        for fold in samples.folds:
            found = self._from(near[fold][:, ~fold], self._fitted(near, ~fold))
            error[fold] = samples.value[fold] - found
        self.error = error[samples.scored]
        self._whole = self._fitted(near, np.ones(len(error), np.bool_))

    def mean(self, xyz: Floats) -> Floats:
        parts = np.array_split(self._places(xyz), len(xyz) // _CHUNK + 1)
        return np.concatenate([self._from(self._nearness(part), self._whole) for part in parts])

    def _places(self, xyz: Floats) -> Floats:
        return np.asarray(np.column_stack([xyz[:, :2], level_of(xyz[:, 2])]) / self._widths)

    @abstractmethod
    def _nearness(self, place: Floats) -> Floats:
        """(n, samples)."""

    @abstractmethod
    def _fitted(self, near: Floats, kept: Mask) -> Floats:
        """What `_from` needs to know of the samples that are kept."""

    @abstractmethod
    def _from(self, near: Floats, fitted: Floats) -> Floats: ...


class KernelMean(Smoother):
    """Where gas comes in puffs, kriging takes each for a place, and a distance-weighted mean does not.

    Weights are a sample's readings over (1 + (distance / width)²)⁴: bell-shaped, and never all zero.
    """

    def _nearness(self, place: Floats) -> Floats:
        weights = 1 / (1 + cdist(place, self._place, "sqeuclidean"))
        weights *= weights
        weights *= weights
        return np.asarray(weights)

    def _fitted(self, near: Floats, kept: Mask) -> Floats:
        count = self._samples.count[kept]
        return np.column_stack([self._samples.value[kept] * count, count])

    def _from(self, near: Floats, fitted: Floats) -> Floats:
        return np.asarray(np.divide(*(near @ fitted).T))


class RoughKriging(Smoother):
    """An exponential covariance has no scale of its own, so it suits a dense hover and a thin line alike."""

    def _nearness(self, place: Floats) -> Floats:
        return np.asarray(np.exp(-cdist(place, self._place)))

    def _fitted(self, near: Floats, kept: Mask) -> Floats:
        samples, mean = self._samples, self._samples.mean(kept)
        covariance = near[kept][:, kept] + np.diag(_NUGGET / np.sqrt(samples.count[kept]))
        return np.append(solve(covariance, samples.value[kept] - mean, assume_a="pos"), mean)

    def _from(self, near: Floats, fitted: Floats) -> Floats:
        return np.asarray(near @ fitted[:-1] + fitted[-1])
