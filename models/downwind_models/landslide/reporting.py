"""The report of `landslide`."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from downwind_models.figures.charts import Panel, Series
from downwind_models.figures.maps import Photo, Points, Raster
from downwind_models.figures.scales import Amounts, Classes
from downwind_models.landslide.classifier import Classifier
from downwind_models.landslide.comparison import Trial
from downwind_models.landslide.fitting import BLOCK, FOLDS
from downwind_models.landslide.inventory import MAX_OUTLINES, Inventory
from downwind_models.landslide.plugin import MIN_SLOPE_DEG, LandslideInputs, LandslideResults, Method, Scores
from downwind_models.landslide.samples import Samples
from downwind_models.landslide.scene import NO_DATA, Classified, Scene
from downwind_models.report import Report

_SHOWN = 10
_LANDSLIDES = Classes([("", "none"), ("Landslide", "pink")])


def summary(
    report: Report, inputs: LandslideInputs, results: LandslideResults, scene: Scene, no_areas: str | None
) -> None:
    grid, scores = scene.source.grid, results.scores
    figures: dict[str, object] = {"Landslides": results.landslides}
    if results.area_m2 is None:
        figures["Pixels"] = results.landslide_pixels
    else:
        figures["Area (ha)"] = results.area_m2 / 1e4
    figures["Of the usable scene"] = f"{results.landslide_pixels / results.usable_pixels:.1%}"
    if isinstance(scores, Scores):
        figures["F1 on held-out points"] = f"{scores.f1:.2f}"
        if scores.f1 < 0.7:
            report.warning(f"F1 on held-out points is only {scores.f1:.2f}. Check the points, or add more.")
    elif inputs.samples:
        report.warning("The points lie too close together to hold any out, so the map has no scores.")
    else:
        report.warning(
            "No samples were given, so clusters were named by bareness and slope, and the map has no scores. "
            "Fields, quarries and clouds may be among the landslides."
        )
    report.key_figures(figures)
    if no_areas and grid.georeferenced:
        report.warning(f"Areas are in pixels only. {no_areas}")
    elif grid.caveat:
        report.note(grid.caveat)
    used = ", ".join(
        f"{at + 1} ({name})" if name in scene.bands.colours else f"{at + 1} (unnamed)"
        for at, name in sorted(zip(scene.bands.positions, scene.bands.names, strict=True))
    )
    unusable = math.prod(grid.shape) - results.usable_pixels
    report.text(
        f"Bands used: {used}. Pixels with no data or under clouds: {unusable:,}. "
        f"Specks removed: {results.specks:,}."
    )
    if results.landslides > MAX_OUTLINES:
        report.warning(f"Only the {MAX_OUTLINES:,} largest landslides have outlines. landslide.tif has all.")


def slope_filter(
    report: Report, inputs: LandslideInputs, results: LandslideResults, slope_deg: NDArray[np.float64]
) -> None:
    """`slope_deg` is that of random pixels."""
    if (limit_deg := results.min_slope_deg) is None:
        report.note(
            "No slope or dem was given, so bare flat ground, such as a river bed, is not filtered out."
        )
        return
    report.text(
        f"The slope filter took away {results.filtered_pixels:,} pixels flatter than {limit_deg:g}°. "
        f"The paper gives its limit both as {MIN_SLOPE_DEG}° and as 56\u00a0%, which is 29.2°."
    )
    if inputs.min_slope_deg is None and limit_deg != MIN_SLOPE_DEG:
        report.warning(
            f"Over a tenth of the checked landslides are flatter than {MIN_SLOPE_DEG}°, "
            f"so the slope limit was lowered to {limit_deg:g}°."
        )
    if (unknown := np.isnan(slope_deg).mean()) > 0.01:
        report.warning(
            f"The slope of about {unknown:.0%} of the scene is not known. It is not filtered there."
        )
    if (slope_deg < limit_deg).mean() > 0.99:
        report.warning(
            f"Nearly all ground is flatter than {limit_deg:g}°, so the filter leaves next to nothing. "
            "Check that slope is in degrees and heights in metres, or give a lower min_slope_deg."
        )


def maps(
    report: Report, scene: Scene, classified: Classified, mask: NDArray[np.uint8], samples: Samples | None
) -> None:
    grid, colours, preview = scene.source.grid, scene.bands.colours, classified.preview
    usable = preview.any(axis=0)
    if {"red", "green", "blue"} <= set(colours):
        picture = preview[[colours.index(colour) for colour in ("red", "green", "blue")]].astype(np.float32)
    else:
        picture = preview[[0, 0, 0]].astype(np.float32)
    white = np.quantile(picture[:, usable], 0.99) if usable.any() else 0
    picture = np.moveaxis(np.where(usable, (picture / (white or 1)).clip(0, 1) ** 0.8, 0.9), 0, -1)
    checked = []
    if samples:
        (x, y), slid = grid.xy(samples.row, samples.column), samples.landslide
        checked = [
            Points("Checked as landslide", x[slid], y[slid], colour="cyan", symbol="diamond"),
            Points("Checked as none", x[~slid], y[~slid], colour="white", symbol="dot"),
        ]
    report.map(
        "The scene and its landslides. Grey has no data. "
        "A confidence above 50 looks like a landslide. Flat ground has 0.",
        grid,
        Raster("Landslides", mask, _LANDSLIDES, nodata=NO_DATA),
        Raster("Confidence", classified.confidence_pct, Amounts("%", 0, 100, "pink"), nodata=NO_DATA),
        under=[Photo("Scene", (255 * picture).astype(np.uint8))],
        over=checked,
    )


def largest(report: Report, inventory: Inventory) -> None:
    if count := min(len(inventory.pixels), _SHOWN):
        header = ["Id", "Pixels", "Area (m²)", "Mean slope (°)", "Mean confidence"]
        rows = [list(inventory.properties(number + 1).values()) for number in range(count)]
        report.table("The largest landslides", header, rows)


def methods(report: Report, inputs: LandslideInputs, trials: Mapping[Method, Trial]) -> None:
    report.heading("The four methods")
    rows: list[list[object]] = []
    for method, trial in trials.items():
        for name, stage in (("before", trial.result.before_filter), ("after", trial.result.after_filter)):
            if stage:
                scores = stage.scores.model_dump(exclude={"points"}).values() if stage.scores else [None] * 4
                shares = [stage.share_of_scene, *scores]
                cells = [None if each is None or math.isnan(each) else f"{each:.1%}" for each in shares]
                rows.append([method, name, trial.result.summed_distance, *cells])
    header = [
        "Method",
        "Slope filter",
        "Summed distance",
        "Of the scene",
        "Accuracy",
        "Precision",
        "Recall",
        "F1",
    ]
    width = len(header) if inputs.samples else 4
    report.table(f"The map is by {inputs.method}", header[:width], [row[:width] for row in rows])
    if inputs.samples:
        report.text(
            f"Each point is scored by a model fitted without it and its block of {BLOCK} × {BLOCK} pixels, "
            f"in {FOLDS} folds, before specks are removed. Where landslides are rarer in the scene than "
            "among the points, the map's precision is lower than the points'."
        )
    costs = [Series(method, trial.model.classifier.costs) for method, trial in trials.items()]
    stalls = np.full(max(np.size(each.y) for each in costs), np.nan)
    for trial in trials.values():
        if at := trial.result.stalled_at:
            stalls[at] = trial.model.classifier.costs[at]
    series = [*costs, Series("First stall", stalls, "ink", "dots")]
    panel = Panel("Summed distance", series, np.arange(len(stalls)), "Iteration")
    report.chart("The swarms' best summed distance.", panel)


def weights(report: Report, names: list[str], classifier: Classifier) -> None:
    others = len(classifier.offsets) - classifier.landslides
    report.text(f"Centres: {classifier.landslides} for landslides and {others} for other ground.")
    if np.ptp(classifier.relevance):
        order = np.argsort(-classifier.relevance, kind="stable")
        rows = [(names[at], f"{classifier.relevance[at]:.0%}") for at in order]
        report.table("The features and their weights", ["Feature", "Weight"], rows)
    else:
        report.text(f"Features, of equal weight: {'; '.join(names)}.")
