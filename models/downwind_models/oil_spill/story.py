"""The words and tables of the report."""

from downwind_models.oil_spill.maps import Maps
from downwind_models.oil_spill.model import SpillModel
from downwind_models.oil_spill.plugin import Comparison, SpillInputs, SpillResults
from downwind_models.oil_spill.timeline import duration
from downwind_models.report import Report

_SCORES = ["Accuracy", "Kappa", "IoU", "Oil found", "Oil missed", "False oil", "Water right"]


def warn(
    report: Report, inputs: SpillInputs, results: SpillResults, model: SpillModel, maps: Maps, growth: float
) -> None:
    """`growth` is the later outline's area over the earlier one's."""
    timeline, motion = maps.timeline, model.motion
    if growth < 0.95:
        report.warning(
            f"The later slick has {growth:.0%} of the earlier one's area. That is taken as weathering: "
            "check that the outlines are not swapped in time."
        )
    if results.learnt_drift_ms > 1:
        report.warning(
            f"The outlines are far apart for their times: "
            f"the slick would have drifted at {results.learnt_drift_ms:.1f} m/s."
        )
    if motion.forced.flows and motion.evidence >= 0.5:
        taken = "Most members follow what was given" if inputs.current else "That is taken as the current"
        report.warning(
            f"The slick did not move as the given {' and '.join(motion.forced.flows)} would carry it, "
            f"but by a further {_drift(results)}. {taken}. "
            "Wind is named by where it comes from, and current by where it goes."
        )
    if (kappa := results.scores.calibration.model.kappa) < 0.5:
        report.warning(
            f"The model matches even the later outline poorly (kappa {kappa:.2f}). "
            "Go by the probability map rather than the forecast's outline."
        )
    if timeline.times_s[-1] > 10 * timeline.interval_s:
        report.warning(
            f"The forecast reaches {duration(timeline.times_s[-1])} ahead from outlines that are only "
            f"{duration(timeline.interval_s)} apart."
        )
    if inputs.area_km2 and abs(results.area_km2 / inputs.area_km2 - 1) > 0.05:
        report.warning(f"Land holds the slick to {results.area_km2:.3g} km² instead of area_km2.")
    if not maps.chart.knows_land_in(maps.reached):
        report.warning("Oil may go beyond the land raster, where the coast is not known.")


def summarise(report: Report, inputs: SpillInputs, results: SpillResults, maps: Maps) -> None:
    timeline = maps.timeline
    figures: dict[str, object] = {
        f"Area after {duration(timeline.times_s[-1])}": f"{results.area_km2:.3g} km²"
    }
    if inputs.land:
        landfall = results.landfall_time
        figures["Earliest at a shore (UTC)"] = f"{landfall:%Y-%m-%d %H:%M}" if landfall else "Not reached"
    figures["Kappa, calibration"] = f"{results.scores.calibration.model.kappa:.2f}"
    scored = results.scores.forecast
    figures["Kappa, forecast"] = f"{scored.model.kappa:.2f}" if scored else "Not scored"
    report.key_figures(figures)
    if inputs.preset == "paper":
        moves = "As in the paper, the slick only grows, and no cell clears."
    elif results.learnt_drift_to_deg is None:
        moves = "The outlines show no drift" + (
            " but the given one." if inputs.wind or inputs.current else "."
        )
    else:
        beyond = " beyond the given one" if inputs.wind or inputs.current else ""
        moves = (
            f"The outlines show a drift of {_drift(results)}{beyond}, "
            f"which {results.drifting_members} runs follow."
        )
    area = "leads to the given area_km2" if inputs.area_km2 else "is fitted to the two outlines"
    report.text(
        f"This forecast starts from the outline of {timeline.text(0)}, and is what {results.members} "
        f"runs on cells of {maps.sea.lattice.cell_m:.3g} m agree on. {moves} The law for the area {area}."
    )
    if missing := [name for name in ("wind", "current") if getattr(inputs, name) is None]:
        report.note(f"No {' or '.join(missing)} was given, so the forecast cannot know of a change in it.")
    if inputs.land is None:
        report.note("No land was given, so the forecast may run over a coast.")
    if caveat := maps.chart.grid.caveat:
        report.note(caveat)


def scores(report: Report, results: SpillResults) -> None:
    report.table(
        "The forecast times",
        ["Time (UTC)", "Area (km²)", "Oil ashore"],
        [
            (f"{each.time:%Y-%m-%d %H:%M:%S}", each.area_km2, f"{each.stranded_share:.0%}")
            for each in results.forecasts
        ],
    )
    scores = results.scores
    report.heading("Forecast scores")
    if scores.forecast:
        _comparison(report, "Against the observed outline, which the model has not seen", scores.forecast)
    else:
        report.text("None: they need a third outline, as `observed`.")
    report.heading("Calibration scores")
    report.text("The model has seen the later outline and its area, so these flatter a forecast.")
    _comparison(report, "From the earlier outline to the later one", scores.calibration)


def rule(report: Report, results: SpillResults) -> None:
    report.heading("The rule")
    scores = results.scores
    if scores.rule_test is None:
        report.note("Too few cells turned to oil to learn a rule from, so the slick grows or shrinks evenly.")
        return
    report.listing("\n".join(results.rules))
    report.text(
        f"On the {sum(map(sum, scores.rule_test.confusion)):,} sampled cells that it did not learn from, "
        f"the rule is right for {scores.rule_test.accuracy:.1%} (kappa {scores.rule_test.kappa:.2f}). "
        "A factor that is the same everywhere is left out."
    )
    if results.weights:
        report.table(
            "The weights. Neighbouring cells are alike, so p overstates how sure they are",
            ["Factor", "Weight", "Standard error", "p", "Significant at 5 %"],
            [
                (
                    each.factor,
                    each.weight,
                    each.standard_error,
                    round(each.p_value, 4) or "< 0.0001",
                    each.p_value < 0.05,
                )
                for each in results.weights
            ],
        )


def _drift(results: SpillResults) -> str:
    return f"{results.learnt_drift_ms:.2g} m/s towards {results.learnt_drift_to_deg or 0:.0f}°"


def _comparison(report: Report, caption: str, comparison: Comparison) -> None:
    rows = []
    for name, score in zip(
        ("The automaton", "Nothing moves", "Grow evenly to the true area"),
        dict(comparison).values(),
        strict=True,
    ):
        (water, false), (missed, found) = score.confusion
        rows.append(
            (
                name,
                f"{score.accuracy:.1%}",
                round(score.kappa, 3),
                round(score.iou, 3),
                found,
                missed,
                false,
                water,
            )
        )
    report.table(f"{caption}. Counts are cells", ["", *_SCORES], rows)
