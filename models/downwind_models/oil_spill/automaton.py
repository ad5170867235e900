"""One slick: cells turn to oil at its front, clear at its edge, drift, and strand.

Growth looks at the front alone and drift at the slick's own window, so neither pays for the open sea.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from downwind_models.oil_spill.drift import Drift
from downwind_models.oil_spill.sea import Box, Cells, Floats, Mask, OutOfRoomError, Sea, beside, highest

# The paper gives no values for its c and its threshold.
NOISE_POWER = 1.0
THRESHOLD = 0.5
# Far from what it learnt, a rule may pass no cell. The threshold then sinks until this share passes.
_LEAST_PASSING = 0.3
_KNOTS = 33

# From cells that may turn, their oiled neighbours and the whole front, to the log of the rule's share.
Suitability = Callable[[Cells, NDArray[np.uint8], Cells], Floats]


def passing(log_suitability: Floats, neighbours: NDArray[np.uint8], rng: Generator) -> Mask:
    """Where P = (1 + (−ln r)^c) · suitability · (share of oiled neighbours) passes the threshold."""
    noise = 1 + rng.standard_exponential(neighbours.size) ** NOISE_POWER
    log_p = log_suitability + np.log(noise * neighbours / 8)
    rank = int(log_p.size * (1 - _LEAST_PASSING))
    passed: Mask = log_p >= min(math.log(THRESHOLD), np.partition(log_p, rank)[rank])
    return passed


class Slick:
    """`edge_m` is `Sea.edge_m` of the first outline, with that `margin`. It drifts along with the oil."""

    def __init__(self, sea: Sea, oil: Mask, edge_m: NDArray[np.float32], margin: int) -> None:
        self.sea, self.oil, self.edge_m = sea, oil.copy(), edge_m.copy()
        self.cells = int(np.count_nonzero(oil))
        self.box = Box.of(oil)
        self.first_centre_m = self.centre_m
        self.stranded = np.zeros(sea.shape, np.bool_)
        self.afloat_share = 1.0
        self.arrival_s = np.where(oil, np.float32(0), np.float32(np.inf))
        self._margin, self._far_m = margin, edge_m.max()
        self._unmoved_m = 0j  # the part of the drift so far that made no whole cell
        width = sea.shape[1]
        self._sides = np.array([-width, -1, 1, width])
        self._around = np.concatenate([self._sides, [-width - 1, -width + 1, width - 1, width + 1]])
        self._check_room(self.box)

    @property
    def centre_m(self) -> complex:
        return self.sea.centre_m(self.oil, self.box)

    def front(self) -> Cells:
        """Open water that shares a side with oil. By corners, oil would slip through a diagonal coast."""
        box = self.box.widened(1)
        oil = self.oil[box.slices]
        rows, columns = _where(beside(oil) & ~(oil | self.sea.land[box.slices]))
        return (rows + box.top) * self.sea.shape[1] + columns + box.left

    def neighbours(self, cells: Cells) -> NDArray[np.uint8]:
        counts: NDArray[np.uint8] = self.oil.take(self._around[:, None] + cells).sum(axis=0, dtype=np.uint8)
        return counts

    def step(
        self, front: Cells, suitability: Suitability, k: int, most: int, time_s: float, rng: Generator
    ) -> Cells:
        """One iteration, in which up to `most` cells turn. Gives the new front."""
        # The draw against 1/K comes first, which saves working out P for the cells that fail it.
        drawn = front[rng.random(front.size) < 1 / k]
        if not drawn.size:
            return front
        neighbours = self.neighbours(drawn)
        turned = drawn[passing(suitability(drawn, neighbours, front), neighbours, rng)]
        if turned.size > most:
            turned = rng.choice(turned, most, replace=False)
        self.oil.ravel()[turned] = True
        self._reach(turned, time_s)
        self.cells += turned.size
        self.box = self.box.joined(Box.around(*np.divmod(turned, self.sea.shape[1])))
        self._check_room(self.box)
        near = np.sort(np.concatenate([front, (self._sides[:, None] + turned).ravel()]))
        kept = ~(self.oil.take(near) | self.sea.land.take(near))
        kept[1:] &= near[1:] != near[:-1]
        return near[kept]

    def grow(
        self, cells: int, suitability: Suitability, k: int, span_s: tuple[float, float], rng: Generator
    ) -> None:
        """Iterates until the slick has that many cells, or fills the water that it is in."""
        front, first = self.front(), self.cells
        while self.cells < cells and front.size:
            time_s = span_s[0] + (span_s[1] - span_s[0]) * (self.cells + 1 - first) / (cells - first)
            front = self.step(front, suitability, k, cells - self.cells, time_s, rng)

    def weather(self, cells: int, rng: Generator) -> None:
        """Clears the outermost cells, where the oil is thinnest, until that many are left."""
        window = self.box.slices
        ragged_m = rng.random(self.box.shape, np.float32) * self.sea.lattice.cell_m
        self.oil[window] = highest(ragged_m - self.edge_m[window], self.oil[window], cells)
        self._recount(self.box)

    def move(self, drift: Drift, start_s: float, end_s: float) -> None:
        """Each cell takes the state of the one that its water came from, unless land lies between them."""
        lattice, centre_m = self.sea.lattice, self.centre_m
        centre_travel_m = complex(drift.travel_m(np.asarray(centre_m), start_s, end_s))
        places_m = lattice.places_m(*self.box.lattice(_KNOTS))
        places_m = places_m + drift.stretch_m(places_m - centre_m, start_s, end_s)
        box = Box.around(*lattice.cells(places_m + drift.travel_m(places_m, start_s, end_s))).widened(1)
        self._check_room(box)
        wide = box.widened(self._margin).within(self.sea.shape)

        places_m = lattice.places_m(*wide.lattice(_KNOTS))
        back_m = drift.travel_m(places_m, end_s, start_s)
        back_m = back_m + drift.stretch_m(places_m + back_m - centre_m, end_s, start_s) - self._unmoved_m
        owed_m = self._unmoved_m + centre_travel_m
        whole = np.rint(lattice.cells(lattice.origin_m + owed_m))
        self._unmoved_m = owed_m - complex(lattice.places_m(*whole)) + lattice.origin_m
        down, right = (_whole_cells(each, wide) for each in lattice.cells(lattice.origin_m + back_m))
        if not (down.any() or right.any()):
            return

        height, width = self.sea.shape
        rows, columns = np.ogrid[wide.slices]
        sources = (rows + down).clip(0, height - 1) * width + (columns + right).clip(0, width - 1)
        oil, edge_m = self.oil.take(sources), self.edge_m.take(sources)
        self.oil[self.box.slices] = False
        self.edge_m[self.box.widened(self._margin).within(self.sea.shape).slices] = self._far_m
        self.edge_m[wide.slices] = edge_m

        # Whatever a slick sweeps, its rim sweeps first. Cells within reach of land are followed too.
        followed = beside(~oil)
        if self.sea.clearance is not None:
            followed |= self.sea.clearance[wide.slices] <= np.maximum(abs(down), abs(right))
        at = _where(followed & oil)
        aground = self._sail(sources[at], at[0] + wide.top, at[1] + wide.left, start_s, end_s)
        self.afloat_share *= 1 - aground.sum() / max(np.count_nonzero(oil), 1)
        oil[at[0][aground], at[1][aground]] = False
        self.oil[wide.slices] = oil
        arrival_s = self.arrival_s[wide.slices]
        np.minimum(arrival_s, end_s, out=arrival_s, where=oil)
        self._recount(wide)

    def _sail(self, sources: Cells, to_rows: Cells, to_columns: Cells, start_s: float, end_s: float) -> Mask:
        """Walks cells to their goals a side at a time. Those that meet land strand in the last water."""
        width = self.sea.shape[1]
        rows, columns = np.divmod(sources, width)
        down, right = to_rows - rows, to_columns - columns
        steps = int(np.maximum(abs(down), abs(right)).max(initial=0))
        here, aground = sources, np.zeros(sources.size, np.bool_)
        for step in range(1, steps + 1):
            for way, stride in ((down, width), (right, 1)):
                ahead = here + (way * step // steps - way * (step - 1) // steps) * stride
                aground |= self.sea.land.take(ahead)
                here = np.where(aground, here, ahead)
                self._reach(here, start_s + (end_s - start_s) * step / steps)
        self.stranded.ravel()[here[aground]] = True
        return aground

    def _reach(self, cells: Cells, time_s: float) -> None:
        self.arrival_s.ravel()[cells] = np.minimum(self.arrival_s.take(cells), time_s)

    def _recount(self, box: Box) -> None:
        oil = self.oil[box.slices]
        self.cells = int(np.count_nonzero(oil))
        if self.cells:
            self.box = Box.of(oil).shifted(box.top, box.left)
            self._check_room(self.box)

    def _check_room(self, box: Box) -> None:
        # The front lies one cell out, and its neighbours two.
        if box.widened(2).within(self.sea.shape) != box.widened(2):
            raise OutOfRoomError


def _where(mask: Mask) -> tuple[Cells, Cells]:
    """`np.nonzero`, which is several times slower on two dimensions than on one."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def _whole_cells(shift: Any, box: Box) -> Cells:
    """A shift that is one number, or is given on the box's lattice, for each cell of the box."""
    if np.ndim(shift):
        down, across = (
            np.maximum(1 - abs(np.linspace(0, _KNOTS - 1, size)[:, None] - np.arange(_KNOTS)), 0)
            for size in box.shape
        )
        shift = (down @ shift).astype(np.float32) @ across.T.astype(np.float32)
    return np.asarray(np.rint(shift), np.intp)
