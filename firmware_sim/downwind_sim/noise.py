"""Seeded randomness that has a memory, as wind, drift and GPS error do."""

import math
import zlib

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def stream(seed: int, flight: int, part: str) -> np.random.Generator:
    """A generator for one part of one flight, so that changing a part leaves the others' draws alone."""
    return np.random.default_rng([seed, flight, zlib.crc32(part.encode())])


def wander(rng: np.random.Generator, steps: int, memory_steps: float) -> Floats:
    """A Gauss-Markov series of unit variance whose correlation falls to 1/e in `memory_steps`."""
    kept = math.exp(-1 / memory_steps)
    fresh = math.sqrt(1 - kept**2)
    series = rng.standard_normal(steps)
    for step in range(1, steps):
        series[step] = kept * series[step - 1] + fresh * series[step]
    return series


def spells(rng: np.random.Generator, times_s: Floats, per_hour: float, length_s: float) -> NDArray[np.bool_]:
    """Which times fall in spells that begin at random and last from half to 1.5 times `length_s`."""
    inside = np.zeros(len(times_s), dtype=bool)
    for begin_s in rng.uniform(0, times_s[-1], rng.poisson(per_hour * times_s[-1] / 3600)):
        inside |= (times_s >= begin_s) & (times_s < begin_s + length_s * rng.uniform(0.5, 1.5))
    return inside
