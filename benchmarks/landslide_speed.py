"""`landslide` on a generated scene of the paper's size, beside NumPy features with scikit-learn's K-means.

Run: python benchmarks/landslide_speed.py. Needs scikit-learn. Each side runs in a process of its own, and
that one's imports are not timed. Both may use every core, unless OMP_NUM_THREADS is set.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.windows import Window
from scipy.ndimage import gaussian_filter
from sklearn.cluster import KMeans

from downwind_models.files.geo_export import write_raster
from downwind_models.landslide import run
from downwind_models.landslide.example import BANDS, random_points, valley
from downwind_models.landslide.features import COARSE, FINE, HALO, NeighbourhoodFeatures
from downwind_models.landslide.plugin import LANDSLIDE
from downwind_models.running import run_plugin
from downwind_models.validation import on_disk, validate_inputs

ROWS, COLUMNS = 6014, 6000
WINDOW = 512


def generate(folder: Path) -> None:
    rng = np.random.default_rng(0)
    tile = valley(rng, 500)
    grid, more = tile.grid.part(0, 0, ROWS, COLUMNS), ((0, ROWS - 500), (0, COLUMNS - 500))
    write_raster(folder / "scene.tif", np.pad(tile.image, ((0, 0), *more), "symmetric"), grid, bands=BANDS)
    write_raster(folder / "dem.tif", np.pad(tile.dem_m, more, "symmetric"), grid)
    random_points(np.pad(tile.scars, more, "symmetric"), grid, rng).write_csv(folder / "samples.csv")


def numpy_features(bands: NDArray[np.float32]) -> NDArray[np.float32]:
    def smoothed(layer: NDArray[np.float32], scale: tuple[int, int]) -> NDArray[np.float32]:
        return gaussian_filter(layer, scale[0], radius=scale[1], mode="mirror")

    brightness = bands.sum(axis=0)
    layers = [brightness, *((a - b) / (a + b) for a, b in combinations(bands, 2))]
    features = [smoothed(layer, scale) for layer in layers for scale in (FINE, COARSE)]
    features.append(smoothed(np.abs(brightness - features[0]) / (brightness + features[0]), COARSE))
    return np.stack(features)


def peer(folder: Path) -> None:
    """Reads the scene once, fits on a few windows, and writes the clusters' numbers. It does no more."""
    rng = np.random.default_rng(0)
    with rasterio.open(folder / "scene.tif") as source:

        def features(top: int, left: int) -> NDArray[Any]:
            window = Window(left - HALO, top - HALO, WINDOW + 2 * HALO, WINDOW + 2 * HALO)
            layers = numpy_features(source.read(window=window.crop(ROWS, COLUMNS), out_dtype=np.float32))
            return np.moveaxis(layers[:, min(top, HALO) :, min(left, HALO) :][:, :WINDOW, :WINDOW], 0, -1)

        corners = [(top, left) for top in range(0, ROWS, WINDOW) for left in range(0, COLUMNS, WINDOW)]
        sample = np.vstack([features(*at)[::16, ::16].reshape(-1, 15) for at in rng.choice(corners, 3)])
        spread = sample.std(axis=0)
        clusters = KMeans(7, random_state=0).fit(sample / spread)
        with rasterio.open(
            folder / "peer.tif", "w", **source.profile | {"count": 1, "dtype": "uint8"}, zlevel=1
        ) as out:
            for top, left in corners:
                block = features(top, left)
                labels = clusters.predict(np.divide(block, spread, order="C").reshape(-1, 15))
                out.write(
                    labels.reshape(block.shape[:2]).astype(np.uint8),
                    1,
                    window=Window(left, top, *block.shape[1::-1]),
                )


def inputs(folder: Path, **more: object) -> Any:
    given = {"image": folder / "scene.tif", "samples": folder / "samples.csv", **more}
    return validate_inputs(LANDSLIDE, given, on_disk)


def map_only(folder: Path) -> None:
    """The peer's job: read, fit, classify, and write a raster."""
    given, rng = inputs(folder), np.random.default_rng(0)
    with run.open_scene(given) as scene:
        prepared = run.prepare(given, scene, rng)
        samples, points = prepared.labelled
        model = prepared.fitter.labelled(points, samples.landslide, "kcpso", rng)
        confidence = scene.classify(prepared.features, model, lambda share: None).confidence_pct
    write_raster(folder / "ours.tif", confidence > 50, scene.source.grid)


JOBS = {
    "NumPy and scikit-learn": peer,
    "Downwind, the same job": map_only,
    "Downwind, the whole run": lambda folder: run_plugin(LANDSLIDE, inputs(folder), folder / "out"),
    "Downwind, the whole run with a terrain model": lambda folder: run_plugin(
        LANDSLIDE, inputs(folder, dem=folder / "dem.tif"), folder / "out"
    ),
}


def peak_mb(pid: int) -> float:
    """getrusage would give the parent's peak, if that is higher."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


def measure(job: str, folder: Path) -> None:
    """Counts the processes that the job starts, too. Memory is the sum of each one's peak."""
    peaks_mb, done = {}, threading.Event()

    def watch_memory() -> None:
        while not done.wait(0.1):
            for child in map(int, Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()):
                with suppress(OSError, IndexError):  # It has just ended.
                    peaks_mb[child] = peak_mb(child)

    threading.Thread(target=watch_memory, daemon=True).start()
    wall, processor = time.perf_counter(), sum(os.times()[:4])
    JOBS[job](folder)
    wall, processor = time.perf_counter() - wall, sum(os.times()[:4]) - processor
    done.set()
    memory_mb = peak_mb(os.getpid()) + sum(peaks_mb.values())
    print(f"{job:46} {processor:5.1f} s of processor, {wall:5.1f} s on the clock, {memory_mb:4.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", choices=JOBS, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job:
        measure(arguments.job, arguments.folder)
        return
    bands = valley(np.random.default_rng(0), 64).image.astype(np.float32)
    ours = NeighbourhoodFeatures(BANDS)(bands, np.ones((64, 64), bool))
    np.testing.assert_allclose(numpy_features(bands), ours, rtol=1e-4, atol=1e-5)
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder))
        for job in JOBS:
            command = [sys.executable, __file__, "--job", job, "--folder", folder]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
