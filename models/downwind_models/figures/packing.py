"""Figures into the JSON of report.json."""

import math
import zlib
from base64 import b64encode
from typing import Any

import numpy as np

from downwind_models.figures.scales import Amounts, Classes

# Of a 32-bit float's 23 bits, 13 give four digits. The others would not compress.
_DROPPED_BITS = 10


def plain(value: Any) -> Any:
    """The `default` of `json.dumps`. A raster's cells become little-endian floats, deflated, in base64."""
    if isinstance(value, Amounts | Classes):
        return value.legend()
    if not isinstance(value, np.ndarray):
        return vars(value)
    if value.ndim == 1:
        return [float(f"{each:.7g}") if math.isfinite(each) else None for each in value.tolist()]
    bits = np.where(np.isnan(value), np.nan, value).astype("<f4").view("<u4")
    rounded = (bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS
    return b64encode(zlib.compress(rounded.astype("<u4").tobytes(), 1)).decode()
