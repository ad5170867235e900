"""A sensor at the top of a range that nobody stated shows only as a high, flat run of readings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from downwind_models.gas.mixture_rule import REACHED, LimitSet
from downwind_models.gas.quality.channels import Floats, as_readings

PLATEAU_READINGS = 4
# A plume in open air varies by far more than this from one reading to the next.
PLATEAU_SPREAD = 0.003


def possibly_clipped(limits: LimitSet, ppm: Floats, series: NDArray[Any] | None = None) -> NDArray[np.bool_]:
    """(n, 6): the values that end a flat run of `PLATEAU_READINGS`, at or above the gas's first limit.

    Rows are in time order. `series` gives each row's device number, with each device's rows adjacent.
    """
    ppm = as_readings(ppm)
    flagged = np.zeros(ppm.shape, np.bool_)
    back = PLATEAU_READINGS - 1
    if len(ppm) <= back:
        return flagged
    low, high = ppm[back:].copy(), ppm[back:].copy()
    for start in range(back):
        np.minimum(low, ppm[start : start - back], out=low)
        np.maximum(high, ppm[start : start - back], out=high)
    flagged[back:] = (low >= high * (1 - PLATEAU_SPREAD)) & (low >= limits.ppm[:, 0] * REACHED)
    if series is not None:
        flagged[back:] &= (series[back:] == series[:-back])[:, None]
    return flagged
