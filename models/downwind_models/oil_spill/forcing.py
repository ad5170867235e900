"""Wind and current as the user gives them, turned into flows."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from downwind_models.errors import InputError
from downwind_models.files.raster import Raster
from downwind_models.oil_spill.chart import Chart, towards
from downwind_models.oil_spill.drift import Drift, Field, Flow
from downwind_models.oil_spill.flow_table import read_flow_table
from downwind_models.oil_spill.plugin import Components, Current, SpillInputs, Wind
from downwind_models.oil_spill.sea import Floats, Vectors
from downwind_models.oil_spill.timeline import Timeline, unix_s
from downwind_models.plugin import InputFile
from downwind_models.report import Report

MAX_GRID_CELLS = 50_000_000
# Beyond a hurricane and a tidal race: such a number is in another unit.
_FASTEST_MS = {"wind": 90, "current": 10}


@dataclass
class Forcing:
    """Reads `wind` and `current`."""

    inputs: SpillInputs
    timeline: Timeline
    chart: Chart
    report: Report
    _grid_cells: int = 0

    def read(self) -> Drift:
        return Drift(wind=self._flow("wind"), current=self._flow("current"))

    def _flow(self, kind: str) -> Flow | None:
        given = self.inputs.wind if kind == "wind" else self.inputs.current
        if given is None:
            return None
        if isinstance(given, InputFile):
            notes: list[str] = []
            skipped: list[tuple[int, str]] = []
            with given.reading() as path:
                times_s, velocities_ms = read_flow_table(path, kind, self.inputs.file_options, notes, skipped)
            self.report.file_notes(given, notes, skipped)
            _check_speed(kind, abs(velocities_ms).max())
            return self._series(kind, times_s, velocities_ms.tolist())
        if not isinstance(given, list):
            return Flow.steady(self._field(kind, given))
        times = [each.time for each in given if each.time is not None]
        if len(times) < len(given):
            raise InputError(f"{kind}: each entry of a list needs a `time`.")
        times_s = np.array([unix_s(kind, time, self.inputs.timezone) for time in times])
        return self._series(kind, times_s, [self._field(kind, each) for each in given])

    def _series(self, kind: str, times_s: Floats, fields: list[Field]) -> Flow:
        timeline, by_time = self.timeline, dict[float, Field]()
        for time_s, each in zip((times_s - timeline.later_unix_s).tolist(), fields, strict=True):
            if by_time.setdefault(time_s, each) != each:
                raise InputError(
                    f"{kind}: there are two values for {timeline.text(time_s)}. Give one series."
                )
        ordered_s = sorted(by_time)
        start_s, end_s = -timeline.interval_s, timeline.times_s[-1]
        spans = (
            f"{kind}: the series runs from {timeline.text(ordered_s[0])} to {timeline.text(ordered_s[-1])}, "
            f"and is needed from {timeline.text(start_s)} to {timeline.text(end_s)}."
        )
        if ordered_s[-1] < start_s or ordered_s[0] > end_s:
            raise InputError(f"{spans} Check its dates and its time zone.")
        if ordered_s[0] > start_s or ordered_s[-1] < end_s:
            self.report.warning(f"{spans} Its first and last values stand in for the rest.")
        return Flow(np.array(ordered_s), [by_time[time_s] for time_s in ordered_s])

    def _field(self, kind: str, given: Wind | Current | Components) -> Field:
        if not isinstance(given, Components):
            _check_speed(kind, given.speed_ms)
            return towards(given.speed_ms, given.from_deg + 180 if isinstance(given, Wind) else given.to_deg)
        east, north = (self._component(kind, each) for each in (given.east_ms, given.north_ms))
        if isinstance(east, float) and isinstance(north, float):
            return complex(east, north)
        return lambda places_m: np.asarray(self._at(east, places_m) + 1j * self._at(north, places_m))

    def _component(self, kind: str, given: float | InputFile) -> float | Raster:
        if not isinstance(given, InputFile):
            _check_speed(kind, abs(given))
            return float(given)
        layer = self.chart.read_layer(given)
        _check_speed(kind, float(abs(layer.values).max()))
        self._grid_cells += layer.values.size
        if self._grid_cells > MAX_GRID_CELLS:
            raise InputError(f"{kind}: the rasters have over {MAX_GRID_CELLS:,} cells together. Crop them.")
        return layer

    def _at(self, component: float | Raster, places_m: Vectors) -> float | Floats:
        if not isinstance(component, Raster):
            return component
        cells = np.reshape(self.chart.cells_in(component.grid, places_m), (2, -1))
        return map_coordinates(component.values[0], cells, order=1, mode="nearest").reshape(
            np.shape(places_m)
        )


def _check_speed(kind: str, speed_ms: float) -> None:
    if speed_ms > _FASTEST_MS[kind]:
        raise InputError(f"{kind}: {speed_ms:.4g} m/s is faster than any {kind} at sea. Check the unit.")
