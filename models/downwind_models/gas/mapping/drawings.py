"""The pictures of the reports. Axes are metres from the middle of the survey."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.patches import Circle, Patch

from downwind_models.gas.gases import GAS_IDS, GASES
from downwind_models.gas.grades import GRADE_COLOURS, GRADE_NAMES
from downwind_models.gas.mapping.estimate import Estimate
from downwind_models.gas.mapping.exports import height_name
from downwind_models.gas.mapping.site_model import SiteModel
from downwind_models.gas.mapping.waypoints import Waypoint
from downwind_models.pictures import SERIES_COLOURS
from downwind_models.report import Report

_GRADES = ListedColormap([GRADE_COLOURS[name] for name in GRADE_NAMES])
_HEAT = "magma_r"
_MOST_DOTS = 5000


def zones(report: Report, found: Estimate, route: list[Waypoint]) -> None:
    layer = 0 if found.model.has_heights else 1
    caption = (
        f"Estimated zones at {height_name(found.heights_m[layer])}. Dots are readings at that height, "
        "circles the likely sources, and numbers the waypoints to fly next, at any height."
    )
    rows, columns = found.grid.shape
    with report.picture(caption, min(max(7.5 * rows / columns, 3), 6.5)) as figure:
        axes = figure.add_subplot(xlabel="East, m", ylabel="North, m")
        _layer(axes, found, layer)
        frame = found.model.frame
        for number, each in enumerate(route, 1):
            box = {"boxstyle": "round,pad=0.15", "color": SERIES_COLOURS[0]}
            at = each.x - frame.east_m, each.y - frame.north_m
            axes.text(*at, str(number), color="white", ha="center", va="center", size=8, bbox=box)
        handles = [Patch(color=GRADE_COLOURS[name], label=name) for name in GRADE_NAMES]
        figure.legend(handles=handles, loc="outside upper right", ncols=5)
    if others := [number for number in range(len(found.heights_m)) if number != layer]:
        lines = math.ceil(len(others) / 3)
        with report.picture(
            "The other layers.", lines * min(max(2.6 * rows / columns, 1.2), 3) + 0.7
        ) as figure:
            for place, number in enumerate(others, 1):
                axes = figure.add_subplot(lines, 3, place, title=f"At {height_name(found.heights_m[number])}")
                _layer(axes, found, number)
    _doubt(report, found, layer)


def _layer(axes: Axes, found: Estimate, layer: int) -> None:
    axes.imshow(
        found.cells.grade[layer],
        cmap=_GRADES,
        vmin=-0.5,
        vmax=4.5,
        extent=_extent(found),
        interpolation="nearest",
    )
    axes.set_autoscale_on(False)
    xyz = found.model.air.track.xyz
    xyz = xyz[found.layers.of(xyz[:, 2]) == layer]
    axes.plot(*xyz[:: len(xyz) // _MOST_DOTS + 1, :2].T, ".", color="#1c2430", markersize=0.7)
    _sources(axes, found.model)


def _doubt(report: Report, found: Estimate, layer: int) -> None:
    if (gas := _worst_gas(found.model)) is None:
        return
    caption = (
        f"{GASES[gas].label} at {height_name(found.heights_m[layer])}. Grey is where evidence is too thin."
    )
    with report.picture(caption, 3.4) as figure:
        pair = figure.subplots(1, 2, sharey=True)
        norm = _norm(found.model, gas)
        for axes, title, values in zip(
            pair, ("Estimate", "Upper bound"), (found.cells.ppm, found.cells.upper_ppm), strict=True
        ):
            image = axes.imshow(
                np.maximum(values[layer, ..., gas], 1e-9), cmap=_HEAT, norm=norm, extent=_extent(found)
            )
            axes.set(title=title, facecolor=GRADE_COLOURS["unknown"])
        figure.colorbar(image, ax=pair, label="ppm", shrink=0.8, format="%g")


def samples(report: Report, model: SiteModel) -> None:
    gas = _worst_gas(model)
    with report.picture(
        "The readings at all heights with lag undone, and each source's 90 % circle.", 5
    ) as figure:
        axes = figure.add_subplot(xlabel="East, m", ylabel="North, m", aspect=1)
        xy = model.air.track.xyz[:, :2]
        if gas is None:
            axes.plot(*xy[:: len(xy) // _MOST_DOTS + 1].T, ".")
            return
        ppm = model.air.ppm[:, gas]
        rows = np.argsort(ppm, kind="stable")[: np.isfinite(ppm).sum()][:: -(len(ppm) // _MOST_DOTS + 1)][
            ::-1
        ]
        dots = axes.scatter(
            xy[rows, 0], xy[rows, 1], 12, np.maximum(ppm[rows], 1e-9), cmap=_HEAT, norm=_norm(model, gas)
        )
        axes.set_facecolor("#e9edf2")
        figure.colorbar(dots, label=f"{GASES[gas].label}, ppm", shrink=0.8, format="%g")
        _sources(axes, model)


def _sources(axes: Axes, model: SiteModel) -> None:
    for source in model.sources:
        x_m, y_m = model.frame.xy(source.lat, source.lon)[0]
        axes.add_patch(
            Circle((x_m, y_m), source.radius_m, fill=False, color=SERIES_COLOURS[0], linewidth=1.3)
        )
        axes.plot(x_m, y_m, "+", color=SERIES_COLOURS[0])


def _worst_gas(model: SiteModel) -> int | None:
    if model.sources:
        return GAS_IDS.index(model.sources[0].gas)
    return max(
        model.models,
        key=lambda gas: model.models[gas].samples.ppm.max() / model.limits.ppm[gas, 0],
        default=None,
    )


def _norm(model: SiteModel, gas: int) -> LogNorm:
    light_ppm = model.limits.ppm[gas, 0]
    return LogNorm(light_ppm / 10, max(np.nanmax(model.air.ppm[:, gas]), light_ppm), clip=False)


def _extent(found: Estimate) -> tuple[float, float, float, float]:
    (left, bottom, right, top), frame = found.grid.bounds, found.model.frame
    return left - frame.east_m, right - frame.east_m, bottom - frame.north_m, top - frame.north_m
