"""Fits and scores one clustering method, before and after the slope filter."""

from dataclasses import dataclass

import numpy as np

from downwind_models.landslide.classifier import Mask, Pixels
from downwind_models.landslide.fitting import Fitter, Model, folds
from downwind_models.landslide.plugin import Method, MethodResult, Scores, Stage
from downwind_models.landslide.samples import Samples
from downwind_models.scores import Confusion


@dataclass(frozen=True)
class MethodRun:
    model: Model
    result: MethodResult


class Trial:
    """One method, which is fitted at once and scored later. With the same `seed`, all get the same folds."""

    def __init__(
        self, method: Method, fitter: Fitter, labelled: tuple[Samples, Pixels] | None, seed: int
    ) -> None:
        self._method, self._fitter, self._labelled = method, fitter, labelled
        self._seed, self._rng = seed, np.random.default_rng(seed)
        if labelled is None:
            self.model = fitter.unlabelled(method, self._rng)
        else:
            samples, points = labelled
            self._fold = folds(samples.row, samples.column, samples.landslide, self._rng)
            self.model = fitter.labelled(points, samples.landslide, method, self._rng)

    def with_method(self, method: Method) -> "Trial":
        return Trial(method, self._fitter, self._labelled, self._seed)

    def scored(self, *, filtered: bool) -> MethodRun:
        model, fitter = self.model, self._fitter
        scores: list[Scores | None] = [None, None]
        if self._labelled:
            samples, points = self._labelled
            scored, predicted = fitter.held_out(
                points, samples.landslide, self._fold, self._method, self._rng
            )
            if len(np.unique(samples.landslide[scored])) == 2:
                scores = [_scores(samples.landslide[scored], each[scored]) for each in predicted]
        shares = model.predict(fitter.scene).mean(axis=1)
        before, after = (Stage(share_of_scene=a, scores=b) for a, b in zip(shares, scores, strict=True))
        result = MethodResult(
            summed_distance=model.classifier.costs[-1],
            stalled_at=min(
                filter(None, (each.stalled_at for each in model.classifier.clusterings)), default=None
            ),
            before_filter=before,
            after_filter=after if filtered else None,
        )
        return MethodRun(model, result)


def _scores(truth: Mask, predicted: Mask) -> Scores:
    table = Confusion.of(truth, predicted)
    return Scores(
        points=len(truth),
        accuracy=table.accuracy,
        precision=table.precision(),
        recall=table.recall(),
        f1=table.f1(),
    )
