"""The factors of a cell, and learning from them where a slick grows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from downwind_models.oil_spill.automaton import Slick, Suitability
from downwind_models.oil_spill.drift import Flow
from downwind_models.oil_spill.rules import LogisticRule, TreeRule
from downwind_models.oil_spill.sea import Box, Cells, Floats, Mask, beside
from downwind_models.scores import Confusion

Method = Literal["logistic", "tree"]

CENTRE, EDGE = "distance from the centre (m)", "distance from the edge (m)"
NEIGHBOURS = "oiled neighbours"

_SAMPLED, _TRAINING = 0.2, 0.7
_MOST_SAMPLES = 100_000
_LEAST_OF_A_CLASS = 10


@dataclass(frozen=True)
class Growth:
    """With no `rule` the slick grows evenly. `test` is the rule's score on the cells that it did not see.

    The paper measures distance from the first outline's centre. Otherwise the centre moves with the slick,
    and both distances are scaled to have the mean on the front that they had on the later outline's
    (`means_m`). So the rule tells a shape, and holds at any size.
    """

    flows: Mapping[str, Flow]
    paper: bool
    names: tuple[str, ...] = ()
    later_cells: int = 0
    means_m: tuple[tuple[str, float], ...] = ()
    rule: LogisticRule | TreeRule | None = None
    test: Confusion | None = None

    def learn(self, slick: Slick, later: Mask, time_s: float, method: Method, rng: Generator) -> Self:
        """`slick` is the earlier outline, moved by whatever drift is not left to the rule."""
        sea, box = slick.sea, slick.box.joined(Box.of(later))
        study = np.zeros(sea.shape, np.bool_)
        study[box.widened(max(box.shape) // 4 + 2).within(sea.shape).slices] = True
        study[[0, -1]] = study[:, [0, -1]] = False
        new = later & ~slick.oil
        if not new.any():
            return self
        if not self.paper:
            # The water that oil could have reached. The open sea beyond would drown what tells the two apart.
            study &= ~slick.oil & (slick.edge_m <= 3 * np.median(slick.edge_m[new]) + 2 * sea.lattice.cell_m)
        cells = np.flatnonzero(study & ~sea.land)
        cells = rng.choice(cells, min(round(_SAMPLED * cells.size), _MOST_SAMPLES), replace=False)
        oiled, training = later.take(cells), np.arange(cells.size) < _TRAINING * cells.size
        if np.bincount(oiled[training], minlength=2).min() < _LEAST_OF_A_CLASS:
            return self

        centre_m = self._centre_m(slick)
        factors = self._factors(slick, cells, centre_m, time_s)
        if method == "tree":
            factors[NEIGHBOURS] = slick.neighbours(cells).astype(float)
        names = tuple(
            name for name, each in factors.items() if np.ptp(each[training]) > 1e-6 * abs(each).max()
        )
        table = np.column_stack([factors[name] for name in names]).astype(float)
        rule = (TreeRule if method == "tree" else LogisticRule)(names, table[training], oiled[training])
        test = Confusion.of(oiled[~training], rule.log_share(table[~training]) > np.log(0.5))
        front = np.flatnonzero(beside(later) & ~later & ~sea.land)
        means_m = self._means_m(slick, front, centre_m) if not self.paper and front.size else {}
        return replace(
            self,
            names=names,
            later_cells=int(np.count_nonzero(later)),
            means_m=tuple(means_m.items()),
            rule=rule,
            test=test,
        )

    def suitability(self, slick: Slick, time_s: float, goal_cells: int) -> Suitability:
        centre_m = self._centre_m(slick)

        def log_share(cells: Cells, neighbours: NDArray[np.uint8], front: Cells) -> Floats:
            if self.rule is None:
                return -slick.edge_m.take(cells) / slick.sea.lattice.cell_m
            factors = self._factors(slick, cells, centre_m, time_s)
            factors[NEIGHBOURS] = neighbours.astype(float)
            if self.paper and goal_cells > self.later_cells:
                # A tree knows nothing beyond the distances that it has seen.
                factors[CENTRE] = factors[CENTRE] * np.sqrt(self.later_cells / goal_cells)
            now_m = self._means_m(slick, front, centre_m) if self.means_m else {}
            for name, mean_m in self.means_m:
                factors[name] = factors[name] * (mean_m / now_m[name])
            return self.rule.log_share(np.column_stack([factors[name] for name in self.names]))

        return log_share

    def _centre_m(self, slick: Slick) -> complex:
        return slick.first_centre_m if self.paper else slick.centre_m

    def _factors(self, slick: Slick, cells: Cells, centre_m: complex, time_s: float) -> dict[str, Floats]:
        places_m = slick.sea.places_m(cells)
        factors: dict[str, Floats] = {CENTRE: abs(places_m - centre_m)}
        if not self.paper:
            factors[EDGE] = slick.edge_m.take(cells)
        for name, flow in self.flows.items():
            outward = np.conj(places_m - centre_m) / np.maximum(factors[CENTRE], 1e-9)
            factors[f"{name} away from the centre (m/s)"] = (flow.at(places_m, time_s) * outward).real
        return {name: layer.take(cells) for name, layer in slick.sea.layers.items()} | factors

    @staticmethod
    def _means_m(slick: Slick, front: Cells, centre_m: complex) -> dict[str, float]:
        distances_m = {CENTRE: abs(slick.sea.places_m(front) - centre_m), EDGE: abs(slick.edge_m.take(front))}
        return {name: max(float(each.mean()), slick.sea.lattice.cell_m) for name, each in distances_m.items()}
