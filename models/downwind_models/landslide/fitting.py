"""From pixels and labels to a model with its slope limit, and to scores on points that it has not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from downwind_models.landslide.classifier import (
    Classifier,
    Flags,
    Pixels,
    bareness,
    fit_as_published,
    fit_labelled,
    fit_unlabelled,
)
from downwind_models.landslide.clustering import Floats
from downwind_models.landslide.features import NeighbourhoodFeatures
from downwind_models.landslide.plugin import MIN_SLOPE_DEG, Method

FOLDS = 5
# Points in one square of this many pixels a side share their neighbours, and so their fold.
BLOCK = 32
MIN_POINTS = 3


@dataclass(frozen=True)
class Model:
    """`typical_margin` is that of the median fitted pixel, on whichever side."""

    classifier: Classifier
    min_slope_deg: float
    typical_margin: float

    def flat(self, slope_deg: NDArray[Any]) -> Flags:
        """Ground of unknown slope is not flat."""
        # Slopes are kept in half precision, so the limit is rounded as they were.
        return slope_deg < np.float16(self.min_slope_deg)

    def predict(self, pixels: Pixels) -> Flags:
        """(2, pixels): before and after the slope filter."""
        found = self.classifier.margin(pixels.features.T) > 0
        return np.array([found, found & ~self.flat(pixels.slope_deg)])

    def confidence_pct(self, margin: NDArray[np.float32]) -> NDArray[np.uint8]:
        """Above 50 for a landslide. A typical fitted pixel has 95, or 5."""
        return np.asarray(np.ceil(50 + 50 * np.tanh(margin * (1.47 / self.typical_margin))), np.uint8)


@dataclass(frozen=True)
class Fitter:
    """`scene` holds random pixels of the scene. `min_slope_deg` is the user's, if any."""

    scene: Pixels
    colours: tuple[str, ...]
    paper: bool
    min_slope_deg: float | None

    def unlabelled(self, method: Method, rng: np.random.Generator) -> Model:
        limit_deg = MIN_SLOPE_DEG if self.min_slope_deg is None else self.min_slope_deg
        if self.paper:
            evidence = bareness(self.scene.bands, self.colours)
            classifier = fit_as_published(self.scene.features, evidence, method, rng)
        else:
            relevance = NeighbourhoodFeatures(self.colours).usual_relevance
            classifier = fit_unlabelled(self.scene, relevance, self.colours, limit_deg, method, rng)
        return _model(classifier, limit_deg, self.scene)

    def labelled(self, points: Pixels, landslide: Flags, method: Method, rng: np.random.Generator) -> Model:
        limit_deg = self._limit_deg(points.slope_deg[landslide])
        if self.paper:
            classifier = fit_as_published(points.features, landslide.astype(float), method, rng)
        else:
            kept = _not_for_the_filter(points, landslide, limit_deg)
            features = points.features[kept]
            classifier = fit_labelled(features, landslide[kept], self.scene.features, method, rng)
        return _model(classifier, limit_deg, points)

    def held_out(
        self,
        points: Pixels,
        landslide: Flags,
        fold: NDArray[np.intp],
        method: Method,
        rng: np.random.Generator,
    ) -> tuple[Flags, Flags]:
        """Which points could be scored, and `Model.predict` of each by a model fitted without its fold."""
        scored, predicted = np.zeros(len(points), np.bool_), np.zeros((2, len(points)), np.bool_)
        for each in np.unique(fold):
            out = fold == each
            if len(np.unique(landslide[~out])) == 2:
                model = self.labelled(points[~out], landslide[~out], method, rng)
                scored[out], predicted[:, out] = True, model.predict(points[out])
        return scored, predicted

    def _limit_deg(self, scar_slopes_deg: Floats) -> float:
        if self.min_slope_deg is not None:
            return self.min_slope_deg
        known_deg = scar_slopes_deg[~np.isnan(scar_slopes_deg)]
        if self.paper or (known_deg < MIN_SLOPE_DEG).sum() <= len(known_deg) / 10:
            return MIN_SLOPE_DEG
        # Checked landslides overrule a limit from another region's rock.
        return round(0.75 * float(np.quantile(known_deg, 0.1, method="lower")), 1)


def folds(
    row: NDArray[np.intp], column: NDArray[np.intp], landslide: Flags, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Each point's fold. Blocks are dealt out in the order of their share of landslides."""
    block = np.unique(row // BLOCK * (column.max() + 1) + column // BLOCK, return_inverse=True)[1]
    share = np.bincount(block, landslide) / np.bincount(block)
    order = np.lexsort((rng.random(len(share)), share))
    return np.asarray(np.argsort(order)[block] % FOLDS)


def _not_for_the_filter(points: Pixels, landslide: Flags, limit_deg: float) -> Flags:
    """All but the points on flat ground that look like scars, which would teach that scars are none."""
    features = points.features / (points.features.std(axis=0) + 1e-12)
    to_scars = np.linalg.norm(features - np.median(features[landslide], axis=0), axis=1)
    alike = to_scars < np.quantile(to_scars[landslide], 0.9)
    kept = landslide | ~(alike & (points.slope_deg < limit_deg))
    return np.asarray(kept | ((kept & ~landslide).sum() < MIN_POINTS))


def _model(classifier: Classifier, limit_deg: float, fitted: Pixels) -> Model:
    typical = float(np.median(np.abs(classifier.margin(fitted.features.T))))
    return Model(classifier, limit_deg, typical if 0 < typical < np.inf else 1)
