"""Runs `landslide`: reads the inputs, fits and applies a classifier, and writes the maps."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from downwind_models.errors import InputError
from downwind_models.files.geo_export import write_raster
from downwind_models.files.outline import read_area
from downwind_models.files.raster import open_raster
from downwind_models.landslide import reporting
from downwind_models.landslide.bands import choose_bands
from downwind_models.landslide.classifier import Pixels
from downwind_models.landslide.comparison import Trial
from downwind_models.landslide.features import Features, NeighbourhoodFeatures, PaperFeatures
from downwind_models.landslide.fitting import Fitter
from downwind_models.landslide.inventory import build_inventory, cell_areas_m2
from downwind_models.landslide.outlines import outline_writer
from downwind_models.landslide.plugin import METHODS, MIN_PIXELS, LandslideInputs, LandslideResults
from downwind_models.landslide.samples import Samples, read_samples
from downwind_models.landslide.scene import MAX_PIXELS, NO_DATA, Scene
from downwind_models.landslide.terrain import read_slope, slope_from_dem
from downwind_models.messages import tr
from downwind_models.plugin import Context

# Files seldom state their scale, so bands are scaled to this rough mean reflectance of wooded land.
_TYPICAL_REFLECTANCE = 0.12


@dataclass(frozen=True)
class Prepared:
    """Everything that fitting needs. `labelled` holds the usable samples and their pixels."""

    features: Features
    fitter: Fitter
    labelled: tuple[Samples, Pixels] | None


@contextmanager
def open_scene(inputs: LandslideInputs) -> Iterator[Scene]:
    with inputs.image.reading() as image, open_raster(image) as source:
        grid, clouds, slope_deg = source.grid, None, None
        if (pixels := grid.shape[0] * grid.shape[1]) > MAX_PIXELS:
            raise InputError(
                tr(
                    "It has {pixels:,} pixels; the limit is {limit:,}. Crop it.",
                    pixels=pixels,
                    limit=MAX_PIXELS,
                )
            )
        need_colours = inputs.samples is None or inputs.preset == "paper"
        bands = choose_bands(source, inputs.bands, need_colours=need_colours)
        if inputs.clouds:
            with inputs.clouds.reading() as path:
                clouds = read_area(path, grid)
        if inputs.slope:
            with inputs.slope.reading() as path:
                slope_deg = read_slope(path, grid, inputs.slope_unit)
        if inputs.dem:
            with inputs.dem.reading() as path:
                slope_deg = slope_from_dem(path, grid, inputs.dem_unit)
        yield Scene(source, bands, clouds, slope_deg)


def prepare(inputs: LandslideInputs, scene: Scene, rng: np.random.Generator) -> Prepared:
    squares, paper = scene.random_squares(rng), inputs.preset == "paper"
    features: Features = NeighbourhoodFeatures(scene.bands.names)
    if paper:
        mean_value = np.concatenate([square.values[:, square.valid].ravel() for square in squares]).mean(
            dtype=float
        )
        features = PaperFeatures(scene.bands.colours, _TYPICAL_REFLECTANCE / float(mean_value))
    fitter = Fitter(
        scene.random_pixels(squares, features, rng), scene.bands.colours, paper, inputs.min_slope_deg
    )
    if inputs.samples is None:
        return Prepared(features, fitter, None)
    with inputs.samples.reading() as path:
        samples = read_samples(path, inputs.file_options, scene.source.grid)
        samples.check_enough()
    points = scene.pixels_at(samples.row, samples.column, features)
    usable = np.asarray(points.bands.any(axis=1))
    samples = samples.without(~usable, tr("its pixel has no data or is under a cloud"))
    with inputs.samples.reading():
        samples.check_enough()
    return Prepared(features, fitter, (samples, points[usable]))


def run(inputs: LandslideInputs, context: Context) -> LandslideResults:
    context.progress(0.02, tr("Reading the scene"))
    with ExitStack() as whole_run:
        with open_scene(inputs) as scene:
            grid, path = scene.source.grid, context.folder / "landslides.geojson"
            write_outlines = whole_run.enter_context(outline_writer(path, grid))
            prepared = prepare(inputs, scene, context.rng)
            seed = int(context.rng.integers(2**32))
            context.progress(0.15, tr("Clustering by {method}", method=inputs.method))
            chosen = Trial(inputs.method, prepared.fitter, prepared.labelled, seed)
            classified = scene.classify(
                prepared.features,
                chosen.model,
                lambda share: context.progress(0.2 + 0.4 * share, tr("Classifying")),
            )

        context.progress(0.6, tr("Listing the landslides"))
        areas_m2, why_no_areas = cell_areas_m2(grid)
        min_pixels = inputs.min_pixels or (1 if inputs.preset == "paper" else MIN_PIXELS)
        confidence, filtered = classified.confidence_pct, scene.slope_deg is not None
        inventory, outlines = build_inventory(confidence, grid, areas_m2, scene.slope_deg, min_pixels)
        # Free the memory of these layers, which is needed for writing the outlines.
        scene = replace(scene, clouds=None, slope_deg=None)
        context.progress(0.65, tr("Writing the maps"))
        # All that follows is done while a large scene's outlines are being written.
        write_outlines(outlines)
        write_raster(context.folder / "landslide.tif", inventory.mask, grid, nodata=NO_DATA)
        write_raster(context.folder / "confidence.tif", confidence, grid, nodata=NO_DATA)
        method_runs = {}
        for at, method in enumerate(METHODS):
            context.progress(0.7 + 0.05 * at, tr("Clustering by {method}", method=method))
            trial = chosen if method == inputs.method else chosen.with_method(method)
            method_runs[method] = trial.scored(filtered=filtered)

        context.progress(0.9, tr("Drawing"))
        score = method_runs[inputs.method].result
        results = LandslideResults(
            landslides=len(inventory.pixels),
            landslide_pixels=int(inventory.pixels.sum()),
            area_m2=None if why_no_areas else float(inventory.area_m2.sum()),
            usable_pixels=int(np.count_nonzero(confidence != NO_DATA)),
            filtered_pixels=classified.filtered,
            specks=inventory.specks,
            min_slope_deg=chosen.model.min_slope_deg if filtered else None,
            scores=(score.after_filter or score.before_filter).scores or {},
            methods={method: method_run.result for method, method_run in method_runs.items()},
        )
        report, samples = context.report, prepared.labelled and prepared.labelled[0]
        reporting.summary(report, inputs, results, scene, why_no_areas)
        reporting.slope_filter(report, inputs, results, prepared.fitter.scene.slope_deg)
        reporting.maps(report, scene, classified, inventory.mask, samples)
        reporting.largest(report, inventory)
        reporting.methods(report, inputs, method_runs)
        reporting.weights(report, prepared.features.names, chosen.model.classifier)
        if inputs.samples and samples:
            report.file_notes(inputs.samples, [], samples.skipped)
    return results
