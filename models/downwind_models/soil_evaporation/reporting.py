"""The report's words and tables."""

import numpy as np

from downwind_models.files.table import listed
from downwind_models.report import Report, shown
from downwind_models.soil_evaporation import charts
from downwind_models.soil_evaporation.days import Days
from downwind_models.soil_evaporation.forecaster import Fitted, Forecast
from downwind_models.soil_evaporation.model_file import Model
from downwind_models.soil_evaporation.plugin import EvaporationResults, Scores
from downwind_models.soil_evaporation.scores import NEAR_ZERO_SHARE
from downwind_models.soil_evaporation.series import LONGEST_SPAN_DAYS
from downwind_models.soil_evaporation.tuning import BLOCKS

_FEW_DAYS = 30
_SHOWN_COMPONENTS = 6


def write(
    report: Report,
    results: EvaporationResults,
    model: Model,
    days: Days,
    forecast: Forecast,
    training: tuple[Days, Fitted] | None,
) -> None:
    """`training` is None where the model is a saved one."""
    report.key_figures(
        {
            "Days forecast": results.forecast_days,
            "R², held out": _two_places(results.scores.r2),
            "R² of linear regression": _two_places(results.scores.linear.r2),
            "RMSE, held out": results.scores.rmse,
            "Days outside the training range": results.days_out_of_range,
        }
    )
    charts.forecast_in_time(report, days, forecast, results.target)
    _warn(report, results, model, days, forecast)

    report.heading("How good it is")
    report.text(
        f"The {results.scores.days:,} measured days were cut into {BLOCKS} blocks in time. Each block was "
        "forecast by a model that was scaled, reduced, tuned and fitted without it. The intervals come from "
        "those errors, and may be too narrow outside the training range or in a year unlike those fitted."
    )
    if training and training[1].interpolated_days:
        report.note(
            f"The model also learnt from {training[1].interpolated_days:,} days interpolated between "
            "measurements. None was scored, and none was made from a measurement that was held out."
        )
    _scores(report, "Training days, held out", results.scores)
    if training:
        charts.against_measured(report, *training, results.target)
    if results.forecast_scores:
        _scores(report, "Measured days of the forecast table that were not fitted", results.forecast_scores)
        report.text(f"Of these days, {results.forecast_coverage:.0%} lie within their 90 % interval.")

    report.heading("Inputs")
    _ranges(report, model, days, forecast)
    for each in [training[0], days] if training and training[0] is not days else [days]:
        _gaps(report, model, each)

    report.heading("The model")
    _model(report, results)


def _two_places(value: float | None) -> str | None:
    return None if value is None else f"{value:.2f}"


def _warn(report: Report, results: EvaporationResults, model: Model, days: Days, forecast: Forecast) -> None:
    scores = results.scores
    if scores.r2 is None or scores.r2 <= 0:
        report.warning("On held-out days the model did no better than their mean. Do not rely on it.")
    elif scores.rmse > 1.05 * scores.linear.rmse:
        report.warning("On held-out days linear regression did better. It is the column predicted_linear.")
    if scores.days < _FEW_DAYS:
        report.warning(f"With only {scores.days} measured days, the scores and intervals are rough.")
    if blind := int(np.isnan(forecast.predicted).sum()):
        report.warning(f"Rows with no input, and so with no forecast: {blind:,}.")
    mostly = 2 * forecast.outside.sum(axis=0) > np.isfinite(days.inputs).sum(axis=0)
    if mostly.any():
        report.warning(
            f"Most values of {listed([model.inputs[at] for at in np.flatnonzero(mostly)])} lie outside the "
            "training range. Check that both tables use the same units, and are of the same season."
        )
    elif 4 * results.days_out_of_range > results.forecast_days:
        report.warning(
            f"{results.days_out_of_range:,} of {results.forecast_days:,} days have an input outside the "
            "training range. forecast.csv marks them."
        )


def _scores(report: Report, caption: str, scores: Scores) -> None:
    rows = [
        (name, each.r2, each.rmse, None if (share := each.mean_relative_error) is None else f"{share:.1%}")
        for name, each in (("This model", scores), ("Linear regression", scores.linear))
    ]
    report.table(f"{caption} ({scores.days:,})", ["", "R²", "RMSE", "Mean relative error"], rows)
    report.text(
        f"The relative error leaves out days near zero, here {scores.days_near_zero:,}: those within "
        f"{shown(scores.near_zero)} of it, which is {NEAR_ZERO_SHARE:.0%} of the mean measurement."
    )


def _ranges(report: Report, model: Model, days: Days, forecast: Forecast) -> None:
    trained = model.forecaster.baseline.scaler.standard
    lowest, highest = np.fmin.reduce(days.inputs), np.fmax.reduce(days.inputs)
    report.table(
        "The range of each input",
        ["Input", "Fitted from", "to", "Forecast from", "to", "Days outside"],
        zip(
            model.inputs,
            trained.low,
            trained.high,
            lowest,
            highest,
            forecast.outside.sum(axis=0),
            strict=True,
        ),
    )


def _gaps(report: Report, model: Model, days: Days) -> None:
    missing = np.isnan(days.inputs)
    if not missing.any():
        return
    report.note(
        f"{days.file.name}: {missing.any(axis=1).sum():,} of {len(missing):,} days have gaps in an input. "
        f"Between values up to {LONGEST_SPAN_DAYS} days apart a gap is interpolated. Longer gaps, and those "
        "in precipitation, are estimated from the day's other inputs. A gap widens its day's interval."
    )
    left = np.isnan(model.forecaster.features.bridged(days.day, days.inputs)).sum(axis=0)
    rows = zip(model.inputs, missing.sum(axis=0) - left, left, strict=True)
    report.table(
        f"Gaps in {days.file.name}",
        ["Input", "Interpolated in time", "Estimated from other inputs"],
        [row for row in rows if any(row[1:])],
    )


def _model(report: Report, results: EvaporationResults) -> None:
    tuned = results.parameters
    report.text(
        f"The SVR uses {tuned.components} of {len(results.eigenvalues)} principal components, which hold "
        f"{results.variance_share:.1%} of the variance, with C = {shown(tuned.c)}, γ = {shown(tuned.gamma)} "
        f"and ε = {shown(tuned.epsilon)}."
    )
    charts.components_and_swarm(report, results)
    count = min(tuned.components, _SHOWN_COMPONENTS)
    rows = zip([*results.features, "Eigenvalue"], [*results.loadings, results.eigenvalues], strict=True)
    report.table(
        "Loadings: each feature's correlation with the first components",
        ["Feature", *(f"F{at + 1}" for at in range(count))],
        [[name, *(round(each, 2) for each in values[:count])] for name, values in rows],
    )
