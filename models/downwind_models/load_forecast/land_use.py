"""Land use in the target year, by the paper's method or the default one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from downwind_models.errors import InputError
from downwind_models.load_forecast.allotment import allot, extrapolated
from downwind_models.load_forecast.land import NO_DATA, Land, Mask, describe
from downwind_models.load_forecast.paper_rules import PaperRules
from downwind_models.load_forecast.ranking import nearness, rank_gain, rank_loss
from downwind_models.load_forecast.rules import Classes, RuleFacts
from downwind_models.plugin import Progress

_UNBUILT = "other land"
_BUILT_UP = 0.9
_PACES = (1, 0.5, 1.5)


@dataclass(frozen=True)
class Forecast:
    """The first of `scenarios` is the forecast, and all together give its range.

    `rules` has rule lists under a heading each. The first list under a heading is the one to read.
    `allotted` is false if the rules alone decided how many cells each class has.
    """

    scenarios: list[Classes]
    rules: dict[str, list[list[RuleFacts]]]
    allotted: bool = True


@dataclass(frozen=True)
class Demand:
    """The change in cells by class: as given, and as the trend has it for the other classes with load."""

    given: dict[int, int]
    trend: dict[int, int]

    @classmethod
    def of(cls, land: Land, totals: Mapping[int, int], years: tuple[int, int, int]) -> Self:
        """`totals` are cells in the target year, and `years` the earlier, the later and the target year."""
        counts, free = land.counts(land.now), land.counts(land.now[land.free])
        given = {label: total - int(counts[label]) for label, total in totals.items()}
        for label, cells in given.items():
            if -cells > free[label]:
                raise InputError(
                    f"demand: {land.names[label]} cannot fall to {totals[label]:,} cells, since "
                    f"{counts[label] - free[label]:,} of its cells lie on excluded ground."
                )
        both = land.before != NO_DATA
        before, now = land.counts(land.before[both]), land.counts(land.now[both])
        trend = {
            label: max(extrapolated(before[label], now[label], *years), -int(free[label]))
            for label in land.loaded
            if label not in given
        }
        room = free.sum() - sum(free[label] for label in [*given, *trend])
        room += sum(-cells for cells in [*given.values(), *trend.values()] if cells < 0)
        if (wanted := sum(cells for cells in given.values() if cells > 0)) > room:
            raise InputError(
                f"demand: it asks for {wanted:,} more cells, but only {room:,} are open to change. "
                f"It counts cells, of the {len(land.now):,} in the study area."
            )
        # A trend yields to what is given.
        rising = sum(cells for cells in trend.values() if cells > 0)
        if rising > room - wanted:
            trend = {at: int(n * (room - wanted) / rising) if n > 0 else n for at, n in trend.items()}
        return cls(given, trend)

    def change(self, pace: float = 1) -> dict[int, int]:
        return {label: round(cells * pace) for label, cells in self.trend.items()} | self.given

    def paces(self) -> list[dict[int, int]]:
        """The change as expected, and with a slower and a faster trend."""
        return [self.change(pace) for pace in (_PACES if any(self.trend.values()) else _PACES[:1])]


def forecast(land: Land, demand: Demand, rng: np.random.Generator, progress: Progress) -> Forecast:
    progress(0, "Measuring the surroundings of each cell")
    described, change = describe(land, False, rng), demand.change()
    sources, successors = _sources(change), _successors(land, change)
    gains, losses, rules = {}, {}, {}
    for done, (label, cells) in enumerate(sorted(change.items())):
        name = land.names[label]
        progress(0.3 + 0.6 * done / len(change), f"Mining rules for {name}")
        if cells > 0:
            gains[label] = rank_gain(land, described, label, sources, rng)
            rules[f"Where {name} grows"] = gains[label].ensemble.facts(f"becomes {name}")
        elif label in successors:
            losses[label] = rank_loss(land, described, label, rng)
            rules[f"Where {name} gives way"] = losses[label].ensemble.facts(f"ceases to be {name}")
    del described

    progress(0.9, "Allotting the demand")
    scenarios = []
    for parts in ((True, True), (True, False), (False, True)):
        gaining = {label: each.scores(*parts) for label, each in gains.items()}
        losing = {label: (each.scores(*parts), successors[label]) for label, each in losses.items()}
        scenarios += [allot(land.now, land.free, each, gaining, losing) for each in demand.paces()]
    return Forecast(scenarios, rules)


def paper_forecast(land: Land, demand: Demand, rng: np.random.Generator, progress: Progress) -> Forecast:
    """In a built-up district, as in the paper, the rules decide each cell.

    The paper's fitness is blind to how rare a class is, so on open country its rules would build over most of
    the map. There, or if a demand is given, they are mined on the ground that may give way, and rank it.
    """
    progress(0, "Measuring the surroundings of each cell")
    described, change, built = describe(land, True, rng), demand.change(), land.is_loaded(land.now)
    direct = not demand.given and built.mean() >= _BUILT_UP
    among = land.known & (built if direct else _sources(change)[land.before])
    # Classes with neither load nor demand are one class, after the others.
    labels = sorted(change)
    merged = np.full(len(land.names), len(labels), np.uint8)
    merged[labels] = range(len(labels))
    progress(0.3, "Mining rules")
    levels, now = described.before.compress(among, axis=1), merged[land.now]
    model = PaperRules.fit(described.attributes, levels, now[among], len(labels) + 1, rng, deciding=direct)
    rules = {"Land use": [model.facts([*(land.names[label] for label in labels), _UNBUILT])]}
    if direct:
        future = np.array([*labels, 0], np.uint8)[model.predict(described.now, now)]
        return Forecast([np.where(land.free & built, future, land.now)], rules, allotted=False)
    chance = {at: model.chance(described.now, merged[at]) for at in change}
    gaining = {at: chance[at] * nearness(land, land.later == at) for at in change if change[at] > 0}
    losing = {
        at: ((1 - chance[at]) * nearness(land, land.later != at), successor)
        for at, successor in _successors(land, change).items()
    }
    return Forecast([allot(land.now, land.free, each, gaining, losing) for each in demand.paces()], rules)


def _sources(change: Mapping[int, int]) -> Mask:
    """Of each class, whether others may take its cells."""
    return np.array([change.get(label, -1) < 0 for label in range(NO_DATA + 1)])


def _successors(land: Land, change: Mapping[int, int]) -> dict[int, int]:
    """For each class that shrinks, the class with no demand that it most often became, else the commonest."""
    others = [label for label in range(len(land.names)) if label not in change]
    share = land.counts(land.now) / (len(land.now) + 1)
    return {
        label: others[(land.counts(land.now[land.before == label]) + share)[others].argmax()]
        for label, cells in change.items()
        if cells < 0 and others
    }
