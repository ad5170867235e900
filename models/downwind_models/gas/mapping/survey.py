"""What a map is made from: readings as arrays, and what is known of the sensors that took them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from downwind_models.gas.quality.sensors import Sensors

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Survey:
    """n readings in any order, as they were sent. NaN stands for whatever a reading lacks.

    `ppm` and `status` are (n, 6), and the other arrays (n,). `height_m` is above ground. `sensors` goes by
    the numbers in `device`, and may leave devices out. The wind is one value for all, or one a reading.
    """

    time_ms: Floats
    device: NDArray[np.integer]
    lat: Floats
    lon: Floats
    height_m: Floats
    ppm: Floats
    status: NDArray[np.int8]
    wind_from_deg: ArrayLike = np.nan
    wind_speed_ms: ArrayLike = np.nan
    sensors: Mapping[int, Sensors] = field(default_factory=dict)
