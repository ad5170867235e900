"""Kappa of the oil-spill forecast at an unseen time: `python -m benchmarks.oil_spill_accuracy [FOLDER]`.

FOLDER holds three outlines of a real slick, as GeoTIFF or GeoJSON, with UTC times like 20181008T052757 in
their names.
"""

import re
import sys
from datetime import datetime
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np

from downwind_models.oil_spill.drift import Drift, Flow
from downwind_models.oil_spill.particles import Release
from downwind_models.oil_spill.plugin import OIL_SPILL
from downwind_models.running import run_plugin
from downwind_models.validation import on_disk, validate_inputs
from tests.models.oil_spill.slicks import kappas, open_sea, six_minutes

METHODS = ("logistic", "tree")
SEEDS = range(300, 320)


def coastal(seed):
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
        return east, north

    release = Release(300, 300, (0, 8000), 5000, (40, 25), velocity_ms, rng.uniform(5e4, 2.5e5), 12_000)
    outlines = release.outlines([86_400, 172_800, 259_200], rng)
    return SimpleNamespace(
        outlines=outlines, sea=open_sea(outlines[0].shape, 300, release.land), interval_s=86_400
    )


def show(name, rows):
    model, still, even = np.mean(rows, axis=0)
    least = np.min(rows, axis=0)[0]
    print(f"{name:52} {model:.3f} (least {least:.3f})  nothing moves {still:.3f}  grow evenly {even:.3f}")


def simulated():
    for speed_ms in (0.025, 0.1):
        cases = [six_minutes(seed, speed_ms) for seed in SEEDS]
        for paper, method in product((False, True), METHODS):
            # The paper has the current. The default must learn it.
            forcings = [Drift(current=Flow.steady(case.current_ms) if paper else None) for case in cases]
            rows = [
                kappas(a, method=method, paper=paper, forcing=b) for a, b in zip(cases, forcings, strict=True)
            ]
            show(f"Six minutes at {speed_ms} m/s, {'paper' if paper else 'default'}, {method}", rows)
    cases = [coastal(seed) for seed in SEEDS]
    for land in ("given", "not given"):
        for method in METHODS:
            show(f"Broad and coastal, land {land}, {method}", [kappas(case, method=method) for case in cases])
        for case in cases:
            case.sea = open_sea(case.sea.shape, case.sea.lattice.cell_m)


def real(folder):
    for suffix, method in product(("tif", "geojson"), METHODS):
        if not (files := sorted(folder.glob(f"*.{suffix}"))):
            continue
        times = [datetime.fromisoformat(re.search(r"\d{8}T\d{6}", file.name)[0] + "Z") for file in files]
        names = "earlier", "later", "observed", "earlier_time", "later_time", "forecast_time"
        given = dict(zip(names, [*files, *times], strict=True), method=method)
        with TemporaryDirectory() as out:
            scores = run_plugin(OIL_SPILL, validate_inputs(OIL_SPILL, given, on_disk), Path(out))["scores"]
        show(f"{folder.name}, {suffix}, {method}", [[each["kappa"] for each in scores["forecast"].values()]])


if __name__ == "__main__":
    simulated()
    if sys.argv[1:]:
        real(Path(sys.argv[1]))
