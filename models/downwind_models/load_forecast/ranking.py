"""Which cells are next to change: what the rules say, times the momentum of recent change nearby."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from downwind_models.load_forecast.allotment import Scores
from downwind_models.load_forecast.ensemble import RuleEnsemble
from downwind_models.load_forecast.land import Described, Land, Mask

_SIGMAS_CELLS = (1, 2, 4, 8)
_PATCH_CELLS = 10
# Two maps show one interval, so they cannot teach how one interval follows another. These are set, not mined.
_UNSETTLED = 3
_RETURNING = 10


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
    could = land.known & sources[land.before]
    ensemble, chance = _chance(land, described, could, could & (land.now == label), rng)
    return Ranking(ensemble, chance, gain_momentum(land, label, could), nearness(land, land.later == label))


def gain_momentum(land: Land, label: int, could: Mask) -> Scores:
    """How briskly the class has lately grown round each cell, on the cells where it `could`."""
    momentum = _local_rate(land, could, could & (land.now == label))
    if label in land.loaded and len(land.loaded) > 1:
        # Building of any kind draws more building.
        built = could & land.is_loaded(land.now) & (land.before != land.now)
        momentum = (momentum + _local_rate(land, could, built)) / 2
    # Ground that has just changed, such as a clearing, tends to change again, and most of all to change back.
    momentum[land.known & (land.before != land.now) & ~land.is_loaded(land.now)] *= _UNSETTLED
    momentum[land.before == label] *= _RETURNING
    return momentum


def pooled(gains: dict[int, Ranking]) -> dict[int, Ranking]:
    """Whether a cell is built on is surer than what is built, so each class also heeds the others' rules."""
    built = sum(each.chance for each in gains.values())
    return {label: replace(each, chance=np.sqrt(each.chance * built)) for label, each in gains.items()}


def rank_loss(land: Land, described: Described, label: int, rng: np.random.Generator) -> Ranking:
    could = land.known & (land.before == label)
    did = could & (land.now != label)
    ensemble, chance = _chance(land, described, could, did, rng)
    return Ranking(ensemble, chance, _local_rate(land, could, did), nearness(land, land.later != label))


def nearness(land: Land, to: Mask) -> Scores:
    """A factor from 1 to 1.01."""
    cells_away = land.grid.distance_m(to)[land.inside] / min(land.grid.cell_size_m)
    return np.asarray(1 + 0.01 / (1 + cells_away), np.float32)


def _chance(
    land: Land, described: Described, could: Mask, did: Mask, rng: np.random.Generator
) -> tuple[RuleEnsemble, Scores]:
    ensemble = RuleEnsemble.fit(
        described.attributes, described.before.compress(could, axis=1), did[could], rng
    )
    # Building follows its causes by years, so ground that has long been suitable comes first.
    chance = np.sqrt(ensemble.chance(described.before) * ensemble.chance(described.now))
    # Rules say where change is likely, seldom where it is not. A class that never gave way, such as a lake,
    # is held back by how unlikely it is that every patch of change missed it by chance.
    patches = land.counts(land.before[could]) * did.sum() / max(could.sum(), 1) / _PATCH_CELLS
    held = np.where(land.counts(land.before[did]) == 0, np.exp(-patches.clip(max=10)), 1)
    return ensemble, chance * held.astype(np.float32)[land.now]


def _local_rate(land: Land, could: Mask, did: Mask) -> Scores:
    """The share of cells nearby that changed, over that share on the whole map, and never zero."""
    if not did.any():
        return np.ones(len(did), np.float32)
    events, chances = (land.mapped(each.astype(np.float32), 0) for each in (did, could))
    rate = np.zeros(len(did), np.float32)
    for sigma in _SIGMAS_CELLS:
        near, room = (
            cv2.GaussianBlur(each, (0, 0), sigma, borderType=cv2.BORDER_CONSTANT)[land.inside]
            for each in (events, chances)
        )
        rate += near / (room + 0.05)
    return rate / np.float32(len(_SIGMAS_CELLS) * did.sum() / could.sum()) + np.float32(0.5)
