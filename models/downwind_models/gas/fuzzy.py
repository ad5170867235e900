"""The fuzzy layer, and the fuzzy comprehensive evaluation that labels the paper's samples.

Arrays here have one column a reading.
"""

import numpy as np

from downwind_models.gas.channels import Floats

# Memberships and weights are multiples of 1 / GRID. Their products and sums are then exact in float64, so a
# matrix product gives the same bits in any order: in any batch, and on any processor.
GRID = 2.0**20
_ROUNDER = 2.0**52 / GRID


def on_grid(values: Floats) -> Floats:
    """Round float64 values of zero or more to the grid, in place."""
    # Beside this number float64 has no finer bits left, so adding it rounds.
    values += _ROUNDER
    values -= _ROUNDER
    return values


class FuzzyLayer:
    """Four triangular sets a gas. `safe` peaks at zero and the others at `peaks_ppm` (6, 3).

    The last set has a shoulder: above its peak a gas is wholly `severe`.
    """

    def __init__(self, peaks_ppm: Floats) -> None:
        self._top_ppm = peaks_ppm[:, 2:, None]
        peaks = peaks_ppm[:, :, None] / self._top_ppm
        self._feet = np.concatenate([np.zeros_like(self._top_ppm), peaks[:, :2]], axis=1)
        self._slopes = 1 / (peaks - self._feet)

    def cumulative(self, gases_ppm: Floats) -> Floats:
        """(6, 3, n): the membership in light or worse, moderate or worse, and severe. None ever falls."""
        rise = gases_ppm[:, None] / self._top_ppm - self._feet
        rise *= self._slopes
        return on_grid(rise.clip(0, 1, out=rise))

    def triangular(self, gases_ppm: Floats) -> Floats:
        """(6, 4, n): the relation R, each gas's membership in safe, light, moderate and severe."""
        at_least = self.cumulative(gases_ppm)
        return np.concatenate([1 - at_least[:, :1], at_least[:, :2] - at_least[:, 1:], at_least[:, 2:]], 1)


def comprehensive_evaluation(limits_ppm: Floats, gases_ppm: Floats) -> Floats:
    """(4, n): B = A·R, with a_i in proportion to concentration over the mean of that gas's limits."""
    # The tiny term gives equal weights to air with no gas at all.
    weights = gases_ppm / limits_ppm.mean(axis=1, keepdims=True) + 1e-300
    weights /= weights.sum(axis=0)
    evaluation: Floats = (weights[:, None] * FuzzyLayer(limits_ppm).triangular(gases_ppm)).sum(axis=0)
    return evaluation
