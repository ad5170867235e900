"""The cells that an automaton runs on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_cdt, distance_transform_edt

Mask = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Cells = NDArray[np.intp]
Vectors = NDArray[np.complexfloating[Any, Any]]


class OutOfRoomError(Exception):
    """Oil has reached the rim of the sea. Run again on a larger one."""


class Box(NamedTuple):
    """Rows from `top` to below `bottom`, and columns likewise."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, rows: NDArray[Any], columns: NDArray[Any]) -> Self:
        top, left = math.floor(rows.min()), math.floor(columns.min())
        return cls(top, left, math.ceil(rows.max()) + 1, math.ceil(columns.max()) + 1)

    @classmethod
    def of(cls, mask: Mask) -> Self:
        return cls.around(np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0)))

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def widened(self, by: int) -> "Box":
        return Box(self.top - by, self.left - by, self.bottom + by, self.right + by)

    def shifted(self, down: int, right: int) -> "Box":
        return Box(self.top + down, self.left + right, self.bottom + down, self.right + right)

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def within(self, shape: tuple[int, ...]) -> "Box":
        return Box(*[min(max(side, 0), size) for side, size in zip(self, shape * 2, strict=True)])

    def lattice(self, knots: int) -> tuple[Floats, Floats]:
        """Rows (n, 1) and columns (1, n) of points that span the box evenly."""
        shares, (height, width) = np.arange(knots) / (knots - 1), self.shape
        return self.top + (height - 1) * shares[:, None], self.left + (width - 1) * shares[None, :]


@dataclass(frozen=True)
class Lattice:
    """Where cell (0, 0) lies, and the steps to the next row and the next column."""

    down_m: complex
    right_m: complex
    origin_m: complex = 0j

    @cached_property
    def cell_m2(self) -> float:
        return abs((self.down_m.conjugate() * self.right_m).imag)

    @cached_property
    def cell_m(self) -> float:
        return math.sqrt(self.cell_m2)

    def places_m(self, rows: Any, columns: Any) -> Vectors:
        return np.asarray(self.origin_m + rows * self.down_m + columns * self.right_m)

    def cells(self, places_m: Any) -> tuple[Floats, Floats]:
        """Fractional rows and columns."""
        offset_m = np.asarray(places_m) - self.origin_m
        return (
            (offset_m / self.right_m).imag / (self.down_m / self.right_m).imag,
            (offset_m / self.down_m).imag / (self.right_m / self.down_m).imag,
        )

    def starting_at(self, top: int, left: int) -> "Lattice":
        return Lattice(self.down_m, self.right_m, complex(self.places_m(top, left)))


@dataclass(frozen=True)
class Sea:
    """`layers` are further factors by name, such as temperature, with a value in every cell."""

    lattice: Lattice
    land: Mask
    layers: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.land.shape

    @cached_property
    def clearance(self) -> NDArray[np.int32] | None:
        """How many king's moves each cell lies from land, if there is any."""
        return np.asarray(distance_transform_cdt(~self.land), np.int32) if self.land.any() else None

    def places_m(self, cells: Cells) -> Vectors:
        """Of cells by their flat index."""
        return self.lattice.places_m(*np.divmod(cells, self.shape[1]))

    def centre_m(self, oil: Mask, box: Box | None = None) -> complex:
        """`box` holds all the oil, and saves looking at the rest."""
        box = box or Box.of(oil)
        in_row, in_column = (oil[box.slices].sum(axis, np.int32) for axis in (1, 0))
        row, column = (counts @ np.arange(counts.size) / counts.sum() for counts in (in_row, in_column))
        return complex(self.lattice.places_m(box.top + row, box.left + column))

    def edge_m(self, oil: Mask, margin: int) -> NDArray[np.float32]:
        """The distance from the slick's edge: negative inside it, and capped `margin` cells outside."""
        sides_m = abs(self.lattice.down_m), abs(self.lattice.right_m)
        edge_m = np.full(self.shape, margin * min(sides_m), np.float32)
        box = Box.of(oil)
        outer, inner = (box.widened(by).within(self.shape).slices for by in (margin, 1))
        edge_m[outer] = np.minimum(np.asarray(distance_transform_edt(~oil[outer], sides_m)), edge_m[outer])
        edge_m[inner] -= np.asarray(distance_transform_edt(oil[inner], sides_m))
        return edge_m

    def evenly(self, oil: Mask, cells: int) -> Mask:
        """The slick grown, or shrunk, by the same distance all round until it has that many cells."""
        if not oil.any():
            return oil
        margin = margin_for(int(np.count_nonzero(oil)), cells)
        window = Box.of(oil).widened(margin).within(self.shape).slices
        grown = np.zeros_like(oil)
        grown[window] = highest(-self.edge_m(oil, margin)[window], ~self.land[window], cells)
        return grown


def margin_for(cells: float, grown_cells: float) -> int:
    """Room for a slick to grow in: a disc gains the most radius, and more beside a coast or to one side."""
    return math.ceil(2 * max(math.sqrt(grown_cells / math.pi) - math.sqrt(cells / math.pi), 0)) + 4


def highest(rank: Floats, among: Mask, count: int) -> Mask:
    """The `count` cells of `among` that rank highest, or all of them if there are fewer."""
    cells = np.flatnonzero(among)
    if count < cells.size:
        cells = cells[np.argpartition(-rank[among], count)[:count]]
    chosen = np.zeros(among.shape, np.bool_)
    chosen.ravel()[cells] = True
    return chosen


def beside(mask: Mask) -> Mask:
    """The cells that share a side with one of `mask`."""
    padded = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.bool_)
    padded[1:-1, 1:-1] = mask
    return padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
