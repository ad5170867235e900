"""Rules, and ordered lists of them in which the first rule that a cell meets decides."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from downwind_models.load_forecast.attributes import Attribute, Levels


class Term(NamedTuple):
    """The attribute of that number has a level from `low` to `high`."""

    attribute: int
    low: int
    high: int


Rule = tuple[Term, ...]
Classes = NDArray[np.uint8]


class RuleFacts(NamedTuple):
    """`support` counts the mined cells that the rule decides in its list, and `right` those it is true of."""

    conditions: str
    outcome: str
    support: int
    right: int
    fitness: float

    @property
    def precision(self) -> float:
        return float(self.right / self.support)

    @property
    def sentence(self) -> str:
        start = f"If {self.conditions}, then" if self.conditions else "Otherwise"
        return f"{start} the cell {self.outcome}."


def first_met(rules: Sequence[Rule], levels: Levels) -> NDArray[np.uint8]:
    """For each cell of (attributes, cells), the place of the first rule that it meets, or len(rules)."""
    place, left = np.zeros(levels.shape[1], np.uint8), np.ones(levels.shape[1], np.bool_)
    for rule in rules:
        fails = np.zeros_like(left)
        for attribute, low, high in rule:
            # Levels below `low` wrap round to large numbers.
            fails |= levels[attribute] - np.uint8(low) > high - low
        left &= fails
        place += left.view(np.uint8)
    return place


def conditions(rule: Rule, attributes: Sequence[Attribute]) -> str:
    return " and ".join(attributes[at].words(low, high) for at, low, high in rule)
