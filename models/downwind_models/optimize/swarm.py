"""Particle swarm optimisation with Clerc's constriction, on the whole swarm at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from downwind_models.errors import InputError
from downwind_models.messages import tr

Positions = NDArray[np.float64]
# Takes (particles, dimensions), and returns a finite number for each particle.
Cost = Callable[[Positions], NDArray[np.floating]]


@dataclass(frozen=True)
class SwarmSettings:
    """`c1` pulls a particle to its own best position, and `c2` to the swarm's."""

    particles: int = 20
    iterations: int = 200
    c1: float = 2.05
    c2: float = 2.05

    def __post_init__(self) -> None:
        if self.particles < 2 or self.iterations < 0:
            raise InputError(tr("The swarm needs two particles or more, and no negative iterations"))
        if not (min(self.c1, self.c2) >= 0 and 4 < self.c1 + self.c2 < math.inf):
            raise InputError(tr("The swarm's c1 and c2 must not be negative, and must sum to more than 4"))

    @property
    def constriction(self) -> float:
        """χ = 2 / (φ - 2 + √(φ² - 4φ)), with φ = c1 + c2."""
        phi = self.c1 + self.c2
        return 2 / (phi - 2 + math.sqrt(phi * (phi - 4)))


@dataclass(frozen=True)
class SwarmResult:
    """The best position, and the lowest cost at the start and after each iteration."""

    best: Positions
    costs: NDArray[np.float64]


class Swarm:
    """A swarm that is moved a step at a time, for hybrids that search on their own between steps.

    `start` places the first particles; the others start at random. `costs` are those of `positions`.
    """

    def __init__(
        self,
        cost: Cost,
        low: Positions,
        high: Positions,
        settings: SwarmSettings,
        rng: np.random.Generator,
        start: Positions | None = None,
    ) -> None:
        if low.ndim != 1 or low.shape != high.shape or not (np.isfinite(high - low) & (low <= high)).all():
            raise InputError(
                tr("The swarm needs a finite lower and upper bound for each dimension, in that order")
            )
        self._cost, self._low, self._high, self._settings, self._rng = cost, low, high, settings, rng
        self.positions, targets = rng.uniform(low, high, (2, settings.particles, len(low)))
        if start is not None:
            self.positions[: len(start)] = self._bounded(start)
        self._velocities = (targets - self.positions) / 2
        self.costs = self._scored(self.positions)
        self._own_best, self._own_lowest = self.positions.copy(), self.costs.copy()

    @property
    def best(self) -> Positions:
        return np.array(self._own_best[self._own_lowest.argmin()])

    @property
    def lowest(self) -> float:
        return float(self._own_lowest[self._own_lowest.argmin()])

    def step(self) -> None:
        """v' = χ (v + c1 r1 (own best - x) + c2 r2 (best - x)) and x' = x + v'."""
        settings, here = self._settings, self.positions
        r1, r2 = self._rng.random((2, *here.shape))
        pull = settings.c1 * r1 * (self._own_best - here) + settings.c2 * r2 * (self.best - here)
        self._velocities = settings.constriction * (self._velocities + pull)
        unbounded = here + self._velocities
        self.positions = self._bounded(unbounded)
        # A particle bounces off a bound. If it stopped there, the whole swarm could stick to that bound.
        np.multiply(self._velocities, -0.5, out=self._velocities, where=unbounded != self.positions)
        self.costs = self._scored(self.positions)
        better = self.costs < self._own_lowest
        np.copyto(self._own_best, self.positions, where=better[:, None])
        np.copyto(self._own_lowest, self.costs, where=better)

    def offer(self, candidates: Positions) -> None:
        """The best row of `candidates` replaces the worst particle, if it beats the swarm's best."""
        candidates = self._bounded(candidates)
        costs = self._scored(candidates)
        if costs.min() < self.lowest:
            worst = self._own_lowest.argmax()
            self.positions[worst] = self._own_best[worst] = candidates[costs.argmin()]
            self.costs[worst] = self._own_lowest[worst] = costs.min()

    def _bounded(self, positions: Positions) -> Positions:
        """`clip` takes several times as long on arrays this small."""
        return np.minimum(np.maximum(positions, self._low), self._high)

    def _scored(self, positions: Positions) -> NDArray[np.float64]:
        costs = np.array(self._cost(positions), np.float64)
        if costs.shape != positions.shape[:1] or not np.isfinite(costs).all():
            raise ValueError("The cost must be one finite number for each particle")
        return costs


def minimise(
    cost: Cost, low: Positions, high: Positions, settings: SwarmSettings, rng: np.random.Generator
) -> SwarmResult:
    """Minimise `cost` between the bounds `low` and `high`."""
    swarm = Swarm(cost, low, high, settings, rng)
    lowest = [swarm.lowest]
    for _ in range(settings.iterations):
        swarm.step()
        lowest.append(swarm.lowest)
    return SwarmResult(swarm.best, np.array(lowest))
