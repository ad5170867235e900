"""A generated valley on disk, and runs on it."""

import json
from functools import cache
from types import SimpleNamespace

import numpy as np

from downwind_models.files.geo_export import write_raster
from downwind_models.files.raster import read_raster
from downwind_models.landslide import run
from downwind_models.landslide.example import BANDS, random_points, valley
from downwind_models.landslide.plugin import LANDSLIDE
from downwind_models.running import run_plugin
from downwind_models.scores import Confusion
from downwind_models.validation import on_disk, validate_inputs


@cache
def the_valley():
    return valley(np.random.default_rng(3), 200)


def valley_files(folder):
    scene, given = the_valley(), {name: folder / f"{name}.tif" for name in ("image", "dem")}
    write_raster(given["image"], scene.image, scene.grid, bands=BANDS)
    write_raster(given["dem"], scene.dem_m, scene.grid)
    random_points(scene.scars, scene.grid, np.random.default_rng(0)).write_csv(folder / "samples.csv")
    return given | {"samples": folder / "samples.csv"}


def whole_run(out, **given):
    result = run_plugin(LANDSLIDE, validate_inputs(LANDSLIDE, given, on_disk), out)
    return SimpleNamespace(
        result=result,
        mask=read_raster(out / "landslide.tif"),
        confidence=read_raster(out / "confidence.tif"),
        features=json.loads((out / "landslides.geojson").read_text())["features"],
        report=(out / "report.html").read_text(),
    )


def classified(**given):
    """By kcpso alone, with no scores and no report."""
    inputs, rng = validate_inputs(LANDSLIDE, given, on_disk), np.random.default_rng(0)
    with run.open_scene(inputs) as scene:
        prepared = run.prepare(inputs, scene, rng)
        if prepared.labelled:
            samples, points = prepared.labelled
            model = prepared.fitter.labelled(points, samples.landslide, "kcpso", rng)
        else:
            model = prepared.fitter.unlabelled("kcpso", rng)
        return scene.classify(prepared.features, model, lambda share: None)


def confidence_of(**given):
    return classified(**given).confidence_pct


def f1(found):
    return Confusion.of(the_valley().scars, found).f1()
