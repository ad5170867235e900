"""The air over the site: each source sheds a puff a second into a wind that swings and gusts.

The plume is the sum of those puffs, so it meanders and comes in gusts, and its mean has no closed form.
"""

import math
from typing import NamedTuple

import numpy as np

from downwind_sim.gases import GASES
from downwind_sim.noise import Floats, stream, wander
from downwind_sim.scenario import Scenario, Source

_SWING_MEMORY_S = 40.0
_GUST_MEMORY_S = 15.0
_GUST_SHARE = 0.15
_EDDY_MEMORY_S = 6.0
_LAGRANGIAN_TIME_S = 100.0
_FIRST_RADIUS_M = 1.5
_VERTICAL_SHARE = 0.6
# Of the turbulent spread: a puff's own growth, and the scatter of puffs' centres (0.8² + 0.6² = 1).
_GROWTH_SHARE, _SCATTER_SHARE = 0.8, 0.6
_MAX_AGE_S = 1800
_PUFFS_A_CHUNK = 20_000


def wind_share(height_m: Floats) -> Floats:
    """The wind at a height over that at 10 m, by the power law of neutral air."""
    return (np.maximum(height_m, 1.0) / 10) ** 0.15


class _Puffs(NamedTuple):
    """Each array has a row for a time and a column for a puff."""

    east_m: Floats
    north_m: Floats
    height_m: Floats
    radius_m: Floats
    depth_m: Floats
    peak_s_m3: Floats

    def across(self, offset_m: Floats) -> Floats:
        return np.exp(-0.5 * (offset_m / self.radius_m) ** 2)

    def upward(self, height_m: Floats | float) -> Floats:
        """The peak times the vertical profile, with the gas that the ground turns back."""
        direct = np.exp(-0.5 * ((height_m - self.height_m) / self.depth_m) ** 2)
        reflected = np.exp(-0.5 * ((height_m + self.height_m) / self.depth_m) ** 2)
        return np.asarray(self.peak_s_m3 * (direct + reflected))


class Plume:
    """The air during one flight. Times are seconds since power-on; the leaks began long before."""

    def __init__(self, scenario: Scenario, flight: int = 0) -> None:
        air = self._air = scenario.air
        self._sources = scenario.sources
        self._background_ppm = np.array([air.background_ppm.get(gas.id, 0.0) for gas in GASES])
        self._duration_s = scenario.duration_s
        (west_m, east_m), (south_m, north_m) = scenario.bounds_m
        crossing_s = (math.hypot(east_m - west_m, north_m - south_m) + 50) / air.wind_speed_ms
        self._life_s = min(math.ceil(1.5 * crossing_s), _MAX_AGE_S)
        self._seconds = np.arange(-self._life_s, self._duration_s + 1.0)

        steps = len(self._seconds)
        rng = stream(scenario.seed, flight, "wind")
        self._from_deg = air.wind_from_deg + air.meander_deg * wander(rng, steps, _SWING_MEMORY_S)
        self._speed_ms = air.wind_speed_ms * _lognormal(wander(rng, steps, _GUST_MEMORY_S), _GUST_SHARE)
        bearing = np.radians(self._from_deg)
        self._run_m = np.cumsum(-self._speed_ms * np.array([np.sin(bearing), np.cos(bearing)]), axis=1)
        # For each source and puff: the eddy that carries it east, north and up, and its mass.
        self._draws = [
            np.array([wander(rng, steps, _EDDY_MEMORY_S) for _ in range(4)]) for _ in scenario.sources
        ]

    def wind(self, times_s: Floats, height_m: Floats) -> tuple[Floats, Floats]:
        """Speed in m/s, and the bearing that it blows from."""
        speed_ms = np.interp(times_s, self._seconds, self._speed_ms) * wind_share(height_m)
        return speed_ms, np.interp(times_s, self._seconds, self._from_deg)

    def along(self, times_s: Floats, points_m: Floats) -> Floats:
        """The ppm of each gas at each moment's point (east, north, height)."""
        ppm = np.tile(self._background_ppm, (len(times_s), 1))
        for number, source in enumerate(self._sources):
            for rows in self._chunks(len(times_s)):
                puffs = self._puffs(number, times_s[rows])
                east_m, north_m, height_m = points_m[rows].T[:, :, None]
                flat = puffs.across(np.hypot(east_m - puffs.east_m, north_m - puffs.north_m))
                ppm[rows] += np.outer((flat * puffs.upward(height_m)).sum(axis=1), _ppm_m3_s(source))
        return ppm

    def mean(self, east_m: Floats, north_m: Floats, heights_m: Floats) -> Floats:
        """The ppm averaged over the flight, on a grid indexed by height, north, east and gas."""
        times_s = np.arange(0.0, self._duration_s)
        ppm = np.tile(self._background_ppm, (len(heights_m), len(north_m), len(east_m), 1))
        for number, source in enumerate(self._sources):
            for rows in self._chunks(len(times_s)):
                puffs = _Puffs(*(part.ravel() for part in self._puffs(number, times_s[rows])))
                # A puff is a product of three profiles, so the sum over puffs is a matrix product.
                eastward = puffs.across(east_m[:, None] - puffs.east_m)
                northward = puffs.across(north_m[:, None] - puffs.north_m)
                for level, height_m in enumerate(heights_m):
                    total = (northward * puffs.upward(height_m)) @ eastward.T
                    ppm[level] += total[:, :, None] / len(times_s) * _ppm_m3_s(source)
        return ppm

    def _chunks(self, count: int) -> list[slice]:
        rows = _PUFFS_A_CHUNK // self._life_s
        return [slice(first, first + rows) for first in range(0, count, rows)]

    def _puffs(self, number: int, times_s: Floats) -> _Puffs:
        source = self._sources[number]
        born = times_s.astype(np.intp)[:, None] + self._life_s - np.arange(self._life_s)
        age_s = times_s[:, None] - self._seconds[born]
        eddy_east, eddy_north, eddy_up, mass = self._draws[number][:, born]

        # Taylor's dispersion: in step with age at first, and with its root once the eddies have forgotten.
        swirl_ms = self._air.turbulence * self._air.wind_speed_ms
        spread_m = swirl_ms * age_s / np.sqrt(1 + age_s / (2 * _LAGRANGIAN_TIME_S))
        radius_m = np.hypot(_FIRST_RADIUS_M, _GROWTH_SHARE * spread_m)
        depth_m = _VERTICAL_SHARE * radius_m
        scatter_m = _SCATTER_SHARE * spread_m
        height_m = source.height_m + _VERTICAL_SHARE * scatter_m * eddy_up

        # A puff that rises or deepens meets faster wind; half of that stands for its mean along the way.
        pace = wind_share(np.hypot(source.height_m + height_m, depth_m) / 2)
        run_east_m, run_north_m = (
            pace * (np.interp(times_s, self._seconds, run_m)[:, None] - run_m[born]) for run_m in self._run_m
        )
        return _Puffs(
            source.at_m[0] + run_east_m + scatter_m * eddy_east,
            source.at_m[1] + run_north_m + scatter_m * eddy_north,
            height_m,
            radius_m,
            depth_m,
            _lognormal(mass, source.puffing) / ((2 * np.pi) ** 1.5 * radius_m**2 * depth_m),
        )


def _lognormal(normal: Floats, sigma: float) -> Floats:
    """Positive factors whose mean is 1."""
    return np.exp(sigma * normal - sigma**2 / 2)


def _ppm_m3_s(source: Source) -> Floats:
    return np.array([1000 * source.rate_g_s.get(gas.id, 0.0) * gas.ppm_per_mg_m3 for gas in GASES])
