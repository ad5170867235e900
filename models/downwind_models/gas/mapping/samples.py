"""One gas's readings, averaged into a few hundred samples, so that a fit's cost does not grow with them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from downwind_models.gas.mapping.survey import Floats, Ints, Mask

BREATHING_HEIGHT_M = 1.5
GUST_S = 4.0
_MAX_SAMPLES_IN_CLEAN_AIR = 150
_MAX_LEGS = 150
_FOLDS = 5
_BLOCK_SPLITS = 4
_NEIGHBOURS = 4


def level_of(height_m: Floats) -> Floats:
    """Height on the scale on which air differs: 1.5 and 5 m lie as far apart as 20 and 45 m."""
    return np.log(np.maximum(height_m, BREATHING_HEIGHT_M) + 1.5)


@dataclass(frozen=True)
class Scale:
    """Models work on asinh(ppm / (2·knee)): linear in the noise around zero, and logarithmic above it."""

    knee_ppm: float

    def of(self, ppm: Floats) -> Floats:
        return np.arcsinh(ppm / (2 * self.knee_ppm))

    def ppm(self, value: Floats) -> Floats:
        return np.minimum(2 * self.knee_ppm * np.sinh(np.clip(value, 0, 40)), 1e6)


@dataclass(frozen=True)
class Samples:
    """`group` is what is held out together: a flight leg, a line of samplers or a block of ground."""

    xyz: Floats
    ppm: Floats
    count: Ints  # of readings
    clipped: Mask
    flown: bool  # each sample is of a few moments, and no sampler's mean
    clock_s: Floats | None  # None unless each sample is of one leg
    group: Ints
    scale: Scale
    background_ppm: float
    limit_ppm: float  # where hazard starts
    raised: Mask  # clearly above the background

    @cached_property
    def value(self) -> Floats:
        return self.scale.of(self.ppm)

    def mean(self, kept: Mask | slice = slice(None)) -> float:
        """Of the readings. That of the samples would be higher, as they lie closest around the peaks."""
        return float(np.average(self.value[kept], weights=self.count[kept]))

    @cached_property
    def scored(self) -> Mask:
        """All but the highest sample's group: a map bridges gaps, and never has to foresee its own peak."""
        return np.asarray(self.group != self.group[self.ppm.argmax()])

    @cached_property
    def folds(self) -> list[Mask]:
        """The samples that are held out in turn. Groups alternate, so that neighbours stay in."""
        fold = np.unique(self.group, return_inverse=True)[1] % _FOLDS
        return [self.scored & (fold == number) for number in np.unique(fold[self.scored])]

    @cached_property
    def worth(self) -> Floats:
        """Of each scored sample, with a mean of 1: its readings, less a gust that another leg also read."""
        worth = self.count.astype(float)
        if self.clock_s is not None:
            apart_s = np.abs(self.clock_s[:, None] - self.clock_s)
            apart_s = apart_s.min(axis=1, where=self.group[:, None] != self.group, initial=np.inf)
            worth *= 1 - np.exp(-((apart_s / GUST_S) ** 2))
        return np.asarray(worth[self.scored] * self.scored.sum() / max(worth[self.scored].sum(), 1e-9))

    @cached_property
    def extent_m(self) -> float:
        return max(float(np.hypot(*np.ptp(self.xyz[:, :2], axis=0))), 10.0)


def samples_of(
    xyz: Floats,
    ppm: Floats,
    clipped: Mask,
    clock_s: Floats,
    leg: Ints,
    noise_ppm: float,
    limit_ppm: float,
    most: int,
) -> Samples:
    scale = Scale(max(limit_ppm / 10, noise_ppm))
    low, background_ppm = np.quantile(ppm, [0.05, 0.2])
    threshold_ppm = background_ppm + max(6 * noise_ppm, 6 * max(-low, 0), scale.knee_ppm)
    raised = ppm > threshold_ppm
    flown = bool((leg >= 0).mean() > 0.8)
    by_leg = flown and 4 <= len(np.unique(leg)) <= _MAX_LEGS
    most = most if raised.any() else _MAX_SAMPLES_IN_CLEAN_AIR
    detail = raised * (1 + np.searchsorted(np.quantile(ppm, [0.88, 0.975]), ppm))
    box = _boxes(xyz, leg + 1 if by_leg else np.zeros_like(leg), detail, most)
    count = np.bincount(box)

    def mean(values: Floats | Mask | Ints) -> Floats:
        return np.asarray(np.bincount(box, values) / count)

    centres, means = np.column_stack([mean(column) for column in xyz.T]), mean(ppm)
    return Samples(
        xyz=centres,
        ppm=means,
        count=count,
        clipped=mean(clipped) > 0.5,
        flown=flown,
        clock_s=mean(clock_s) if by_leg else None,
        group=mean(leg).round().astype(np.intp) if by_leg else _groups(centres),
        scale=scale,
        background_ppm=max(float(background_ppm), 0),
        limit_ppm=limit_ppm,
        raised=means > threshold_ppm,
    )


def _boxes(xyz: Floats, leg: Ints, detail: Ints, most: int) -> Ints:
    """Each reading's box: as small as `most` allows, and halved as often as its readings' `detail` asks."""
    xy = xyz[:, :2] - xyz[:, :2].min(axis=0)
    level = level_of(xyz[:, 2])
    stratum = leg * 32 + ((level - level.min()) / 0.35 + 0.5).astype(np.intp)
    size_m = max(float(xy.max()) / 16_000, 0.025)
    # The search runs on a thinned copy first, and the last steps on all readings.
    for rows in (slice(None, None, len(xy) // 5000 + 1), slice(None)):
        while True:
            column, row = (xy[rows] / size_m).astype(np.int64).T
            box = np.unique((stratum[rows] << 32) + (column >> 3 << 16) + (row >> 3), return_inverse=True)[1]
            for wanted, bit in ((1, 2), (2, 1), (3, 0)):
                split = np.bincount(box, detail[rows] >= wanted)[box] > 0
                box = box * 4 + split * ((column >> bit & 1) * 2 + (row >> bit & 1))
            used = np.bincount(box) > 0
            if used.sum() <= most or size_m > xy.max():
                break
            size_m *= max((used.sum() / most) ** 0.5, 1.08)
    return np.asarray(np.cumsum(used)[box] - 1)


def _groups(xyz: Floats) -> Ints:
    """The lines that samples form with their nearest neighbours, since a map must bridge such gaps."""
    if len(xyz) > _NEIGHBOURS:
        near = np.asarray(KDTree(xyz).query(xyz, _NEIGHBOURS + 1)[1]).ravel()
        links = coo_array((np.ones(len(near)), (np.arange(len(near)) // (_NEIGHBOURS + 1), near)))
        count, line = connected_components(links, directed=False)
        if count >= 3 and np.bincount(line).max() < 0.6 * len(xyz):
            return np.asarray(line, np.intp)
    return _blocks(xyz)


def _blocks(xyz: Floats) -> Ints:
    """Compact blocks of equal count, by halving each along its longer side."""
    block = np.zeros(len(xyz), np.intp)
    for _ in range(_BLOCK_SPLITS):
        block *= 2
        for number in np.unique(block):
            rows = np.flatnonzero(block == number)
            along = xyz[rows, np.ptp(xyz[rows, :2], axis=0).argmax()]
            block[rows[np.argsort(along, kind="stable")[len(rows) // 2 :]]] += 1
    return block
