"""A nearest-centre classifier, and the methods that place its centres and decide which are landslides."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from downwind_models.landslide.clustering import Clustering, Floats, cluster, nearest, summed_distance
from downwind_models.landslide.features import contrast
from downwind_models.landslide.plugin import Method

Mask = NDArray[np.bool_]

MAX_CLUSTERED = 600

_SCENE_CLUSTERS = 8
_LEAST_SHARE = 0.001
# This share of the metric comes from the feature weights. The rest is the covariance, which is noisy with few
# points.
_SHRINKAGE = 0.3
# Landslides keep several clusters only if that lowers their summed distance to this share. Splitting a single
# cloud of points does not lower it so far.
_MAX_SPLIT_COST_RATIO = 0.65


@dataclass(frozen=True)
class Pixels:
    """Each array has one row per pixel. `slope_deg` is NaN where it is not known."""

    bands: Floats
    features: Floats
    slope_deg: Floats

    @classmethod
    def concatenate(cls, parts: Iterable["Pixels"]) -> Self:
        columns = zip(*((part.bands, part.features, part.slope_deg) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.bands)

    def __getitem__(self, rows: NDArray[Any] | slice) -> Self:
        return type(self)(self.bands[rows], self.features[rows], self.slope_deg[rows])


@dataclass(frozen=True)
class Classifier:
    """Under a metric P, the centre c nearest to x has the highest score x·Pc - c·Pc / 2.

    Each centre is thus a row of `weights` and an offset. The first `landslides` centres are the landslides'.
    `relevance` is each feature's weight, at most 1.
    """

    weights: Floats
    offsets: Floats
    landslides: int
    relevance: Floats
    clusterings: tuple[Clustering, ...]

    @classmethod
    def of(
        cls, centres: Floats, landslide: Mask, metric: Floats, relevance: Floats, *clusterings: Clustering
    ) -> Self:
        centres = centres[np.argsort(~landslide, kind="stable")]
        weights = centres @ metric
        return cls(weights, -np.vecdot(weights, centres) / 2, int(landslide.sum()), relevance, clusterings)

    def margin(self, features: NDArray[Any]) -> NDArray[Any]:
        """Takes (features, pixels), and returns the best landslide score minus the best other score."""
        # Scores are relative to the first centre's, so that single precision still resolves their
        # differences.
        scores = (self.weights - self.weights[0]).astype(features.dtype) @ features
        scores += (self.offsets - self.offsets[0]).astype(features.dtype)[:, None]
        landslide, others = np.split(scores, [self.landslides])
        return np.asarray(landslide.max(axis=0, initial=-np.inf) - others.max(axis=0, initial=-np.inf))

    @property
    def costs(self) -> Floats:
        """The swarms' summed distance, at the start and after each iteration."""
        return np.asarray(np.sum([each.costs for each in self.clusterings], axis=0))


def fit_as_published(
    features: Floats, evidence: Floats, method: Method, rng: np.random.Generator
) -> Classifier:
    """Finds two clusters in features scaled to 0 to 1. The one with more mean `evidence` is landslide."""
    span = _safe_divisor(np.ptp(features, axis=0))
    found = cluster(_subsample(features / span, rng), 2, method, rng)
    members = nearest(features / span, found.centres) == np.arange(2)[:, None]
    landslide = members @ (evidence - evidence.mean()) > 1e-9
    return Classifier.of(found.centres * span, landslide, np.diag(span**-2), np.ones(len(span)), found)


