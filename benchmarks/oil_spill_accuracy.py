"""Kappa of the oil-spill forecast at an unseen time: `python -m benchmarks.oil_spill_accuracy [FOLDER]`.

FOLDER holds three outlines of a real slick, as GeoTIFF or GeoJSON, with UTC times like 20181008T052757 in
their names. Without it, the slicks are simulated.
"""

import re
import sys
from datetime import datetime
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

from downwind_models.files.raster import read_raster
from downwind_models.oil_spill.drift import Drift, Flow
from downwind_models.oil_spill.particles import Release
from downwind_models.oil_spill.plugin import OIL_SPILL
from downwind_models.oil_spill.sightings import read_sighting
from downwind_models.report import Report
from downwind_models.running import run_plugin
from downwind_models.scores import Confusion
from downwind_models.validation import on_disk, validate_inputs
from tests.models.oil_spill.slicks import open_sea, scored, six_minutes

METHODS = ("logistic", "tree")
PRESETS = ("default", "paper")
SEEDS = range(400, 420)


def coastal(seed, stir):
    """A broad slick from a lasting leak, seen daily, among eddies and a coastal current that turns."""
    rng = np.random.default_rng(seed)
    phases = rng.uniform(0, 2 * np.pi, (6, 3))

    def velocity_ms(x, y, time_s):
        east, north = (
            0.12 * np.sin(time_s / 20_000 + phases[0, 0]),
            0.03 * np.sin(time_s / 30_000 + phases[0, 1]),
        )
        for heading, phase, pace in phases[1:]:
            wave = (x * np.cos(heading) + y * np.sin(heading)) / 3000 + phase + time_s / 40_000 * (pace - 3)
            along = 0.05 * np.cos(wave.astype(np.float32))
            east, north = east - along * np.sin(heading), north + along * np.cos(heading)
        return stir * east, stir * north

    release = Release(400, 300, (0, 8000), 5000, (40, 25), velocity_ms, rng.uniform(5e4, 2.5e5), 12_000)
    outlines = release.outlines([86_400, 172_800, 259_200], rng)
    return SimpleNamespace(
        outlines=outlines, sea=open_sea(outlines[0].shape, 300, release.land), interval_s=86_400
    )


def show(name, rows):
    means = "  ".join(f"{key} {np.mean([row[key] for row in rows]):.3f}" for key in rows[0])
    print(f"{name}\n    least {min(row['model'] for row in rows):.3f}  {means}")


def paper_sized():
    for speed_ms in (0.025, 0.1):
        cases = [six_minutes(seed, speed_ms) for seed in SEEDS]
        for preset, method in product(PRESETS, METHODS):
            rows, paper = [], preset == "paper"
            for case in cases:
                # The paper has the current. The default must learn it.
                forcing = Drift(current=Flow.steady(case.current_ms) if paper else None)
                model, row = scored(case, method=method, paper=paper, forcing=forcing)
                fit = Confusion.of(case.outlines[1], model.calibrated)
                row |= {"calibration": fit.kappa, "calibration_accuracy": fit.accuracy}
                rows.append(row | {"rule_accuracy": model.growth.test_score.accuracy})
            show(f"Six minutes at {speed_ms} m/s, {preset}, {method}", rows)


def broad():
    for stir in (1, 2):
        cases = [coastal(seed, stir) for seed in SEEDS]
        for method in METHODS:
            show(f"Coastal, stirred × {stir}, {method}", [scored(case, method=method)[1] for case in cases])
        told = [scored(case, final_cells=case.outlines[2].sum())[1] for case in cases]
        show(f"Coastal, stirred × {stir}, logistic, given the true area", told)
        for case in cases:
            case.sea = open_sea(case.sea.shape, case.sea.lattice.cell_m)
        show(f"Coastal, stirred × {stir}, logistic, no land given", [scored(case)[1] for case in cases])


def real(folder):
    for suffix, preset in (("tif", "default"), ("tif", "paper"), ("geojson", "default")):
        if files := sorted(folder.glob(f"*.{suffix}")):
            for method in METHODS:
                rows = [run_on(files, preset=preset, method=method, seed=seed) for seed in range(3)]
                show(f"{folder.name}, {suffix}, {preset}, {method}", rows)


def run_on(files, **options):
    times = [datetime.fromisoformat(re.search(r"\d{8}T\d{6}", file.name)[0] + "Z") for file in files]
    names = "earlier", "later", "observed", "earlier_time", "later_time", "forecast_time"
    given = dict(zip(names, [*files, *times], strict=True), **options)
    inputs = validate_inputs(OIL_SPILL, given, on_disk)
    with TemporaryDirectory() as out:
        scores = run_plugin(OIL_SPILL, inputs, Path(out))["scores"]
        chance = read_raster(Path(out) / "probability.tif")
    seen = read_sighting(inputs.observed, Report())
    covered = (chance.values[0][seen.outline.labels(chance.grid) > 0] > 0).sum()
    kappas = {name: each["kappa"] for name, each in scores["forecast"].items()}
    return kappas | {"covered": covered / sum(scores["forecast"]["model"]["confusion"][1])}


if __name__ == "__main__":
    if sys.argv[1:]:
        real(Path(sys.argv[1]))
    else:
        paper_sized()
        broad()
