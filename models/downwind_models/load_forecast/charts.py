"""The pictures of a load forecast."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from downwind_models.gas.grades import GRADE_COLOURS
from downwind_models.load_forecast.land import NO_DATA, Land
from downwind_models.load_forecast.plugin import AreaLoad, ClassLoad, Load
from downwind_models.load_forecast.rules import Classes
from downwind_models.pictures import SERIES_COLOURS, show_raster
from downwind_models.report import Report

_OPEN, _BUILT = "#eef1f4", "#b9c1cb"
_CLASS_COLOURS = (*SERIES_COLOURS, "#8a5a2b", "#c9a400", "#7f8fe0", "#f0a0a0")
_MAX_BARS = 25


def land_use(report: Report, land: Land, future: Classes, years: tuple[int, int, int]) -> None:
    legend = {"no load": _OPEN}
    legend |= {land.names[at]: _CLASS_COLOURS[n % len(_CLASS_COLOURS)] for n, at in enumerate(land.loaded)}
    colours = np.array([legend.get(name, _OPEN) for name in land.names] + [_BUILT], object)
    changes = np.where((future == land.now) & land.is_loaded(future), len(land.names), future)
    changes = np.where(land.is_loaded(land.now) & ~land.is_loaded(future), len(land.names) + 1, changes)
    legend |= {"load, unchanged": _BUILT}
    if (changes > len(land.names)).any():
        legend["load lost"] = "black"
    with report.picture(
        f"Land use in {years[2]}, and the cells that change after {years[1]}.", 4.8
    ) as figure:
        for axes, title, kinds in zip(
            figure.subplots(1, 2), (years[2], "Change"), (future, changes), strict=True
        ):
            _show_kinds(axes, land, kinds, [*colours, "black"])
            axes.set_title(str(title))
        _legend(figure, legend)


def load(report: Report, land: Land, load_mw: NDArray[Any], growth_mw: NDArray[Any], year: int) -> None:
    reach = float(np.nanmax(np.abs(growth_mw))) or 1
    panels: tuple[tuple[str, NDArray[Any], dict[str, Any]], ...] = (
        (f"Load in {year}", load_mw, {"cmap": "YlOrBr", "vmin": 0}),
        ("Growth", growth_mw, {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}),
    )
    with report.picture("Each cell's load, and its growth.", 4.8) as figure:
        for axes, (title, values, options) in zip(figure.subplots(1, 2), panels, strict=True):
            image = _show(axes, land, values, **options)
            figure.colorbar(image, ax=axes, location="bottom", shrink=0.7, label="MW a cell")
            axes.set_title(title)


def errors(report: Report, land: Land, future: Classes, actual: Classes) -> None:
    legend = {"rightly unchanged": _OPEN, "false alarm": "#d4640a", "miss": "#1657b5", "hit": "black"}
    legend["load before, or not on the map"] = _BUILT
    kinds = land.is_loaded(future) + 2 * land.is_loaded(actual)
    kinds[land.is_loaded(land.now) | (actual == NO_DATA)] = 4
    with report.picture("New load as forecast, and as it came.", 6) as figure:
        _show_kinds(figure.add_subplot(), land, kinds, list(legend.values()))
        _legend(figure, legend)


def classes(report: Report, loads: Mapping[str, ClassLoad], year: int) -> None:
    with report.picture("Peak load by class, with its range.", 1.2 + 0.3 * len(loads)) as figure:
        _bars(figure, list(loads), list(loads.values()), year)
        figure.legend(loc="outside lower center", ncols=2)


def supply_areas(report: Report, areas: Sequence[AreaLoad], year: int) -> None:
    fullest = sorted(areas, key=lambda area: -area.load_mw / ((area.capacity_mw or np.inf) + 1e-9))[
        :_MAX_BARS
    ]
    caption = "Peak load with its range, in the supply areas that are nearest to their capacity."
    with report.picture(caption, 1.2 + 0.3 * len(fullest)) as figure:
        axes = _bars(figure, [area.name for area in fullest], fullest, year)
        capacities = np.array([area.capacity_mw for area in fullest], float)
        style: dict[str, Any] = {"markersize": 18, "markeredgewidth": 2.5, "color": GRADE_COLOURS["severe"]}
        axes.plot(capacities, range(len(fullest)), "|", label="capacity", **style)
        figure.legend(loc="outside lower center", ncols=3)


def _bars(figure: Figure, names: Sequence[str], loads: Sequence[Load], year: int) -> Axes:
    axes, places = figure.add_subplot(), np.arange(len(loads))
    now, peak, low, high = np.array([(e.load_now_mw, e.load_mw, e.low_mw, e.high_mw) for e in loads]).T
    axes.barh(places - 0.2, now, 0.36, color=_BUILT, label="present")
    axes.barh(places + 0.2, peak, 0.36, xerr=[peak - low, high - peak], capsize=2, label=str(year))
    axes.set_yticks(places, [name[:30] for name in names])
    axes.set(xlabel="MW", ylim=(len(loads) - 0.4, -0.6))
    return axes


def _show(axes: Axes, land: Land, values: NDArray[Any], **options: Any) -> Any:
    """Draws only the box round the study area."""
    rows, columns = find_objects(land.inside.view(np.uint8))[0]
    part = values[rows, columns]
    image = show_raster(axes, part, land.grid.part(rows.start, columns.start, *part.shape[:2]), **options)
    axes.locator_params(nbins=3)
    return image


def _show_kinds(axes: Axes, land: Land, kinds: NDArray[Any], colours: Sequence[str]) -> None:
    palette = np.rint(255 * to_rgba_array([*colours, "none"])).astype(np.uint8)
    _show(axes, land, palette[land.mapped(kinds.astype(np.uint8), len(colours))])


def _legend(figure: Figure, colours: Mapping[str, str]) -> None:
    patches = [Patch(color=colour) for colour in colours.values()]
    figure.legend(patches, [name[:30] for name in colours], loc="outside lower center", ncols=5)
