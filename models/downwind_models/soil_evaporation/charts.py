"""The report's charts."""

import numpy as np

from downwind_models.figures.charts import Panel, Series
from downwind_models.report import Report
from downwind_models.soil_evaporation.days import Days
from downwind_models.soil_evaporation.forecaster import Fitted, Forecast
from downwind_models.soil_evaporation.plugin import EvaporationResults
from downwind_models.soil_evaporation.series import LONGEST_SPAN_DAYS


def forecast_in_time(report: Report, days: Days, forecast: Forecast, target: str) -> None:
    day, dated = days.records.day, days.records.dated
    # No line is drawn across the months between two winters.
    breaks = np.flatnonzero(np.diff(day) > LONGEST_SPAN_DAYS) + 1
    at = np.insert(day, breaks, day[breaks - 1] + 1).astype(np.int64)
    outside = np.where(forecast.outside.any(axis=1), forecast.predicted, np.nan)
    low, high, linear, predicted, measured, outside = (
        np.insert(each, breaks, np.nan)
        for each in (forecast.low, forecast.high, forecast.linear, forecast.predicted, days.measured, outside)
    )
    series = [
        Series("Linear regression", linear, "orange"),
        Series("Forecast", predicted, "blue", low=low, high=high, band="90 % interval"),
        Series("Outside the training range", outside, "pink", "dots"),
        Series("Measurement", measured, "ink", "dots"),
    ]
    x, label = (at.astype("datetime64[D]"), "") if dated else (at + 1, "Row")
    report.chart("The forecast, day by day.", Panel(target, series, x, label))


def against_measured(report: Report, days: Days, fitted: Fitted, target: str) -> None:
    same, label = Series("Measurement", days.measured, "muted"), f"Measured ({target})"
    report.chart(
        "Measured training days against forecasts made without their block. On the line, the two agree.",
        *(
            Panel(title, [same, Series("Forecast", held_out, colour, "dots")], days.measured, label)
            for title, held_out, colour in (
                ("This model", fitted.held_out, "blue"),
                ("Linear regression", fitted.held_out_linear, "orange"),
            )
        ),
    )


def components_and_swarm(report: Report, results: EvaporationResults) -> None:
    eigenvalues = [
        Series("Eigenvalue", results.eigenvalues, "grey"),
        Series("Kept", results.eigenvalues[: results.parameters.components], "blue", "dots"),
    ]
    error = Series("Cross-validated mean squared error", results.swarm_curve, style="steps")
    report.chart(
        "The principal components, with those kept in blue, and the swarm's best error.",
        Panel("Principal components", eigenvalues, x_label="Component"),
        Panel("Particle swarm", [error], x_label="Iteration"),
    )
