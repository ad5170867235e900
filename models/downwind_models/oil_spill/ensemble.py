"""Many runs of a fitted automaton, and the forecast that they agree on."""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import ndtri

from downwind_models.oil_spill.automaton import Slick
from downwind_models.oil_spill.drift import Drift, leg_ends_s
from downwind_models.oil_spill.model import SpillModel
from downwind_models.oil_spill.motion import Motion
from downwind_models.oil_spill.sea import Box, Floats, Lattice, Mask, Sea, highest, margin_for
from downwind_models.oil_spill.spreading import AreaLaw

_PAIRS, _PAPER_MEMBERS = 12, 9
_SPEED_SPREAD, _AREA_SPREAD = 0.1, 0.3
_MOST_BLUR = 10
_FRAMES, _FRAME_CELLS = 12, 500
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@dataclass(frozen=True)
class Member:
    """Its slick has `pace` times the law's growth, or shrinks at that many times its rate."""

    drift: Drift
    pace: float = 1

    def cells(self, law: AreaLaw, time_s: float) -> float:
        ratio = law.at(time_s) / law.area
        return law.area * (1 + (ratio - 1) * self.pace if ratio > 1 else math.pow(ratio, self.pace))


@dataclass(frozen=True)
class Forecast:
    """`oil` and `votes` are (times, rows, columns). Votes and `reached` count members.

    `arrival_s` is the earliest of any member, or infinite. `frames` are thinned probabilities by time.
    """

    members: int
    oil: Mask
    votes: NDArray[np.uint8]
    stranded_share: Floats
    arrival_s: NDArray[np.float32]
    reached: NDArray[np.uint8]
    stranded: NDArray[np.uint8]
    frames: dict[float, Floats]


def learnt_pairs(motion: Motion) -> int:
    """How many pairs of members follow the learnt drift. Neither kind of member ever dies out."""
    # A current that the user gave outvotes what is learnt.
    share = min(motion.evidence, 1 / 3) if motion.forced.current else motion.evidence
    return min(max(round(share * _PAIRS), 1), _PAIRS - 1)


def members_of(model: SpillModel, *, area_known: bool = False) -> list[Member]:
    """The best guess, then pairs with opposite errors, so that the ensemble's mean has none."""
    if model.growth.paper:
        return [Member(Drift())] * _PAPER_MEMBERS
    motion, drifting = model.motion, learnt_pairs(model.motion)
    members = [Member(motion.forced if motion.forced.current else motion.likelier)]
    for drift, pairs in ((motion.learnt, drifting), (motion.forced, _PAIRS - drifting)):
        for pair in range(pairs):
            # Even quantiles of a round normal error, on a sunflower spiral.
            quantile = (pair + 0.5) / pairs
            error = cmath.rect(math.sqrt(-2 * math.log(1 - quantile)), _GOLDEN_ANGLE * pair)
            pace = 0 if area_known else _AREA_SPREAD * ndtri(1 - quantile / 2)
            # A slick that is told badly may have lengthened by chance.
            stretch_per_s = drift.stretch_per_s * (1 - (1 - motion.likeness) * (pair % 3 + 1) / 3)
            for sign in (1, -1):
                # The wander is at right angles to the error, so that the two cannot cancel.
                across = 1j * cmath.rect(1, cmath.phase(drift.learnt_ms))
                wrong = replace(
                    drift,
                    stretch_per_s=stretch_per_s,
                    error=1 + sign * _SPEED_SPREAD * error,
                    wander_ms=sign * motion.miss_ms * error * across,
                )
                members.append(Member(wrong, 1 + sign * pace))
    return members


def reach(lattice: Lattice, box: Box, drifts: Sequence[Drift], start_s: float, end_s: float) -> Box:
    """The cells over which drift may carry a slick that lies in `box`."""
    first_m, whole = lattice.places_m(*box.lattice(3)), box
    for drift in drifts:
        places_m, time_s = first_m, start_s
        for next_s in leg_ends_s(start_s, [end_s], drift):
            places_m = places_m + drift.stretch_m(places_m - places_m[1, 1], time_s, next_s)
            places_m, time_s = places_m + drift.travel_m(places_m, time_s, next_s), next_s
            whole = whole.joined(Box.around(*lattice.cells(places_m)))
    return whole


