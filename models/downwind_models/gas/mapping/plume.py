"""Steady Gaussian plumes of one or more sources in one wind, reflected by the ground.

ppm = background + Σ flux / (2π σy σz) · exp(−y² / 2σy²) · [exp(−(z−h)² / 2σz²) + exp(−(z+h)² / 2σz²)]

Both spreads are powers of the distance downwind. The flux is the release over the wind speed, in ppm·m².
Parameters are one vector: the shared ones, then four for each source. Leading axes hold several vectors.
"""

import math

import numpy as np

from downwind_models.gas.mapping.survey import Floats

# WIDTH and DEPTH are ln σy and ln σz at `REFERENCE_M`, and BACKGROUND is in ppm.
HEADING, WIDTH, WIDENING, DEPTH, DEEPENING, BACKGROUND = range(SHARED := 6)
X, Y, LOG_HEIGHT, LOG_FLUX = range(EACH := 4)

REFERENCE_M = 100.0
# The spreads at the source: a jet or a wake mixes gas before the wind takes over.
_FIRST_WIDTH_M, _FIRST_DEPTH_M = 2.0, 1.0


def sources_of(parameters: Floats) -> Floats:
    """(..., sources, 4)."""
    return parameters[..., SHARED:].reshape(*parameters.shape[:-1], -1, EACH)


def wind_axes(xy: Floats, heading: float) -> tuple[Floats, Floats]:
    """How far points lie along the wind, and to its left."""
    cos, sin = math.cos(heading), math.sin(heading)
    return xy[:, 0] * cos + xy[:, 1] * sin, xy[:, 1] * cos - xy[:, 0] * sin


def head_start_m(parameters: Floats) -> float:
    """How far the wind would have to carry gas from a point to spread it as wide as at the source."""
    return float(REFERENCE_M * (_FIRST_WIDTH_M / np.exp(parameters[WIDTH])) ** (1 / parameters[WIDENING]))


def shares_ppm(parameters: Floats, xyz: Floats, nearer_m: float = 0) -> Floats:
    """(..., sources, n): what each source adds at each point, or at so much nearer to its plume's axis."""
    heading, width, widening, depth, deepening = (parameters[..., at, None, None] for at in range(BACKGROUND))
    x, y, log_height, log_flux = np.moveaxis(sources_of(parameters), -1, 0)[..., None]
    east, north, cos, sin = xyz[:, 0] - x, xyz[:, 1] - y, np.cos(heading), np.sin(heading)
    along, across = east * cos + north * sin, north * cos - east * sin
    if nearer_m:
        along, across = along - along.clip(-nearer_m, 0), across - across.clip(-nearer_m, nearer_m)
    far = np.log(np.maximum(along, 1e-3) / REFERENCE_M)
    wide2 = _FIRST_WIDTH_M**2 + _exp(2 * (width + widening * far))
    deep2 = _FIRST_DEPTH_M**2 + _exp(2 * (depth + deepening * far))
    height, z = _exp(log_height), xyz[:, 2]
    direct = _exp(
        log_flux - (across**2 + np.minimum(along, 0) ** 2) / (2 * wide2) - (z - height) ** 2 / (2 * deep2)
    )
    return np.asarray(direct * (1 + _exp(-2 * z * height / deep2)) / (2 * np.pi * np.sqrt(wide2 * deep2)))


def plume_ppm(parameters: Floats, xyz: Floats, nearer_m: float = 0) -> Floats:
    """(..., n), with the background."""
    return np.asarray(shares_ppm(parameters, xyz, nearer_m).sum(axis=-2) + parameters[..., BACKGROUND, None])


def _exp(power: Floats) -> Floats:
    """Never infinite, and never denormal, which is slow."""
    return np.asarray(np.exp(power.clip(-40, 40)))
