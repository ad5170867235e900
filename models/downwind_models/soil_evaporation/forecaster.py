"""The whole model on arrays: fit it to a season, score it on blocks that it never saw, and forecast."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri

from downwind_models.errors import InputError
from downwind_models.soil_evaporation.features import Features
from downwind_models.soil_evaporation.regression import Linear, Regression
from downwind_models.soil_evaporation.scaling import Scaler
from downwind_models.soil_evaporation.series import Floats, History, Mask
from downwind_models.soil_evaporation.tuning import BLOCKS, Search, Season, tune

COVERAGE = 0.9
FEWEST_MEASURED_DAYS = 10
MOST_TRAINING_DAYS = 20_000


@dataclass(frozen=True)
class Interval:
    """Half the width is `base` + `growth` × |forecast|, since errors grow with evaporation."""

    base: float
    growth: float

    @classmethod
    def fit(cls, predicted: Floats, measured: Floats) -> "Interval":
        """Conformal: scaled until it covers ⌈0.9 (n + 1)⌉ of the n held-out errors, which are in time order.

        Errors last for weeks, and a new season may be like the worst block, so 90 % of each is covered too.
        """
        size, error = np.abs(predicted), np.abs(predicted - measured)
        if not error.any():
            return cls(0.0, 0.0)
        base, growth = nnls(np.column_stack([np.ones(len(size)), size]), error)[0]
        # A forecast of nothing is not certain either.
        base = max(base, error.mean() / 4)
        ratio = error / (base + growth * size)
        scale = max(
            np.sort(ratio)[math.ceil(COVERAGE * (len(ratio) + 1)) - 1],
            *(np.quantile(block, COVERAGE) for block in np.array_split(ratio, BLOCKS)),
        )
        return cls(float(scale * base), float(scale * growth))

    def half_width(self, predicted: Floats) -> Floats:
        return self.base + self.growth * np.abs(predicted)


@dataclass(frozen=True)
class Forecast:
    """By day. All four values are NaN on a day with no input. `outside` is by day and input."""

    predicted: Floats
    low: Floats
    high: Floats
    linear: Floats
    outside: Mask


@dataclass(frozen=True)
class Forecaster:
    """`baseline` is least squares on the inputs as they are, and `sensitivity` its steadier ridge slopes."""

    features: Features
    histories: dict[int, History]
    regression: Regression
    baseline: Linear
    sensitivity: Floats
    interval: Interval

    def predict(self, day: Floats, inputs: Floats) -> Forecast:
        """`day` rises, in whole days of the training calendar. `inputs` is by day and input, NaN in gaps."""
        bridged = self.features.bridged(day, inputs)
        histories = {
            at: replace(own, usual=self.histories[at].usual).beside(self.histories[at])
            for at, own in self.features.histories(day, inputs).items()
        }
        blind = np.where(np.isnan(bridged).all(axis=1), np.nan, 0)
        predicted = self.regression.predict(self.features.columns(day, bridged, histories)) + blind
        scaler = self.baseline.scaler
        guessed = ndtri((1 + COVERAGE) / 2) * np.sqrt(scaler.doubt(np.isnan(inputs), self.sensitivity))
        half = np.hypot(self.interval.half_width(predicted), guessed)
        return Forecast(
            predicted,
            np.clip(predicted - half, self.regression.floor, None),
            predicted + half,
            self.baseline.predict(bridged) + blind,
            (inputs < scaler.standard.low) | (inputs > scaler.standard.high),
        )


@dataclass(frozen=True)
class Fitted:
    """`held_out` and `held_out_linear` are by day: forecasts made without its block, NaN if not measured."""

    forecaster: Forecaster
    held_out: Floats
    held_out_linear: Floats
    swarm_curve: Floats
    interpolated_days: int


def fit(
    day: Floats,
    inputs: Floats,
    measured: Floats,
    features: Features,
    search: Search,
    rng: np.random.Generator,
    *,
    interpolate: bool = False,
    other_days: dict[int, History] | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Fitted:
    """`measured` is NaN on days with no measurement. `other_days` adds to the histories of `inputs`."""
    bridged, histories = features.bridged(day, inputs), features.histories(day, inputs)
    if other_days:
        histories = {at: own.beside(other_days[at]) for at, own in histories.items()}
    measured = np.where(np.isnan(bridged).all(axis=1), np.nan, measured)
    season = Season(day, features.columns(day, bridged, histories), measured, features, interpolate)
    rows, target = season.training()
    count = int(np.isfinite(measured).sum())
    _check(count, target)

    def fitted(part: Season, search: Search, stage: int) -> tuple[Regression, Linear, Floats]:
        flown = tune(part, search, rng, lambda share: progress((stage + share) / (BLOCKS + 1)))
        rows, target = part.training()
        baseline = Linear.fit(Scaler.fit(bridged[rows]), bridged[rows], target, ridge=False)
        return part.problem(search).solve(flown.best), baseline, flown.costs

    # The swarm flies again for each block. Its own lowest error would flatter, being the best of many tries.
    held_out, held_out_linear = np.full((2, len(day)), np.nan)
    for stage, (rest, block) in enumerate(season.folds()):
        regression, baseline, _ = fitted(rest, search.rough, stage)
        held_out[block] = regression.predict(season.columns[block])
        held_out_linear[block] = baseline.predict(bridged[block])

    regression, baseline, curve = fitted(season, search, BLOCKS)
    sensitivity = Linear.fit(baseline.scaler, bridged[rows], target, ridge=True).slopes
    interval = Interval.fit(held_out[np.isfinite(measured)], measured[np.isfinite(measured)])
    forecaster = Forecaster(features, histories, regression, baseline, sensitivity, interval)
    return Fitted(forecaster, held_out, held_out_linear, curve, len(rows) - count)


def _check(measured_days: int, target: Floats) -> None:
    if measured_days < FEWEST_MEASURED_DAYS:
        raise InputError(
            f"Fitting needs {FEWEST_MEASURED_DAYS} days with a measurement and an input, not {measured_days}."
        )
    if len(target) > MOST_TRAINING_DAYS:
        raise InputError(
            f"There are {len(target):,} days to learn from; the limit is {MOST_TRAINING_DAYS:,}."
        )
    if np.ptp(target) == 0:
        raise InputError(f"The target is {target[0]:g} on every day, so there is nothing to learn.")
