"""The drift that two outlines show, and how far to believe it."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from downwind_models.oil_spill.automaton import Slick
from downwind_models.oil_spill.drift import Drift, leg_ends_s
from downwind_models.oil_spill.sea import Box, Mask, Sea, beside
from downwind_models.scores import Confusion

# For how long weather and eddies are taken to last.
_MEMORY_S = 86_400
# In that time eddies shift a slick by this share of its radius, however well a drift told its past.
_EDDY_SHIFT = 0.25


@dataclass(frozen=True)
class Motion:
    """`forced` is the given wind and current, if any, and `learnt` adds what they leave unexplained.

    `evidence`, from 0 to 1, is how far the outlines speak for `learnt`. The earlier outline, moved by the
    likelier of the two and grown evenly, has an F1 of `likeness` with the later one. `miss_ms` is how fast
    a forecast's edge may stray: as fast as that one's did, and by eddies yet to come.
    """

    forced: Drift = field(default_factory=Drift)
    learnt: Drift = field(default_factory=Drift)
    evidence: float = 0
    likeness: float = 1
    miss_ms: float = 0

    @property
    def likelier(self) -> Drift:
        return self.learnt if self.evidence >= 0.5 else self.forced


def carried(sea: Sea, earlier: Mask, drift: Drift, interval_s: float) -> Mask:
    """Where drift alone takes the earlier outline by the time of the later one."""
    slick = Slick(sea, earlier, np.zeros(sea.shape, np.float32), 0)
    for start_s, end_s in pairwise([-interval_s, *leg_ends_s(-interval_s, [0], drift)]):
        if slick.cells:
            slick.move(drift, start_s, end_s)
    return slick.oil if slick.cells else slick.stranded


def learn_motion(sea: Sea, earlier: Mask, later: Mask, interval_s: float, forced: Drift) -> Motion:
    def told_by(drift: Drift) -> Mask:
        moved = carried(sea, earlier, drift, interval_s)
        return sea.evenly(moved if moved.any() else earlier, int(np.count_nonzero(later)))

    # Measured from the evenly grown slick, since growth against a coast moves the centre with no drift.
    plain = told_by(forced)
    learnt = _towards(sea, plain, later, interval_s, forced)
    drifted = plain if learnt is forced else told_by(learnt)
    without, with_it = (Confusion.of(later, each).f1() for each in (plain, drifted))

    # Any change of shape moves the centre, and such a move seldom goes on. So drift is believed where it
    # explains most of the change, or where the slick has plainly left its place. The longer the interval,
    # the likelier that the weather has turned, and the more it must explain.
    explained = (with_it - without) / max(1 - without, 1e-9) + 0.4 * math.expm1(-2 * interval_s / _MEMORY_S)
    evidence = float(max(np.interp(explained, [0.25, 0.75], [0, 1]), np.interp(without, [0.15, 0.4], [1, 0])))
    told, likeness = (drifted, with_it) if evidence >= 0.5 else (plain, without)

    edge_m = sea.edge_m(told, max(Box.of(told | later).shape))
    # The cells just outside an edge lie a cell from it, which is no miss.
    miss_m = np.maximum(abs(edge_m[beside(later) & ~later]) - sea.lattice.cell_m, 0)
    # As far as a steady drift fails to tell the later outline, it was weather and eddies, and those pass.
    forced, learnt = (replace(each, fading_per_s=(1 - with_it) / _MEMORY_S) for each in (forced, learnt))
    radius_m = math.sqrt(np.count_nonzero(later) * sea.lattice.cell_m2 / math.pi)
    miss_ms = math.hypot(float(miss_m.mean()) / interval_s, _EDDY_SHIFT * radius_m / _MEMORY_S)
    return Motion(forced, learnt, evidence, likeness, miss_ms)


def _towards(sea: Sea, before: Mask, after: Mask, interval_s: float, forced: Drift) -> Drift:
    """Adds the shift and the stretch that give one slick the other's centre and its length along that way."""
    shift_m = sea.centre_m(after) - sea.centre_m(before)
    if abs(shift_m) < sea.lattice.cell_m / 2:
        return forced
    along = shift_m / abs(shift_m)
    before_m, after_m = (
        float((sea.places_m(np.flatnonzero(each)) / along).real.std()) for each in (before, after)
    )
    # An even strip ends √3 deviations from its centre, and its tail may stand still but not go backwards.
    gain_m = min(after_m - before_m, abs(shift_m) / math.sqrt(3), 0.8 * after_m)
    stretch_per_s = gain_m / after_m / interval_s if gain_m > sea.lattice.cell_m else 0
    return replace(forced, learnt_ms=shift_m / interval_s, stretch_per_s=stretch_per_s)
