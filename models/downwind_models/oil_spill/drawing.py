"""The pictures of the report."""

from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from downwind_models.files.geo_export import polygons
from downwind_models.oil_spill.chart import pasted
from downwind_models.oil_spill.maps import Maps
from downwind_models.oil_spill.sea import Box, Mask
from downwind_models.oil_spill.sightings import Sighting
from downwind_models.oil_spill.timeline import duration
from downwind_models.pictures import SERIES_COLOURS, show_raster
from downwind_models.report import Report

_LAND = ListedColormap(["#c9c2b4"])
# Without their palest end, so that one member's oil is told from none.
_PROBABILITY = ListedColormap(colormaps["YlOrBr"](np.linspace(0.17, 0.85, 64)))
_ARRIVAL = ListedColormap(colormaps["magma"](np.linspace(0.25, 0.95, 64)))
_LINES: dict[str, dict[str, Any]] = {
    "Earlier": {"color": SERIES_COLOURS[3], "linestyle": ":"},
    "Later": {"color": SERIES_COLOURS[0]},
    "Forecast": {"color": "black"},
    "Observed": {"color": SERIES_COLOURS[5], "linestyle": "--"},
}


class Drawing:
    def __init__(self, maps: Maps, earlier: Sighting, observed: Sighting | None) -> None:
        self._maps, chart = maps, maps.chart
        self._grid = chart.grid_of(maps.box)
        self._outlines: dict[str, Any] = {}
        view = maps.reached
        for name, each in (("Earlier", earlier), ("Later", chart.later), ("Observed", observed)):
            if each:
                self._outlines[name] = each.outline.on(chart.grid_of(chart.box_of(each)))
                view = view.joined(chart.box_of(each))
        self._view = view.widened(max(view.shape) // 12 + 2)
        self._land = np.where(chart.land(self._view), np.float32(1), np.float32(np.nan))

    def forecast(self, report: Report) -> None:
        forecast, timeline = self._maps.forecast, self._maps.timeline
        self._outlines["Forecast"] = [shape for _, shape in polygons(forecast.oil[-1], self._grid)]
        caption = f"The forecast for {timeline.text(timeline.times_s[-1])}, over the share of runs with oil."
        with report.picture(caption, 5) as figure:
            self._probability(figure, forecast.votes[-1] / np.float32(forecast.members), *self._outlines)

        times_s = list(forecast.frames)

        def draw(figure: Figure, frame: int) -> None:
            # Fixed margins: fitting them to each frame takes as long as drawing it.
            figure.set_layout_engine(None)
            figure.subplots_adjust(left=0.1, bottom=0.17, right=0.98, top=0.93)
            axes = self._probability(figure, forecast.frames[times_s[frame]], "Later")
            axes.set_title(f"{timeline.text(times_s[frame])}, after {duration(times_s[frame])}")

        report.animation("The slick as time goes on.", draw, len(times_s))
        unit, unit_s = ("Hours", 3600) if timeline.times_s[-1] >= 5400 else ("Minutes", 60)
        with report.picture(
            "The earliest that any run's oil arrives. Blank water is no promise of none.", 4.6
        ) as figure:
            axes = figure.add_subplot()
            arrival = np.where(forecast.reached > 0, forecast.arrival_s / unit_s, np.nan)
            image = show_raster(
                axes, arrival, self._grid, cmap=_ARRIVAL, vmin=0, vmax=timeline.times_s[-1] / unit_s
            )
            figure.colorbar(image, label=f"{unit} after the later outline", shrink=0.7)
            self._finish(axes, "Later")

    def calibration(self, report: Report, calibrated: Mask, box: Box) -> None:
        with report.picture(
            "The calibration run (shaded), from the earlier outline to the later one's area.", 4
        ) as figure:
            axes = figure.add_subplot()
            shaded = np.where(pasted(calibrated, box, self._view), np.float32(0.3), np.float32(np.nan))
            show_raster(axes, shaded, self._maps.chart.grid_of(self._view), cmap=_PROBABILITY, vmin=0, vmax=1)
            self._finish(axes, "Earlier", "Later")

    def _probability(self, figure: Figure, share: NDArray[Any], *outlines: str) -> Axes:
        axes = figure.add_subplot()
        image = show_raster(
            axes, np.where(share > 0, share, np.nan), self._grid, cmap=_PROBABILITY, vmin=0, vmax=1
        )
        figure.colorbar(image, label="Probability of oil", shrink=0.7)
        self._finish(axes, *outlines)
        return axes

    def _finish(self, axes: Axes, *outlines: str) -> None:
        grid = self._maps.chart.grid_of(self._view)
        show_raster(axes, self._land, grid, cmap=_LAND, zorder=-1)
        for name in outlines:
            rings = shapely.get_rings(shapely.get_parts(self._outlines[name]))
            xy, ring = shapely.get_coordinates(rings, return_index=True)
            xy = np.insert(xy, np.flatnonzero(np.diff(ring)) + 1, np.nan, axis=0)
            axes.add_line(Line2D(xy[:, 0], xy[:, 1], label=name, linewidth=1.1, **_LINES[name]))
        axes.set_xlabel(
            "Longitude and latitude" if grid.in_degrees else grid.crs.name if grid.crs else "Metres"
        )
        axes.figure.legend(loc="outside lower center", ncols=len(outlines))
