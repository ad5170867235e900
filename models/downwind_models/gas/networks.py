"""The two fuzzy networks: the paper's six weights, and the monotone default.

They are trained in torch, by `objectives`, and grade in NumPy, since torch takes over a second to import.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from downwind_models.errors import InputError
from downwind_models.gas.channels import Floats
from downwind_models.gas.fuzzy import FuzzyLayer, on_grid
from downwind_models.gas.mixture_rule import LimitSet, level_of, memberships_of

# With weights up to this, no sum outgrows the 53 bits that keep it exact (see `fuzzy.GRID`).
MAX_WEIGHT = 64.0
# BLAS hands a larger product to its threads, and waiting for one on a busy machine is slow.
_ROWS_A_PRODUCT = 512


class Network(ABC):
    preset: ClassVar[str]
    shape: ClassVar[tuple[int, ...]]
    # First weights, random or evolved, lie between zero and this.
    first_weight_max: ClassVar[float]
    peak_factors: ClassVar[tuple[float, float, float]]

    def __init__(self, limits: LimitSet, weights: Floats) -> None:
        if weights.shape != self.shape or not ((weights >= 0) & (weights <= MAX_WEIGHT)).all():
            raise InputError(f"The {self.preset} network needs {self.shape} weights from 0 to {MAX_WEIGHT:g}")
        self.limits = limits
        self.weights = on_grid(weights.astype(np.float64))
        self.fuzzy = FuzzyLayer(limits.ppm * self.peak_factors)

    @abstractmethod
    def features(self, gases_ppm: Floats) -> Floats:
        """What the fuzzy layer passes on, with readings along the last axis."""

    @abstractmethod
    def predict(self, gases_ppm: Floats) -> tuple[NDArray[np.int8], Floats]:
        """The level (n,) and the memberships (4, n), from the (6, n) array of `by_gas`."""


class PaperNetwork(Network):
    """Output j is the sum of w_i r_ij over the gases, and the largest output wins."""

    preset = "paper"
    shape = (6,)
    first_weight_max = 1.0
    peak_factors = (1, 1, 1)

    def __init__(self, limits: LimitSet, weights: Floats) -> None:
        super().__init__(limits, weights)
        if not self.weights.any():
            raise InputError("The paper network needs some weight above zero")

    def features(self, gases_ppm: Floats) -> Floats:
        return self.fuzzy.triangular(gases_ppm)

    def predict(self, gases_ppm: Floats) -> tuple[NDArray[np.int8], Floats]:
        outputs = np.einsum("i,ijn->jn", self.weights, self.features(gases_ppm))
        return outputs.argmax(axis=0).astype(np.int8), outputs / outputs.sum(axis=0)


class MonotoneNetwork(Network):
    """For each hazard, the largest of 16 weighted sums of the cumulative memberships is its load.

    A load of 1 reaches the hazard. No weight is negative and there is no bias, so air with no gas is safe and
    more of a gas never lowers a load. A hazard's weights are its own plus those of the worse hazards, so the
    three loads are always in order.
    """

    preset = "default"
    shape = (3, 16, 18)
    first_weight_max = 0.25
    # With its peak at the limit itself, `severe` could not tell a gas at the limit from one far above it.
    peak_factors = (1, 1, 2)

    def __init__(self, limits: LimitSet, weights: Floats) -> None:
        super().__init__(limits, weights)
        self._hidden = np.ascontiguousarray(self.weights[::-1].cumsum(axis=0)[::-1])

    def features(self, gases_ppm: Floats) -> Floats:
        return self.fuzzy.cumulative(gases_ppm).reshape(self.shape[-1], -1)

    def predict(self, gases_ppm: Floats) -> tuple[NDArray[np.int8], Floats]:
        features = self.features(gases_ppm)
        loads = np.empty((len(self._hidden), features.shape[1]))
        for start in range(0, features.shape[1], _ROWS_A_PRODUCT):
            rows = slice(start, start + _ROWS_A_PRODUCT)
            (self._hidden @ features[:, rows]).max(axis=1, out=loads[:, rows])
        return level_of(loads), memberships_of(loads)


NETWORKS: dict[str, type[Network]] = {kind.preset: kind for kind in (MonotoneNetwork, PaperNetwork)}


def network_of(preset: str) -> type[Network]:
    if preset not in NETWORKS:
        raise InputError(f"There is no preset {preset!r}; choose one of {', '.join(NETWORKS)}")
    return NETWORKS[preset]
