"""The report of `landslide`."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from downwind_models.figures.charts import Panel, Series
from downwind_models.figures.maps import Photo, Points, Raster
from downwind_models.figures.scales import Amounts, Classes
from downwind_models.landslide.classifier import Classifier
from downwind_models.landslide.comparison import MethodRun
from downwind_models.landslide.fitting import BLOCK, FOLDS
from downwind_models.landslide.inventory import MAX_OUTLINES, Inventory
from downwind_models.landslide.plugin import MIN_SLOPE_DEG, LandslideInputs, LandslideResults, Method, Scores
from downwind_models.landslide.samples import Samples
from downwind_models.landslide.scene import NO_DATA, Classified, Scene
from downwind_models.messages import (
    Message,
    clauses,
    listed,
    sentences,
    tr,
    verbatim,
)
from downwind_models.report import Report

_LARGEST_LISTED = 10
_LANDSLIDES = Classes([(verbatim(""), "none"), (tr("Landslide"), "pink")])


def summary(
    report: Report,
    inputs: LandslideInputs,
    results: LandslideResults,
    scene: Scene,
    why_no_areas: Message | None,
) -> None:
    grid, scores = scene.source.grid, results.scores
    figures: dict[Message, object] = {tr("Landslides"): results.landslides}
    if results.area_m2 is None:
        figures[tr("Pixels")] = results.landslide_pixels
    else:
        figures[tr("Area (ha)")] = results.area_m2 / 1e4
    figures[tr("Of the usable scene")] = f"{results.landslide_pixels / results.usable_pixels:.1%}"
    if isinstance(scores, Scores):
        figures[tr("F1 on held-out points")] = f"{scores.f1:.2f}"
        if scores.f1 < 0.7:
            report.warning(
                tr("F1 on held-out points is only {f1:.2f}. Check the points, or add more.", f1=scores.f1)
            )
    elif inputs.samples:
        report.warning(tr("The points lie too close together to hold any out, so the map has no scores."))
    else:
        report.warning(
            tr(
                "No samples were given, so clusters were named by bareness and slope, and the map has "
                "no scores. Fields, quarries and clouds may be among the landslides."
            )
        )
    report.key_figures(figures)
    if why_no_areas and grid.georeferenced:
        report.warning(sentences(tr("Areas are in pixels only."), why_no_areas))
    elif grid.caveat:
        report.note(grid.caveat)
    used = listed(
        f"{at + 1} ({name})" if name in scene.bands.colours else tr("{number} (unnamed)", number=at + 1)
        for at, name in sorted(zip(scene.bands.positions, scene.bands.names, strict=True))
    )
    unusable = math.prod(grid.shape) - results.usable_pixels
    report.text(
        tr(
            "Bands used: {bands}. Pixels with no data or under clouds: {unusable:,}. "
            "Specks removed: {specks:,}.",
            bands=used,
            unusable=unusable,
            specks=results.specks,
        )
    )
    if results.landslides > MAX_OUTLINES:
        report.warning(
            tr(
                "Only the {count:,} largest landslides have outlines. landslide.tif has all.",
                count=MAX_OUTLINES,
            )
        )


def slope_filter(
    report: Report, inputs: LandslideInputs, results: LandslideResults, slope_deg: NDArray[np.float64]
) -> None:
    """`slope_deg` holds the slopes of random pixels of the scene."""
    if (limit_deg := results.min_slope_deg) is None:
        report.note(
            tr(
                "No {slope} or {dem} was given, so bare flat ground, such as a river bed, "
                "is not filtered out.",
                slope=inputs.name_of("slope"),
                dem=inputs.name_of("dem"),
            )
        )
        return
    report.text(
        tr(
            "The slope filter took away {pixels:,} pixels flatter than {limit:g}°. "
            "The paper gives its limit both as {default}° and as 56\u00a0%, which is 29.2°.",
            pixels=results.filtered_pixels,
            limit=limit_deg,
            default=MIN_SLOPE_DEG,
        )
    )
    if inputs.min_slope_deg is None and limit_deg != MIN_SLOPE_DEG:
        report.warning(
            tr(
                "Over a tenth of the checked landslides are flatter than {default}°, "
                "so the slope limit was lowered to {limit:g}°.",
                default=MIN_SLOPE_DEG,
                limit=limit_deg,
            )
        )
    if (unknown := np.isnan(slope_deg).mean()) > 0.01:
        report.warning(
            tr(
                "The slope of about {share:.0%} of the scene is not known. It is not filtered there.",
                share=unknown,
            )
        )
    if (slope_deg < limit_deg).mean() > 0.99:
        report.warning(
            tr(
                "Nearly all ground is flatter than {limit:g}°, so the filter leaves next to nothing. "
                "Check that slope is in degrees and heights in metres, or give a lower {input}.",
                limit=limit_deg,
                input=inputs.name_of("min_slope_deg"),
            )
        )


def maps(
    report: Report, scene: Scene, classified: Classified, mask: NDArray[np.uint8], samples: Samples | None
) -> None:
    grid, colours, preview = scene.source.grid, scene.bands.colours, classified.preview
    rgb = ("red", "green", "blue")
    shown = [colours.index(colour) for colour in rgb] if set(rgb) <= set(colours) else [0, 0, 0]
    checked = []
    if samples:
        (x, y), landslide = grid.xy(samples.row, samples.column), samples.landslide
        checked = [
            Points(tr("Checked as landslide"), x[landslide], y[landslide], colour="cyan", symbol="diamond"),
            Points(tr("Checked as none"), x[~landslide], y[~landslide], colour="white", symbol="dot"),
        ]
    report.map(
        tr(
            "The scene and its landslides. Grey has no data. "
            "A confidence above 50 looks like a landslide. Flat ground has 0."
        ),
        grid,
        Raster(tr("Landslides"), mask, _LANDSLIDES, nodata=NO_DATA),
        Raster(tr("Confidence"), classified.confidence_pct, Amounts("%", 0, 100, "pink"), nodata=NO_DATA),
        under=[Photo.stretched(tr("Scene"), preview[shown], np.asarray(preview.any(axis=0)))],
        over=checked,
    )


def largest(report: Report, inventory: Inventory) -> None:
    if listed := inventory.largest(_LARGEST_LISTED):
        header = [tr("Id"), tr("Pixels"), tr("Area (m²)"), tr("Mean slope (°)"), tr("Mean confidence")]
        rows = [list(properties.values()) for properties in listed]
        report.table(tr("The largest landslides"), header, rows)


def methods(report: Report, inputs: LandslideInputs, method_runs: Mapping[Method, MethodRun]) -> None:
    report.heading(tr("The four methods"))
    rows: list[list[object]] = []
    for method, method_run in method_runs.items():
        for name, stage in (
            (tr("before"), method_run.result.before_filter),
            (tr("after"), method_run.result.after_filter),
        ):
            if stage:
                scores = stage.scores.model_dump(exclude={"points"}).values() if stage.scores else [None] * 4
                shares = [stage.share_of_scene, *scores]
                cells = [None if each is None or math.isnan(each) else f"{each:.1%}" for each in shares]
                rows.append([method, name, method_run.result.summed_distance, *cells])
    header = [
        tr("Method"),
        tr("Slope filter"),
        tr("Summed distance"),
        tr("Of the scene"),
        tr("Accuracy"),
        tr("Precision"),
        tr("Recall"),
        verbatim("F1"),
    ]
    width = len(header) if inputs.samples else 4
    report.table(
        tr("The map is by {method}", method=inputs.method), header[:width], [row[:width] for row in rows]
    )
    if inputs.samples:
        report.text(
            tr(
                "Each point is scored by a model fitted without it and its block of {side} × {side} pixels, "
                "in {folds} folds, before specks are removed. Where landslides are rarer in the scene than "
                "among the points, the map's precision is lower than the points'.",
                side=BLOCK,
                folds=FOLDS,
            )
        )
    costs = [
        Series(verbatim(method), method_run.model.classifier.costs)
        for method, method_run in method_runs.items()
    ]
    stalls = np.full(max(np.size(each.y) for each in costs), np.nan)
    for method_run in method_runs.values():
        if at := method_run.result.stalled_at:
            stalls[at] = method_run.model.classifier.costs[at]
    series = [*costs, Series(tr("First stall"), stalls, "ink", "dots")]
    panel = Panel(tr("Summed distance"), series, np.arange(len(stalls)), tr("Iteration"))
    report.chart(tr("The swarms' best summed distance."), panel)


def weights(report: Report, names: list[Message], classifier: Classifier) -> None:
    others = len(classifier.offsets) - classifier.landslides
    report.text(
        tr(
            "Centres: {landslides} for landslides and {others} for other ground.",
            landslides=classifier.landslides,
            others=others,
        )
    )
    if np.ptp(classifier.relevance):
        order = np.argsort(-classifier.relevance, kind="stable")
        rows = [(names[at], f"{classifier.relevance[at]:.0%}") for at in order]
        report.table(tr("The features and their weights"), [tr("Feature"), tr("Weight")], rows)
    else:
        report.text(tr("Features, of equal weight: {features}.", features=clauses(*names)))
