"""What carries a slick: wind, current, and the motion that its two outlines show."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from downwind_models.oil_spill.sea import Floats, Vectors

# The usual rule: oil moves with all of the current and 3 % of the wind at 10 m.
WINDAGE = 0.03

# Short beside a tide's 12.4 hours.
_STEP_S = 900
_MOST_STEPS = 50
_LEAST_LEGS, _MOST_LEGS, _LEG_S = 12, 240, 3600

Field = complex | Callable[[Vectors], Vectors]


@dataclass(frozen=True)
class Flow:
    """Where air or water goes, in m/s: linear between its rising times, and steady beyond them."""

    times_s: Floats
    fields: Sequence[Field]

    @classmethod
    def steady(cls, field: Field) -> Self:
        return cls(np.zeros(1), [field])

    def at(self, places_m: Vectors, time_s: float) -> Any:
        """One number if the flow is the same everywhere."""
        after = int(np.searchsorted(self.times_s, time_s))
        if after in (0, len(self.fields)):
            return self._field(min(after, len(self.fields) - 1), places_m)
        share = (time_s - self.times_s[after - 1]) / (self.times_s[after] - self.times_s[after - 1])
        return (1 - share) * self._field(after - 1, places_m) + share * self._field(after, places_m)

    def _field(self, index: int, places_m: Vectors) -> Any:
        field = self.fields[index]
        return field(places_m) if callable(field) else field


@dataclass(frozen=True)
class Drift:
    """The velocity is `error` × (current + windage × wind + `learnt_ms`) + `wander_ms`.

    `error` and `wander_ms` are what an ensemble's member gets wrong on purpose.
    `stretch_per_s` is how fast the slick lengthens along `learnt_ms` at time 0, as when its tail is held
    at a source. Each part keeps its speed, so the length is linear in time. From time 0 on, both die away
    by `fading_per_s`.
    """

    wind: Flow | None = None
    current: Flow | None = None
    learnt_ms: complex = 0j
    stretch_per_s: float = 0
    fading_per_s: float = 0
    error: complex = 1
    wander_ms: complex = 0j

    @property
    def flows(self) -> dict[str, Flow]:
        return {name: flow for name, flow in (("wind", self.wind), ("current", self.current)) if flow}

    def travel_m(self, places_m: Vectors, start_s: float, end_s: float) -> Any:
        """How far places move, forwards or backwards in time, by the midpoint rule. May be one number."""
        faded_s = self._faded_s(end_s) - self._faded_s(start_s)
        learnt_m = (self.error * self.learnt_ms + self.wander_ms) * faded_s
        if not self.flows:
            return learnt_m
        steps = min(math.ceil(abs(end_s - start_s) / _STEP_S), _MOST_STEPS)
        step_s, travel_m = (end_s - start_s) / steps, 0j
        for step in range(steps):
            time_s, here_m = start_s + step * step_s, places_m + travel_m
            midway_m = here_m + (self._forced_ms(here_m, time_s) * step_s + learnt_m / steps) / 2
            travel_m = travel_m + self._forced_ms(midway_m, time_s + step_s / 2) * step_s + learnt_m / steps
        return travel_m

    def stretch_m(self, offsets_m: Vectors, start_s: float, end_s: float) -> Any:
        """How far stretching moves places that lie at these offsets from the slick's centre."""
        if not self.stretch_per_s:
            return 0j
        along = self.learnt_ms / abs(self.learnt_ms)
        before, after = (1 + self.stretch_per_s * self._faded_s(time_s) for time_s in (start_s, end_s))
        return (offsets_m / along).real * (after / before - 1) * along

    def _faded_s(self, time_s: float) -> float:
        """∫ exp(−fading · t) dt: the time at full speed that goes as far."""
        if time_s <= 0 or not self.fading_per_s:
            return time_s
        return -math.expm1(-self.fading_per_s * time_s) / self.fading_per_s

    def _forced_ms(self, places_m: Vectors, time_s: float) -> Any:
        velocity_ms = 0j
        if self.wind:
            velocity_ms = velocity_ms + WINDAGE * self.wind.at(places_m, time_s)
        if self.current:
            velocity_ms = velocity_ms + self.current.at(places_m, time_s)
        return self.error * velocity_ms


def leg_ends_s(start_s: float, ends_s: Sequence[float], drift: Drift) -> Floats:
    """Drift and growth take turns. A leg is straight, so under wind or current it lasts an hour at most."""
    span_s = ends_s[-1] - start_s
    legs = min(max(math.ceil(span_s / _LEG_S) if drift.flows else 0, _LEAST_LEGS), _MOST_LEGS)
    even_s = np.linspace(start_s, ends_s[-1], legs + 1)[1:]
    apart = abs(even_s[:, None] - np.asarray(ends_s)).min(axis=1) > span_s / legs / 4
    return np.union1d(even_s[apart], ends_s)
