"""A pixel takes the class of its nearest centre. Here are the ways to place and name the centres."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from downwind_models.landslide.clustering import Clustering, Floats, cluster, nearest, summed_distance
from downwind_models.landslide.features import contrast
from downwind_models.landslide.plugin import Method

Flags = NDArray[np.bool_]

MAX_CLUSTERED = 600

_SCENE_CLUSTERS = 8
# How much of the metric comes from the feature weights, and not from the covariance of a few points.
_SHRINKAGE = 0.3
# Cutting one cloud of points leaves more of its summed distance than this. Two real kinds leave less.
_DISTINCT_BELOW = 0.65


@dataclass(frozen=True)
class Pixels:
    """A row a pixel. `slope_deg` is NaN where it is not known."""

    bands: Floats
    features: Floats
    slope_deg: Floats

    @classmethod
    def joined(cls, parts: Iterable["Pixels"]) -> Self:
        columns = zip(*((part.bands, part.features, part.slope_deg) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.bands)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(self.bands[rows], self.features[rows], self.slope_deg[rows])


@dataclass(frozen=True)
class Classifier:
    """The closeness to centre c is x·Pc - c·Pc / 2, for a metric P: a row of `weights`, and an offset.

    The first `landslides` centres are of landslides. `relevance` is each feature's weight, up to 1.
    """

    weights: Floats
    offsets: Floats
    landslides: int
    relevance: Floats
    clusterings: tuple[Clustering, ...]

    @classmethod
    def of(
        cls, centres: Floats, landslide: Flags, metric: Floats, relevance: Floats, *clusterings: Clustering
    ) -> Self:
        centres = centres[np.argsort(~landslide, kind="stable")]
        weights = centres @ metric
        return cls(weights, -np.vecdot(weights, centres) / 2, int(landslide.sum()), relevance, clusterings)

    def margin(self, features: NDArray[Any]) -> NDArray[Any]:
        """For (features, pixels): how much closer the nearest landslide centre is than the nearest other."""
        # From the first centre's closeness, so that single precision is spent on the differences.
        closeness = (self.weights - self.weights[0]).astype(features.dtype) @ features
        closeness += (self.offsets - self.offsets[0]).astype(features.dtype)[:, None]
        ours, others = np.split(closeness, [self.landslides])
        return np.asarray(ours.max(axis=0, initial=-np.inf) - others.max(axis=0, initial=-np.inf))

    @property
    def costs(self) -> Floats:
        """The swarms' summed distance, at the start and after each iteration."""
        return np.asarray(np.sum([each.costs for each in self.clusterings], axis=0))


def fit_as_published(
    features: Floats, evidence: Floats, method: Method, rng: np.random.Generator
) -> Classifier:
    """Two clusters of features scaled to 0 to 1. That with the higher mean `evidence` is the landslides'."""
    span = _or_one(np.ptp(features, axis=0))
    found = cluster(_at_most(features / span, rng), 2, method, rng)
    members = nearest(features / span, found.centres) == np.arange(2)[:, None]
    landslide = members @ (evidence - evidence.mean()) > 1e-9
    return Classifier.of(found.centres * span, landslide, np.diag(span**-2), np.ones(len(span)), found)


