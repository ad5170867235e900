"""The pictures and tables of the gas models' reports."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from downwind_models.gas.channels import Floats
from downwind_models.gas.gases import GASES
from downwind_models.gas.grades import GRADE_COLOURS, GRADE_NAMES
from downwind_models.gas.limits import LimitSet
from downwind_models.pictures import SERIES_COLOURS
from downwind_models.report import Report

_HAZARDS = ("light", "moderate", "severe")
_LIMIT_COLOURS = ("#9c7f00", "#d4640a", "#b0122c")
_MARKERS = {"safe": ".", "unknown": "X", "light": "o", "moderate": "^", "severe": "s"}
_POINTS = 1500


def gases(report: Report, ppm: Floats, limits: LimitSet) -> None:
    measured = np.flatnonzero(~np.isnan(ppm).all(axis=0))
    if not measured.size:
        return
    step = math.ceil(len(ppm) / _POINTS)
    starts = np.arange(0, len(ppm), step)
    peaks = np.fmax.reduceat(ppm, starts)
    columns = 1 if len(measured) < 3 else 2
    rows = math.ceil(len(measured) / columns)
    caption = "Each gas in the file's order, with its first limit and any others that it comes near."
    caption += f" A point is the highest of {step:,} readings." * (step > 1)
    with report.picture(caption, 0.6 + 1.6 * rows) as figure:
        for place, gas in enumerate(measured, 1):
            axes = figure.add_subplot(rows, columns, place, title=f"{GASES[gas].label}, ppm")
            axes.plot(starts + 1, peaks[:, gas], marker=".", markersize=1.5, linewidth=1)
            shown = max(int((limits.ppm[gas] <= 3 * np.nanmax(peaks[:, gas])).sum()), 1)
            for name, colour, limit, dashes in zip(
                _HAZARDS[:shown], _LIMIT_COLOURS, limits.ppm[gas], (":", "--", "-"), strict=False
            ):
                axes.axhline(limit, color=colour, linewidth=1, linestyle=dashes, label=name)
        lines = {line.get_label(): line for axes in figure.axes for line in axes.lines[1:]}
        figure.legend(handles=list(lines.values()), loc="outside upper right", ncols=3)
        figure.supxlabel("Reading", fontsize="medium")


def positions(report: Report, lon: Floats, lat: Floats, grade: NDArray[Any]) -> None:
    placed = np.isfinite(lon + lat)
    if not placed.any():
        return
    with report.picture(
        "Where the readings were taken, at all heights. Worse grades lie on top.", 4.6
    ) as figure:
        axes = figure.add_subplot(xlabel="Longitude", ylabel="Latitude")
        for number, name in enumerate(GRADE_NAMES):
            if (rows := placed & (grade == number)).any():
                edge = "none" if name == "safe" else "#4d5a69"
                look: dict[str, Any] = {"color": GRADE_COLOURS[name], "mec": edge, "mew": 0.4, "label": name}
                axes.plot(lon[rows], lat[rows], _MARKERS[name], **look)
        axes.set_aspect(1 / max(math.cos(math.radians(lat[placed].mean())), 0.01), adjustable="datalim")
        figure.legend(loc="outside upper right", ncols=5)


def curves(report: Report, ga_curve: Floats, bp_curve: Floats) -> None:
    with report.picture(
        "The error on the training rows. The default network's loss grows stricter as it goes.", 3
    ) as figure:
        ga, bp = figure.subplots(1, 2)
        ga.plot(ga_curve)
        ga.set(title="Genetic algorithm", xlabel="Generation", ylabel="Lowest sum of squared errors")
        bp.semilogy(bp_curve, color=SERIES_COLOURS[1], linewidth=0.8)
        bp.set(title="Backpropagation", xlabel="Iteration", ylabel="Loss")


def confusion(report: Report, counts: NDArray[np.intp]) -> None:
    names = ("safe", *_HAZARDS)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    caption = "Held-out rows by label and grade. Below the diagonal, the network is milder than the label."
    with report.picture(caption, 3) as figure:
        axes = figure.add_subplot(xlabel="The network's grade", ylabel="Label")
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect=0.55)
        axes.set_xticks(range(4), names)
        axes.set_yticks(range(4), names)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour)


def limits_table(report: Report, limits: LimitSet) -> None:
    report.table(
        f"Where each grade starts, in ppm ({limits.id})",
        ["Gas", "Light", "Moderate", "Severe", "Source"],
        [(gas.label, *limits.gases[gas.id].ppm, limits.gases[gas.id].source) for gas in GASES],
    )
