"""The maps of the report."""

import numpy as np

from downwind_models.figures.maps import Frames, Outline, Raster
from downwind_models.figures.scales import Amounts, Classes
from downwind_models.files.geo_export import polygons
from downwind_models.oil_spill.chart import pasted
from downwind_models.oil_spill.maps import Maps
from downwind_models.oil_spill.sea import Box, Mask
from downwind_models.oil_spill.sightings import Sighting
from downwind_models.oil_spill.timeline import duration
from downwind_models.report import Report

_PROBABILITY = Amounts("%", 0, 100, "amber")


class Drawing:
    def __init__(self, maps: Maps, earlier: Sighting, observed: Sighting | None) -> None:
        self._maps, chart, view = maps, maps.chart, maps.reached
        self._seen: list[Outline] = []
        for name, each, colour in (
            ("Earlier", earlier, "grey"),
            ("Later", chart.later, "blue"),
            ("Observed", observed, "pink"),
        ):
            if each:
                shapes = each.outline.on(chart.grid_of(chart.box_of(each)))
                self._seen.append(Outline(name, shapes, colour, dashed=name != "Later"))
                view = view.joined(chart.box_of(each))
        self._box = view.widened(max(view.shape) // 12 + 2)
        self._view, land = chart.grid_of(self._box), chart.land(self._box)
        self._land = [Raster("Land", land, Classes([("", "none"), ("Land", "sand")]))] if land.any() else []

    def forecast(self, report: Report) -> None:
        forecast, timeline = self._maps.forecast, self._maps.timeline
        grid, end_s = self._maps.chart.grid_of(self._maps.box), timeline.times_s[-1]
        unit, unit_s = ("h", 3600) if end_s >= 5400 else ("min", 60)
        share = forecast.votes[-1] * np.float32(100 / forecast.members)
        arrival = np.where(forecast.reached > 0, forecast.arrival_s / unit_s, np.nan)
        outline = Outline("Forecast", [shape for _, shape in polygons(forecast.oil[-1], grid)])
        report.map(
            f"The forecast for {timeline.text(end_s)}. The share of runs with oil, and the earliest that any "
            "run's oil arrives after the later outline. Blank water is no promise of none.",
            self._view,
            Raster("Probability of oil", share, _PROBABILITY, grid, nodata=0),
            Raster("Earliest arrival", arrival, Amounts(unit, end_s / unit_s, 0), grid),
            under=self._land,
            over=[*self._seen, outline],
        )
        names = [f"{timeline.moment(at):%Y-%m-%d %H:%M} UTC (+{duration(at)})" for at in forecast.frames]
        shares = 100 * np.array(list(forecast.frames.values()), np.float32)
        report.map(
            "The slick as time goes on.",
            self._view,
            Raster("Probability of oil", shares, _PROBABILITY, grid, nodata=0),
            under=self._land,
            over=self._seen[1:2],
            frames=Frames("Time", names, film=True),
        )

    def calibration(self, report: Report, calibrated: Mask, box: Box) -> None:
        oil = Classes([("", "none"), ("Oil", "muted")])
        report.map(
            "The calibration run (shaded), from the earlier outline to the later one's area.",
            self._view,
            Raster("Calibration run", pasted(calibrated, box, self._box), oil),
            under=self._land,
            over=self._seen[:2],
        )
