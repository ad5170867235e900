"""The report's pictures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from downwind_models.pictures import SERIES_COLOURS
from downwind_models.report import Report
from downwind_models.soil_evaporation.days import Days
from downwind_models.soil_evaporation.forecaster import Fitted, Forecast
from downwind_models.soil_evaporation.plugin import EvaporationResults
from downwind_models.soil_evaporation.series import LONGEST_SPAN_DAYS, Floats

_MODEL, _LINEAR, _, _GREY, _, _FLAG = SERIES_COLOURS


def forecast_in_time(report: Report, days: Days, forecast: Forecast, target: str) -> None:
    day = days.records.day + (not days.records.dated)
    # No line is drawn across the months between two winters.
    breaks = np.flatnonzero(np.diff(day) > LONGEST_SPAN_DAYS) + 1
    at = np.insert(day, breaks, day[breaks])
    low, high, linear, predicted = (
        np.insert(each, breaks, np.nan)
        for each in (forecast.low, forecast.high, forecast.linear, forecast.predicted)
    )
    outside, size = forecast.outside.any(axis=1), 3 if len(day) < 500 else 1.2
    with report.picture("The forecast, day by day.") as figure:
        axes = figure.add_subplot(ylabel=target)
        axes.fill_between(at, low, high, color=_MODEL, alpha=0.16, linewidth=0, label="90 % interval")
        axes.plot(at, linear, color=_LINEAR, linewidth=0.8, label="Linear regression")
        axes.plot(at, predicted, color=_MODEL, marker="." if len(day) < 40 else "", label="Forecast")
        if np.isfinite(days.measured).any():
            axes.plot(day, days.measured, "o", color="black", markersize=size, label="Measured")
        if outside.any():
            marks, place = (day[outside], np.full(outside.sum(), 0.02)), axes.get_xaxis_transform()
            axes.plot(*marks, "|", color=_FLAG, transform=place, label="Outside the training range")
        if days.records.dated:
            axes.set_xlim(day[0] - 2, day[-1] + 2)
            axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))  # type: ignore[no-untyped-call]
            axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        else:
            axes.set_xlabel("Row")
        figure.legend(loc="outside upper center", ncols=5)


def against_measured(report: Report, days: Days, fitted: Fitted, target: str) -> None:
    caption = "Measured training days against forecasts made without their block. On the line, the two agree."
    with report.picture(caption) as figure:
        left = figure.add_subplot(1, 2, 1, title="This model", ylabel="Forecast")
        right = figure.add_subplot(1, 2, 2, title="Linear regression", sharex=left, sharey=left)
        _scatter(left, days.measured, fitted.held_out, _MODEL, target)
        _scatter(right, days.measured, fitted.held_out_linear, _LINEAR, target)


def _scatter(axes: Axes, measured: Floats, predicted: Floats, colour: str, target: str) -> None:
    axes.plot(*2 * [[np.nanmin(measured), np.nanmax(measured)]], color=_GREY, linewidth=0.8)
    axes.plot(measured, predicted, "o", color=colour, markersize=3.5, alpha=0.6, markeredgewidth=0)
    axes.set_xlabel(f"Measured {target}")


def components_and_swarm(report: Report, results: EvaporationResults) -> None:
    number = np.arange(len(results.eigenvalues)) + 1
    caption = "The principal components, with those kept in blue, and the swarm's best error."
    with report.picture(caption, 2.9) as figure:
        left = figure.add_subplot(1, 2, 1, title="Eigenvalue", xlabel="Component")
        colours = [_MODEL if each <= results.parameters.components else "#c8ced6" for each in number]
        left.bar(number, results.eigenvalues, color=colours)
        right = figure.add_subplot(1, 2, 2, title="Cross-validated mean squared error", xlabel="Iteration")
        right.plot(results.swarm_curve, drawstyle="steps-post")
        for axes in (left, right):
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
