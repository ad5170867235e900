"""Undoing a sensor's first-order lag. Arrays are one channel of one device, in time order.

`step_s` is the time since the reading before, and NaN where a reading does not follow on from it.
"""

import math

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d

from downwind_models.gas.mapping.survey import Floats

USUAL_T90_S = 30.0
_LONGEST_T90_S = 90.0
# Along a track, gas changes by about this share of its own level in one second.
_CHANGE = 0.4
_ROUNDS = 4
_SLOPE_OVER_S = 4.0


def noise_of(ppm: Floats, step_s: Floats) -> float:
    """One standard deviation, from second differences in the cleaner half of the track; else 0."""
    bend = np.abs(np.diff(ppm, 2))
    level = (ppm[2:] + ppm[1:-1] + ppm[:-2])[joined := np.isfinite(step_s[2:] + step_s[1:-1])]
    if len(level) < 10:
        return 0.0
    # 80 % of normal errors lie within 1.28 σ, and a second difference has the variance 6 σ².
    return float(np.quantile(bend[joined][level <= np.median(level)], 0.8) / 1.28 / math.sqrt(6))


def t90_of(ppm: Floats, step_s: Floats, noise_ppm: float) -> tuple[float, bool]:
    """The longest T90 that the track allows, or NaN if it meets too little gas; and whether it shows lag.

    On leaving a plume a sensor falls no faster than exp(−t/τ), while it rises as fast as the gas does.
    So the steepest falls give τ, and a track that falls as steeply as it rises shows no lag.
    """
    if not np.isfinite(step_s).any():
        return math.nan, False
    usual_step_s = float(np.nanmedian(step_s))
    span = max(round(_SLOPE_OVER_S / usual_step_s), 1)
    clock_s, breaks = np.nancumsum(step_s), np.cumsum(np.isnan(step_s))
    base_ppm = np.median(ppm[ppm <= np.quantile(ppm, 0.05) + 3 * noise_ppm])
    excess = np.maximum(ppm - base_ppm, noise_ppm)
    before, after = excess[:-span], excess[span:]
    clear = (breaks[span:] == breaks[:-span]) & (
        np.maximum(before, after) > max(15 * noise_ppm, min(40 * noise_ppm, excess.max() / 3))
    )
    slope = np.log(after / before)[clear] / (clock_s[span:] - clock_s[:-span])[clear]
    if min((slope < 0).sum(), (slope > 0).sum()) < 1:
        return math.nan, False
    fall_s, rise_s = 1 / np.quantile(-slope[slope < 0], 0.9), 1 / np.quantile(slope[slope > 0], 0.9)
    if fall_s < 2 * usual_step_s:
        return 0.0, False
    lagging = bool(fall_s >= 1.7 * rise_s)
    # Noise makes some falls look steeper than they were, so take the middle of the steepest.
    fall_s = -1 / np.median(slope[slope < -0.85 / fall_s])
    return min(float(math.log(10) * fall_s), _LONGEST_T90_S), lagging


def unlagged(ppm: Floats, step_s: Floats, t90_s: float, noise_ppm: float) -> Floats:
    """The air that the sensor was in.

    A noiseless sensor s gives air[i] = (s[i] − k·s[i−1]) / (1 − k), with k = 0.1^(step / T90). That would
    multiply noise some twentyfold, so s is fitted to the readings under a penalty on changes of the air,
    relative to its level: clean air is smoothed and peaks stay sharp. Each round is one banded solve.
    """
    joined = np.isfinite(step_s)
    if not t90_s or len(ppm) < 3 or not joined.any():
        return ppm
    kept = np.where(joined, 0.1 ** (step_s / t90_s), 0)
    now, last = 1 / (1 - kept), -kept / (1 - kept)
    # air[i] − air[i−1], as factors of s[i−2], s[i−1] and s[i].
    factors = -last[1:-1], last[2:] - now[1:-1], now[2:]
    firmness = np.nan_to_num(joined[1:-1] / step_s[2:]) * (noise_ppm / _CHANGE) ** 2
    base_ppm, air, count = np.quantile(ppm, 0.1), ppm, len(ppm)
    for _ in range(_ROUNDS):
        level = maximum_filter1d(np.abs(air - base_ppm), 3)[1:-1] + noise_ppm
        weight = firmness / level**2
        bands = np.zeros((3, count))
        bands[0] = 1
        for first in range(3):
            for second in range(first, 3):
                bands[second - first, first : count - 2 + first] += weight * factors[first] * factors[second]
        shown = solveh_banded(bands, ppm, lower=True, check_finite=False)
        air = now * shown + last * np.roll(shown, 1)
    # So far each value is the mean of the step before its reading.
    goes_on = np.append(joined[1:], False)
    ahead = np.where(goes_on, np.roll(air, -1), air)
    centred = (np.where(joined, air, ahead) + ahead) / 2
    # Too long a T90 overshoots into air that is cleaner than clean.
    return np.asarray(np.maximum(centred, np.minimum(ppm, base_ppm - noise_ppm)))