def fit_labelled(
    features: Floats, landslide: Mask, scene: Floats, method: Method, rng: np.random.Generator
) -> Classifier:
    """Clusters each class separately, and learns a metric. `scene` holds the features of random pixels."""
    spread = _safe_divisor(np.vstack([scene, features]).std(axis=0))
    scars, others = (features[of] / spread for of in (landslide, ~landslide))
    scar_groups, scar_search = _cluster_groups(scars, min(1 + len(scars) // 16, 3), method, rng)
    if sum(map(_scatter, scar_groups)) > _MAX_SPLIT_COST_RATIO * _scatter(scars):
        scar_groups = [scars]
    other_groups, other_search = _cluster_groups(others, min(1 + len(others) // 6, 12), method, rng)

    groups = scar_groups + other_groups
    is_scar = np.arange(len(groups)) < len(scar_groups)
    centres = np.array([group.mean(axis=0) for group in groups])
    shares = np.array([len(group) for group in groups]) / np.where(is_scar, len(scars), len(others))
    # A feature's weight is how well it separates the landslides' centres from the others.
    gaps = (centres[is_scar, None] - centres[~is_scar]) ** 2
    separation = shares[~is_scar] @ np.tensordot(shares[is_scar], gaps, 1)
    separation /= _safe_divisor(np.vstack([scars, others]).var(axis=0))
    relevance = np.maximum(separation / _safe_divisor(separation.max()), 1e-3)
    residuals = np.vstack([group - group.mean(axis=0) for group in groups])
    within = residuals.T @ residuals / max(len(residuals) - len(groups), 1)
    weighted = np.diag(max((within.diagonal() * relevance).mean(), 1e-6) / relevance)
    metric = np.linalg.inv((1 - _SHRINKAGE) * within + _SHRINKAGE * weighted) / np.outer(spread, spread)
    fitted = Classifier.of(centres * spread, is_scar, metric, relevance, scar_search, other_search)
    fitted = replace(fitted, offsets=fitted.offsets + np.log(shares))

    return replace(fitted, offsets=fitted.offsets - is_scar * _best_boundary(fitted.margin(scene.T)))


def _best_boundary(margins: Floats) -> float:
    """Returns the margin above which a map of these pixels has the highest expected F1.

    A margin is the log odds of a scar if scars are as common as other ground, as they usually are among the
    samples. Their share of the scene is found by expectation maximisation, and corrects those odds.
    """
    margins, share = np.sort(margins)[::-1], 0.5
    for _ in range(50):
        chance = expit(margins + logit(share))
        share = float(np.clip(chance.mean(), _LEAST_SHARE, 0.5))
    expected_f1 = 2 * chance.cumsum() / (np.arange(1, len(chance) + 1) + chance.sum())
    # The best boundary lies at a chance of half the best F1, whether or not a pixel is near it.
    return float(logit(np.clip(expected_f1.max() / 2, 0.1, 0.5)) - logit(share))


def fit_unlabelled(
    scene: Pixels,
    relevance: Floats,
    colours: tuple[str, ...],
    min_slope_deg: float,
    method: Method,
    rng: np.random.Generator,
) -> Classifier:
    """Clusters the scene. Clusters that are bare, and not almost wholly flat, count as landslide."""
    steep = ~(scene.slope_deg < min_slope_deg)
    # Steep ground, and above all its barest pixels, is oversampled so that rare scars get a centre.
    barest = np.argsort(np.where(steep, -bareness(scene.bands, colours), np.inf))[: MAX_CLUSTERED // 20]
    slopes, flats = (rng.permutation(np.flatnonzero(of)) for of in (steep, ~steep))
    chosen = np.concatenate([barest, flats[: MAX_CLUSTERED // 3], slopes])[:MAX_CLUSTERED]
    spread = _safe_divisor(scene.features[chosen].std(axis=0)) / np.sqrt(relevance)
    found = cluster(scene.features[chosen] / spread, _SCENE_CLUSTERS, method, rng)
    index = nearest(scene.features / spread, found.centres)
    used = np.unique(index)
    bands = np.array([np.median(scene.bands[index == each], axis=0) for each in used])
    landslide = _bare(bands, np.bincount(index)[used], scene.bands, colours) & [
        steep[index == each].mean() >= 0.1 for each in used
    ]
    return Classifier.of(found.centres[used] * spread, landslide, np.diag(spread**-2), relevance, found)


def bareness(bands: Floats, colours: tuple[str, ...]) -> Floats:
    """Returns the contrast of red with green and near infrared for (pixels, bands). Plants score low."""
    red = bands[:, colours.index("red")]
    others = [bands[:, colours.index(colour)] for colour in ("green", "nir") if colour in colours]
    return np.asarray(np.mean([contrast(red, other) for other in others], axis=0))


def _bare(clusters: Floats, sizes: NDArray[np.intp], scene: Floats, colours: tuple[str, ...]) -> Mask:
    """Marks the clusters that look like bare ground, compared with the greener half of the scene."""
    level = bareness(scene, colours)
    # Shade looks greenest, and counts for little in a mean.
    plants = scene[level <= np.median(level)].mean(axis=0)
    band, plant = (dict(zip(colours, each, strict=True)) for each in (clusters.T, plants))
    # This rules out shade, which is darker than plants, and meadows, which are greener than any soil.
    possible = (band["red"] > plant["red"]) & (contrast(band["green"], band["red"]) < 0.08)
    if "nir" in colours:
        # Water is dark in the near infrared.
        possible &= (band["nir"] > plant["nir"] / 4) & (contrast(band["nir"], band["red"]) < 0.5)
    rise = bareness(clusters, colours) - bareness(plants[None], colours)
    possible &= rise > 0.04
    # Some part of any forest is its barest. So there are scars only if a cluster is plainly one: as red as
    # soil, far barer than the plants, or as grey and bright as rock.
    redness = contrast(band["red"], band["green"])
    is_rock = (redness > -0.02) & (band["red"] > 2 * np.median(scene[:, colours.index("red")]))
    if "blue" in colours:
        # A dry clearing or a sunlit crown is as bright, but yellow.
        is_rock &= contrast(band["red"], band["blue"]) < 0.15
    plain = possible & ((redness > 0.05) | (rise > 0.15) | is_rock)
    bare = possible & (rise > 0.45 * rise[plain].max(initial=0))
    # The others are the scars' rims, unless they cover far more ground than those, as sunlit forest does.
    order = np.argsort(-rise)
    order = order[(bare & ~plain)[order]]
    bare[order] = sizes[order].cumsum() <= 2 * sizes[bare & plain].sum()
    return np.asarray(bare)


def _cluster_groups(
    points: Floats, k: int, method: Method, rng: np.random.Generator
) -> tuple[list[Floats], Clustering]:
    found = cluster(_subsample(points, rng), k, method, rng)
    index = nearest(points, found.centres)
    return [points[index == each] for each in np.unique(index)], found


def _scatter(points: Floats) -> float:
    return float(summed_distance(points, points.mean(axis=0, keepdims=True)))


def _subsample(points: Floats, rng: np.random.Generator) -> Floats:
    return rng.permutation(points)[:MAX_CLUSTERED]


def _safe_divisor(scale: Floats) -> Floats:
    return np.where(scale > 1e-12, scale, 1)
