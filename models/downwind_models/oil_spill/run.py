"""`oil-spill`: from files to a fitted automaton, its forecast and its scores."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from downwind_models.errors import InputError
from downwind_models.oil_spill import story
from downwind_models.oil_spill.chart import Chart, bearing_deg, pasted
from downwind_models.oil_spill.drawing import Drawing
from downwind_models.oil_spill.drift import Drift
from downwind_models.oil_spill.ensemble import Forecast, forecast, members_of, reach
from downwind_models.oil_spill.forcing import Forcing
from downwind_models.oil_spill.maps import Maps
from downwind_models.oil_spill.model import SpillModel
from downwind_models.oil_spill.plugin import (
    Comparison,
    FactorWeight,
    Outlook,
    Score,
    SpillInputs,
    SpillResults,
    SpillScores,
)
from downwind_models.oil_spill.rules import LogisticRule
from downwind_models.oil_spill.sea import Box, Mask, Sea, beside, margin_for
from downwind_models.oil_spill.sightings import Sighting, check_gap, grid_for, read_sighting
from downwind_models.oil_spill.spreading import AreaLaw
from downwind_models.oil_spill.timeline import Timeline
from downwind_models.plugin import Context
from downwind_models.scores import Confusion

MAX_FORECAST_CELLS = 200_000_000


def run(inputs: SpillInputs, context: Context) -> SpillResults:
    report, timeline = context.report, Timeline.of(inputs)
    earlier, later = (read_sighting(file, report) for file in (inputs.earlier, inputs.later))
    check_gap(earlier, later, timeline.interval_s)
    observed = read_sighting(inputs.observed, report) if inputs.observed else None
    if observed:
        check_gap(later, observed, timeline.times_s[-1])
    chart = _chart(inputs, Chart(grid_for(earlier, later, timeline, inputs.cell_m), later))
    forcing = Forcing(inputs, timeline, chart, report).read()

    context.progress(0.05, "Learning from the two outlines")
    model, fit_box, cells = _fit(inputs, chart, earlier, forcing, timeline, context)
    law = _law(inputs, cells, chart, timeline)
    members = members_of(model, area_known=inputs.area_km2 is not None)
    box = reach(chart.lattice, chart.box_of(later), [each.drift for each in members], 0, timeline.times_s[-1])
    most = max(each.cells(law, time_s) for each in members for time_s in timeline.times_s)

    def progress(share: float) -> None:
        context.progress(0.15 + 0.65 * share, "Running the ensemble")

    def run_ensemble(sea: Sea, box: Box) -> Forecast:
        if math.prod(sea.shape) * len(timeline.times_s) > MAX_FORECAST_CELLS:
            raise InputError(
                f"{len(timeline.times_s)} times of {math.prod(sea.shape):,} cells are more than the limit of "
                f"{MAX_FORECAST_CELLS:,}. Give fewer forecast times, or a larger cell_m."
            )
        return forecast(model, sea, chart.oil(later, sea, box), law, timeline.times_s, context.rng, progress)

    ahead, sea, box = chart.with_room(box.widened(margin_for(law.area, most) + 4), run_ensemble)

    context.progress(0.8, "Scoring and drawing")
    maps = Maps(chart, sea, box, ahead, timeline)
    maps.write(context.folder)
    rule, learnt_ms = model.growth.rule, model.motion.learnt.learnt_ms
    landfall_s = ahead.arrival_s[beside(sea.land)].min(initial=np.inf)
    results = SpillResults(
        area_km2=maps.areas_km2[-1],
        forecasts=[
            Outlook(time=timeline.moment(time_s), area_km2=area_km2, stranded_share=share)
            for time_s, area_km2, share in zip(
                timeline.times_s, maps.areas_km2, ahead.stranded_share, strict=True
            )
        ],
        members=ahead.members,
        drifting_members=sum(bool(each.drift.learnt_ms) for each in members),
        learnt_drift_ms=abs(learnt_ms),
        learnt_drift_to_deg=bearing_deg(learnt_ms) if learnt_ms else None,
        landfall_time=timeline.moment(float(landfall_s)) if np.isfinite(landfall_s) else None,
        rules=rule.lines() if rule else [],
        weights=[FactorWeight(**each._asdict()) for each in rule.weights]
        if isinstance(rule, LogisticRule)
        else [],
        scores=SpillScores(
            rule_test=model.growth.test and _score(model.growth.test),
            calibration=_compare(chart, earlier, later, model.calibrated, fit_box),
            forecast=observed and _compare(chart, later, observed, ahead.oil[-1], box),
        ),
    )
    story.warn(report, inputs, results, model, maps, cells[1] / cells[0])
    story.summarise(report, inputs, results, maps)
    drawing = Drawing(maps, earlier, observed)
    drawing.forecast(report)
    story.scores(report, results)
    drawing.calibration(report, model.calibrated, fit_box)
    story.rule(report, results)
    return results


def _chart(inputs: SpillInputs, chart: Chart) -> Chart:
    if inputs.land:
        chart.add_land(inputs.land)
    factors = inputs.factors or {}
    if isinstance(factors, list):
        stems = [Path(file.name).stem for file in factors]
        names = [stem if stems.count(stem) == 1 else f"{stem} ({at})" for at, stem in enumerate(stems, 1)]
        factors = dict(zip(names, factors, strict=True))
    for name, file in factors.items():
        chart.add_factor(name[:100], file)
    return chart


def _fit(
    inputs: SpillInputs, chart: Chart, earlier: Sighting, forcing: Drift, timeline: Timeline, context: Context
) -> tuple[SpillModel, Box, tuple[int, int]]:
    """The model, the box that it was calibrated on, and the cells of the two outlines."""
    paper = inputs.preset == "paper"

    def fit(sea: Sea, box: Box) -> tuple[SpillModel, tuple[int, int]]:
        first, last = (chart.oil(each, sea, box) for each in (earlier, chart.later))
        model = SpillModel.fit(
            sea,
            first,
            last,
            timeline.interval_s,
            context.rng,
            forcing=forcing,
            method=inputs.method,
            paper=paper,
        )
        return model, (int(np.count_nonzero(first)), int(np.count_nonzero(last)))

    box = reach(chart.lattice, chart.box_of(earlier), [] if paper else [forcing], -timeline.interval_s, 0)
    box = box.joined(chart.box_of(chart.later))
    (model, cells), _, box = chart.with_room(box.widened(max(box.shape) // 4 + 6), fit)
    return model, box, cells


def _law(inputs: SpillInputs, cells: tuple[int, int], chart: Chart, timeline: Timeline) -> AreaLaw:
    law = AreaLaw(cells[1], cells[0], -timeline.interval_s, (inputs.half_life_h or math.inf) * 3600)
    if inputs.area_km2 is not None:
        law = replace(
            law, other_area=inputs.area_km2 * 1e6 / chart.lattice.cell_m2, other_s=timeline.times_s[-1]
        )
        if law.other_area < 0.5:
            raise InputError(f"area_km2: {inputs.area_km2:g} km² is less than a cell.")
    if inputs.preset == "paper" and (inputs.half_life_h or not law.grows):
        raise InputError(
            "The paper's automaton only grows. For half_life_h or a smaller area_km2, use preset=default."
        )
    return law


def _score(confusion: Confusion) -> Score:
    return Score(
        accuracy=confusion.accuracy,
        kappa=confusion.kappa,
        iou=confusion.iou(),
        confusion=confusion.counts.tolist(),
    )


def _compare(chart: Chart, start: Sighting, truth: Sighting, modelled: Mask, modelled_box: Box) -> Comparison:
    """Over the input's grid, extended to hold the slicks. Cells far from all of them are only counted."""
    slicks = chart.box_of(start).joined(chart.box_of(truth))
    if modelled.any():
        slicks = slicks.joined(Box.of(modelled).shifted(modelled_box.top, modelled_box.left))
    box = slicks.widened(margin_for(0, math.prod(chart.box_of(truth).shape)) // 4)
    sea = chart.sea(box)
    first, seen = (chart.oil(each, sea, box) for each in (start, truth))
    guesses = pasted(modelled, modelled_box, box), first, sea.evenly(first, int(np.count_nonzero(seen)))
    held = Box.of(np.logical_or.reduce([seen, *guesses])).shifted(box.top, box.left)
    far_water = np.diag([math.prod(chart.whole.joined(held).shape) - seen.size, 0])
    model, still, even = (_score(Confusion(Confusion.of(seen, each).counts + far_water)) for each in guesses)
    return Comparison(model=model, nothing_moves=still, grow_evenly=even)
