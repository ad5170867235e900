"""`landslide`: from the files to the map."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from downwind_models.errors import InputError
from downwind_models.files.geo_export import write_geojson, write_raster
from downwind_models.files.outline import read_area
from downwind_models.files.raster import open_raster
from downwind_models.landslide import reporting
from downwind_models.landslide.bands import choose_bands
from downwind_models.landslide.classifier import Pixels
from downwind_models.landslide.comparison import try_method
from downwind_models.landslide.features import Features, NeighbourhoodFeatures, PaperFeatures
from downwind_models.landslide.fitting import Fitter
from downwind_models.landslide.inventory import cell_areas_m2, take_inventory
from downwind_models.landslide.plugin import METHODS, MIN_PIXELS, LandslideInputs, LandslideResults
from downwind_models.landslide.samples import Samples, read_samples
from downwind_models.landslide.scene import MAX_PIXELS, NO_DATA, Scene
from downwind_models.landslide.terrain import read_slope, slope_from_dem
from downwind_models.plugin import Context

# The mean reflectance of wooded land over these bands, roughly. A file's own scale is seldom known.
_USUAL_REFLECTANCE = 0.12


@dataclass(frozen=True)
class Prepared:
    """All that fitting needs. `labelled` has the usable samples and their pixels."""

    features: Features
    fitter: Fitter
    labelled: tuple[Samples, Pixels] | None


@contextmanager
def open_scene(inputs: LandslideInputs) -> Iterator[Scene]:
    with inputs.image.reading() as image, open_raster(image) as source:
        grid, clouds, slope_deg = source.grid, None, None
        if (pixels := grid.shape[0] * grid.shape[1]) > MAX_PIXELS:
            raise InputError(f"It has {pixels:,} pixels; the limit is {MAX_PIXELS:,}. Crop it.")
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
        usual = np.concatenate([square.values[:, square.valid].ravel() for square in squares]).mean(
            dtype=float
        )
        features = PaperFeatures(scene.bands.colours, _USUAL_REFLECTANCE / float(usual))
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
    samples = samples.without(~usable, "its pixel has no data or is under a cloud")
    with inputs.samples.reading():
        samples.check_enough()
    return Prepared(features, fitter, (samples, points[usable]))


def run(inputs: LandslideInputs, context: Context) -> LandslideResults:
    context.progress(0.02, "Reading the scene")
    with open_scene(inputs) as scene:
        grid, filtered = scene.source.grid, scene.slope_deg is not None
        prepared = prepare(inputs, scene, context.rng)
        seed, trials = int(context.rng.integers(2**32)), {}
        for at, method in enumerate(METHODS):
            context.progress(0.15 + 0.05 * at, f"Clustering by {method}")
            trials[method] = try_method(method, prepared.fitter, prepared.labelled, seed, filtered=filtered)
        chosen = trials[inputs.method]
        classified = scene.classify(
            prepared.features,
            chosen.model,
            lambda share: context.progress(0.35 + 0.35 * share, "Classifying"),
        )

    context.progress(0.7, "Taking the inventory")
    areas_m2, no_areas = cell_areas_m2(grid)
    min_pixels = inputs.min_pixels or (1 if inputs.preset == "paper" else MIN_PIXELS)
    confidence = classified.confidence_pct
    inventory = take_inventory(confidence, grid, areas_m2, scene.slope_deg, min_pixels)
    scene = replace(scene, clouds=None, slope_deg=None)  # their memory is needed for the outlines' text
    context.progress(0.8, "Writing the maps")
    write_raster(context.folder / "landslide.tif", inventory.mask, grid, nodata=NO_DATA)
    write_raster(context.folder / "confidence.tif", confidence, grid, nodata=NO_DATA)
    listed = ((shape, inventory.properties(at + 1)) for at, shape in enumerate(inventory.outlines))
    write_geojson(context.folder / "landslides.geojson", listed, grid)

    context.progress(0.9, "Drawing")
    results = LandslideResults(
        landslides=len(inventory.pixels),
        landslide_pixels=int(inventory.pixels.sum()),
        area_m2=None if no_areas else float(inventory.area_m2.sum()),
        usable_pixels=int(np.count_nonzero(confidence != NO_DATA)),
        filtered_pixels=classified.filtered,
        specks=inventory.specks,
        min_slope_deg=chosen.model.min_slope_deg if filtered else None,
        scores=(chosen.result.after_filter or chosen.result.before_filter).scores or {},
        methods={method: trial.result for method, trial in trials.items()},
    )
    report, samples = context.report, prepared.labelled and prepared.labelled[0]
    reporting.summary(report, inputs, results, scene, no_areas)
    reporting.slope_filter(report, inputs, results, prepared.fitter.scene.slope_deg)
    reporting.maps(report, scene, classified, inventory.mask, samples)
    reporting.largest(report, inventory)
    reporting.methods(report, inputs, trials)
    reporting.weights(report, prepared.features.names, chosen.model.classifier)
    if inputs.samples and samples:
        report.file_notes(inputs.samples, [], samples.skipped)
    return results