def forecast(
    model: SpillModel,
    sea: Sea,
    later: Mask,
    law: AreaLaw,
    times_s: Sequence[float],
    rng: Generator,
    progress: Callable[[float], None] = lambda share: None,
) -> Forecast:
    """`law` is in cells, and `times_s` rise. A law that ends on a given area holds whatever strands."""
    area_known = law.other_s > 0
    members = members_of(model, area_known=area_known)
    ends_s = leg_ends_s(0, times_s, members[0].drift).tolist()
    margin = margin_for(law.area, max(member.cells(law, end_s) for member in members for end_s in ends_s))
    edge_m = sea.edge_m(later, margin)
    band_at = {time_s: band for band, time_s in enumerate(times_s)}
    votes = np.zeros((len(times_s), *sea.shape), np.uint8)
    best_guess = np.zeros(votes.shape, np.bool_)
    filled, afloat = np.zeros((2, len(members), len(times_s)))
    arrival_s = np.full(sea.shape, np.inf, np.float32)
    reached, stranded = np.zeros((2, *sea.shape), np.uint8)
    thinned = (slice(None, None, math.ceil(max(sea.shape) / _FRAME_CELLS)),) * 2
    shown_s = ends_s[:: -math.ceil(len(ends_s) / _FRAMES)][::-1]
    frames: dict[float, Floats] = {time_s: np.zeros(later[thinned].shape) for time_s in shown_s}

    def cells_at(member: Member, slick: Slick, time_s: float) -> float:
        return member.cells(law, time_s) * (1 if area_known else slick.afloat_share)

    for number, member in enumerate(members):
        progress(number / len(members))
        slick = Slick(sea, later, edge_m, margin)
        for time_s in model.run(slick, member.drift, partial(cells_at, member, slick), [0, *ends_s], rng):
            if time_s in frames:
                frames[time_s] += (slick.oil[thinned] | slick.stranded[thinned]) / len(members)
            if (band := band_at.get(time_s)) is not None:
                oil = slick.oil | slick.stranded
                votes[band] += oil
                filled[number, band] = np.count_nonzero(oil) / max(member.cells(law, time_s), 1)
                afloat[number, band] = slick.afloat_share
                if number == 0:
                    best_guess[band] = oil
        np.minimum(arrival_s, slick.arrival_s, out=arrival_s)
        reached += np.isfinite(slick.arrival_s)
        stranded += slick.stranded

    for band, time_s in enumerate(times_s):
        cells = round(law.at(time_s) * float(np.median(filled[:, band])))
        # Agreement blurs a shape, so the best guess counts for more the better it told the later outline.
        weight = 0 if model.growth.paper else model.motion.likeness**4 * len(members) / 2
        # Members that have drifted apart leave gaps between them which mean nothing.
        blur_cells = model.motion.miss_ms * time_s / sea.lattice.cell_m / 5
        best_guess[band] = _agreed(votes[band], best_guess[band], weight, blur_cells, cells)
    return Forecast(
        len(members), best_guess, votes, 1 - afloat.mean(axis=0), arrival_s, reached, stranded, frames
    )


def _agreed(votes: NDArray[np.uint8], best_guess: Mask, weight: float, blur_cells: float, cells: int) -> Mask:
    agreed = np.zeros_like(best_guess)
    if votes.any():
        window = Box.of(votes > 0).slices
        rank = gaussian_filter(votes[window], min(blur_cells, _MOST_BLUR), output=np.float32, mode="constant")
        # What most members agree on is no gap, however thin: oil along a shore, for one.
        rank = np.where(votes[window] > _PAIRS, np.maximum(rank, votes[window]), rank)
        rank += np.float32(weight) * best_guess[window]
        # Of cells with equal votes, those among better neighbours come first.
        rank += gaussian_filter(rank, 2, mode="constant") / 4
        agreed[window] = highest(rank, votes[window] > 0, cells)
    return agreed
