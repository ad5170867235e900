"""Which cells are next to change: what the rules say, times the momentum of recent change nearby."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from downwind_models.load_forecast.allotment import Scores
from downwind_models.load_forecast.ensemble import RuleEnsemble
from downwind_models.load_forecast.land import Described, Land, Mask

_SIGMAS_CELLS = (1, 2, 4, 8)
_HIGHEST_RATE = 1
# The usual size of a patch of change, within which cells do not change independently.
_PATCH_CELLS = 10
# Factors on the momentum of ground that has just changed, and of ground that has just lost the class. They
# are fixed, because two maps show only one interval and cannot teach how one interval follows another.
_JUST_CHANGED = 3
_JUST_LOST = 30


@dataclass(frozen=True)
class Ranking:
    """`nearness` only settles ties, so it is all that counts for a class that has not changed yet."""

    ensemble: RuleEnsemble
    chance: Scores
    momentum: Scores
    nearness: Scores

    def scores(self, rules: bool = True, momentum: bool = True) -> Scores:
        chance = self.chance if rules else self.chance.mean()
        return np.asarray(chance * (self.momentum if momentum else 1) * self.nearness, np.float32)


def rank_gain(
    land: Land, described: Described, label: int, sources: Mask, rng: np.random.Generator
) -> Ranking:
    """`sources` says of each class whether `label` may take its cells."""
    eligible = land.known & sources[land.before]
    ensemble, chance = _chance(land, described, eligible, eligible & (land.now == label), rng)
    return Ranking(
        ensemble, chance, gain_momentum(land, label, eligible), nearness(land, land.later == label)
    )


def gain_momentum(land: Land, label: int, eligible: Mask) -> Scores:
    """Returns how fast the class has lately grown around each cell, among the cells open to it."""
    momentum = _local_rate(land, eligible, eligible & (land.now == label))
    if label in land.loaded and len(land.loaded) > 1:
        # Building of any kind draws more building.
        built = eligible & land.is_loaded(land.now) & (land.before != land.now)
        momentum = (momentum + _local_rate(land, eligible, built)) / 2
    # Ground that has just changed, such as a clearing, tends to change again, and most of all to change back.
    momentum[land.known & (land.before != land.now) & ~land.is_loaded(land.now)] *= _JUST_CHANGED
    momentum[land.before == label] *= _JUST_LOST
    return momentum


def pooled(gains: dict[int, Ranking]) -> dict[int, Ranking]:
    """Blends each class's chance with the chance of being built on at all, which the rules predict better."""
    built = sum(each.chance for each in gains.values())
    return {label: replace(each, chance=np.sqrt(each.chance * built)) for label, each in gains.items()}


def rank_loss(land: Land, described: Described, label: int, rng: np.random.Generator) -> Ranking:
    eligible = land.known & (land.before == label)
    changed = eligible & (land.now != label)
    ensemble, chance = _chance(land, described, eligible, changed, rng)
    return Ranking(
        ensemble, chance, _local_rate(land, eligible, changed), nearness(land, land.later != label)
    )


def nearness(land: Land, to: Mask) -> Scores:
    """Returns a factor that breaks ties: 1.01 on the cells of `to`, falling towards 1 with the distance."""
    cells_away = land.grid.distance_m(to)[land.inside] / min(land.grid.cell_size_m)
    return np.asarray(1 + 0.01 / (1 + cells_away), np.float32)


def _chance(
    land: Land, described: Described, eligible: Mask, changed: Mask, rng: np.random.Generator
) -> tuple[RuleEnsemble, Scores]:
    ensemble = RuleEnsemble.fit(
        described.attributes, described.before.compress(eligible, axis=1), changed[eligible], rng
    )
    # Building lags years behind its causes, so ground that has long been suitable comes first.
    chance = np.sqrt(ensemble.chance(described.before) * ensemble.chance(described.now))
    # Rules say where change is likely, but seldom where it is not. So a class that never lost a cell, such as
    # a lake, is multiplied by the probability that every patch of change missed it by chance.
    patches = land.counts(land.before[eligible]) * changed.sum() / max(eligible.sum(), 1) / _PATCH_CELLS
    penalty = np.where(land.counts(land.before[changed]) == 0, np.exp(-patches.clip(max=10)), 1)
    return ensemble, chance * penalty.astype(np.float32)[land.now]


def _local_rate(land: Land, eligible: Mask, changed: Mask) -> Scores:
    """Returns the share of nearby cells that changed, relative to that on the whole map, plus a half.

    It levels off, or the ground around one finished estate would outrank all that the rules say.
    """
    if not changed.any():
        return np.ones(len(changed), np.float32)
    events, chances = (land.to_map(each.astype(np.float32), 0) for each in (changed, eligible))
    rate = np.zeros(len(changed), np.float32)
    for sigma in _SIGMAS_CELLS:
        near, room = (
            cv2.GaussianBlur(each, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)[land.inside]
            for each in (events, chances)
        )
        rate += near / (room + 0.05)
    rate = rate / np.float32(len(_SIGMAS_CELLS) * changed.sum() / eligible.sum()) + np.float32(0.5)
    rate /= 1 + rate / _HIGHEST_RATE
    return rate
