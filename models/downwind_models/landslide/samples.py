"""The table of checked points."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from downwind_models.errors import InputError
from downwind_models.files.options import FileOptions
from downwind_models.files.raster_grid import RasterGrid
from downwind_models.files.table import read_table
from downwind_models.landslide.fitting import MIN_POINTS

MAX_POINTS = 20_000

_COLUMNS = ("x", "y", "landslide")
_WORDS = {"true": 1, "yes": 1, "是": 1, "false": 0, "no": 0, "否": 0}


@dataclass(frozen=True)
class Samples:
    """One point a pixel, sorted by row. `skipped` has the lines that are not used, and why."""

    row: NDArray[np.intp]
    column: NDArray[np.intp]
    landslide: NDArray[np.bool_]
    line: NDArray[np.int64]
    skipped: list[tuple[int, str]]

    def without(self, bad: NDArray[np.bool_], why: str) -> Self:
        skipped = self.skipped + [(line, why) for line in self.line[bad].tolist()]
        return type(self)(self.row[~bad], self.column[~bad], self.landslide[~bad], self.line[~bad], skipped)

    def check_enough(self) -> None:
        scars = int(self.landslide.sum())
        if min(scars, len(self.line) - scars) < MIN_POINTS:
            cause = " Line {} is not used: {}.".format(*min(self.skipped)) if self.skipped else ""
            raise InputError(
                f"It has {scars} usable points on landslides and {len(self.line) - scars} elsewhere; "
                f"at least {MIN_POINTS} of each are needed.{cause}"
            )


def read_samples(path: Path, options: FileOptions, grid: RasterGrid) -> Samples:
    table = read_table(path, options, lambda name: name.strip().lower() in _COLUMNS)
    if len(table.line) > MAX_POINTS:
        raise InputError(f"It has {len(table.line):,} rows; the limit is {MAX_POINTS:,}.")
    x, y, label = (table.numbers(table.column(name), codes=False).values for name in _COLUMNS)
    words = table.text(table.column("landslide")).str.to_lowercase()
    label = np.where(np.isnan(label), [_WORDS.get(word, np.nan) for word in words], label)
    row, column, inside = grid.cells_at(x, y)
    placed = np.isfinite(x + y)
    if 2 * inside.sum() < placed.sum() and len(np.unique(label[inside])) < 2:
        left, bottom, right, top = grid.bounds
        raise InputError(
            f"{(placed & ~inside).sum()} of its points lie outside the image, where x runs from {left:.9g} "
            f"to {right:.9g} and y from {bottom:.9g} to {top:.9g}. Use the image's coordinates."
        )
    why = np.select(
        [~placed, ~np.isin(label, (0, 1)), ~inside],
        ["its x or y is not a number", "its landslide is neither 0 nor 1", "it lies outside the image"],
        "",
    )
    good = why == ""
    skipped = [*table.skipped, *zip(table.line[~good].tolist(), why[~good].tolist(), strict=True)]
    order = np.lexsort((column, row))
    order = order[good[order]]
    return _one_a_pixel(Samples(row[order], column[order], label[order] == 1, table.line[order], skipped))


def _one_a_pixel(samples: Samples) -> Samples:
    def repeats(of: Samples) -> NDArray[np.bool_]:
        return np.asarray((np.diff(of.row, prepend=-1) == 0) & (np.diff(of.column, prepend=-1) == 0))

    pixel = np.cumsum(~repeats(samples)) - 1
    disputed = np.isin(pixel, np.intersect1d(pixel[samples.landslide], pixel[~samples.landslide]))
    samples = samples.without(disputed, "another point in its pixel has the other label")
    return samples.without(repeats(samples), "an earlier point lies in the same pixel")