def fit_labelled(
    features: Floats, landslide: Flags, scene: Floats, method: Method, rng: np.random.Generator
) -> Classifier:
    """Clusters within each class, under a metric learnt from them. `scene` holds random pixels' features."""
    spread = _or_one(np.vstack([scene, features]).std(axis=0))
    scars, others = (features[of] / spread for of in (landslide, ~landslide))
    scar_groups, scar_search = _groups(scars, min(1 + len(scars) // 16, 3), method, rng)
    if sum(map(_scatter, scar_groups)) > _DISTINCT_BELOW * _scatter(scars):
        scar_groups = [scars]
    other_groups, other_search = _groups(others, min(1 + len(others) // 6, 12), method, rng)

    groups = scar_groups + other_groups
    is_scar = np.arange(len(groups)) < len(scar_groups)
    centres = np.array([group.mean(axis=0) for group in groups])
    shares = np.array([len(group) for group in groups]) / np.where(is_scar, len(scars), len(others))
    # A feature weighs as much as it parts the landslides' centres from the others.
    gaps = (centres[is_scar, None] - centres[~is_scar]) ** 2
    parting = shares[~is_scar] @ np.tensordot(shares[is_scar], gaps, 1)
    parting /= _or_one(np.vstack([scars, others]).var(axis=0))
    relevance = np.maximum(parting / _or_one(parting.max()), 1e-3)
    residuals = np.vstack([group - group.mean(axis=0) for group in groups])
    within = residuals.T @ residuals / max(len(residuals) - len(groups), 1)
    weighted = np.diag(max((within.diagonal() * relevance).mean(), 1e-6) / relevance)
    metric = np.linalg.inv((1 - _SHRINKAGE) * within + _SHRINKAGE * weighted) / np.outer(spread, spread)
    fitted = Classifier.of(centres * spread, is_scar, metric, relevance, scar_search, other_search)
    fitted = replace(fitted, offsets=fitted.offsets + np.log(shares))

    # People check as many scars as other places, though scars are rarer. Half of the scene's log odds
    # lies between the boundary that errs least on such points and the one that errs least on the map.
    share = float(np.clip((fitted.margin(scene.T) > 0).mean(), 0.02, 0.5))
    return replace(fitted, offsets=fitted.offsets + is_scar * math.log(share / (1 - share)) / 2)


def fit_unlabelled(
    scene: Pixels,
    relevance: Floats,
    colours: tuple[str, ...],
    min_slope_deg: float,
    method: Method,
    rng: np.random.Generator,
) -> Classifier:
    """Clusters of the scene. Those that are bare, and not flat throughout, are the landslides'."""
    steep = ~(scene.slope_deg < min_slope_deg)
    # Steep ground, and the barest of it, get more than their share, or rare scars would get no centre.
    barest = np.argsort(np.where(steep, -bareness(scene.bands, colours), np.inf))[: MAX_CLUSTERED // 20]
    slopes, flats = (rng.permutation(np.flatnonzero(of)) for of in (steep, ~steep))
    chosen = np.concatenate([barest, flats[: MAX_CLUSTERED // 3], slopes])[:MAX_CLUSTERED]
    spread = _or_one(scene.features[chosen].std(axis=0)) / np.sqrt(relevance)
    found = cluster(scene.features[chosen] / spread, _SCENE_CLUSTERS, method, rng)
    index = nearest(scene.features / spread, found.centres)
    used = np.unique(index)
    bands = np.array([np.median(scene.bands[index == each], axis=0) for each in used])
    landslide = _bare(bands, scene.bands, colours) & [steep[index == each].mean() >= 0.1 for each in used]
    return Classifier.of(found.centres[used] * spread, landslide, np.diag(spread**-2), relevance, found)


def bareness(bands: Floats, colours: tuple[str, ...]) -> Floats:
    """For (pixels, bands): red against green, and against near infrared if there is any. Plants are low."""
    red = bands[:, colours.index("red")]
    others = [bands[:, colours.index(colour)] for colour in ("green", "nir") if colour in colours]
    return np.asarray(np.mean([contrast(red, other) for other in others], axis=0))


def _bare(clusters: Floats, scene: Floats, colours: tuple[str, ...]) -> Flags:
    """Which clusters' bands are those of bare ground, judged against the greenest quarter of the scene."""
    level = bareness(scene, colours)
    plants = np.median(scene[level <= np.quantile(level, 0.25)], axis=0)
    band, plant = (dict(zip(colours, each, strict=True)) for each in (clusters.T, plants))
    # Shade is darker than plants, and a meadow greener than any soil.
    possible = (band["red"] > plant["red"]) & (contrast(band["green"], band["red"]) < 0.08)
    if "nir" in colours:
        # Water is dark in the near infrared.
        possible &= (band["nir"] > plant["nir"] / 4) & (contrast(band["nir"], band["red"]) < 0.5)
    rise = bareness(clusters, colours) - bareness(plants[None], colours)
    return np.asarray(possible & (rise > max(0.4 * rise[possible].max(initial=0), 0.04)))


def _groups(
    points: Floats, k: int, method: Method, rng: np.random.Generator
) -> tuple[list[Floats], Clustering]:
    found = cluster(_at_most(points, rng), k, method, rng)
    index = nearest(points, found.centres)
    return [points[index == each] for each in np.unique(index)], found


def _scatter(points: Floats) -> float:
    return float(summed_distance(points, points.mean(axis=0, keepdims=True)))


def _at_most(points: Floats, rng: np.random.Generator) -> Floats:
    return rng.permutation(points)[:MAX_CLUSTERED]


def _or_one(scale: Floats) -> Floats:
    return np.where(scale > 1e-12, scale, 1)
