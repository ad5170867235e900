"""Which band of a scene is which colour."""

import re
from dataclasses import dataclass

import numpy as np

from downwind_models.errors import InputError
from downwind_models.files.raster import RasterSource

COLOURS = ("blue", "green", "red", "nir")
MAX_UNNAMED = 6
SAY_WHICH = "Name them in the file's order, as in bands=blue,green,red,nir, with - for a band to leave out."

_NAMES = {
    "blue": r"b|blue|蓝光?",
    "green": r"g|green|绿光?",
    "red": r"r|red|红光?",
    "nir": r"n|nir[01]?|nir08|nearir|nearinfrared|近红外",
}
# What a name may hold beside its colour, as in "Band 4 - Red (665 nm)".
_BESIDE = re.compile(r"\(.*\)|^(band|b)[ _]?\d+(?=[ :_-])|band|波段|[\W_]")
_SENTINEL_2 = {"b2": "blue", "b3": "green", "b4": "red", "b8": "nir"}


@dataclass(frozen=True)
class Bands:
    """Positions in the file, from 0. The first of them have the `colours`; any others are unnamed."""

    positions: tuple[int, ...]
    colours: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.colours, *(f"band {at + 1}" for at in self.positions[len(self.colours) :]))


def choose_bands(source: RasterSource, given: str | None, *, need_colours: bool) -> Bands:
    """By the user's list, else by the file's names. Without `need_colours`, unnamed bands serve as well."""
    if source.palette is not None:
        return Bands((0, 1, 2), ("red", "green", "blue"))
    names = [name.lower() for name in source.bands]
    if given is not None:
        found, unnamed = _given_colours(given, names), []
    else:
        if names == ["red", "green", "blue", "alpha"] and _holds_a_picture(source, 3):
            # GDAL labels any four bands of bytes so, whatever they are.
            names = ["undefined"] * 4
        found = _file_colours(names)
        unnamed = [at for at, name in enumerate(names) if not found[at] and name != "alpha"]
    if twice := [colour for colour in COLOURS if found.count(colour) > 1]:
        raise InputError(f"Several bands are called {twice[0]}. {SAY_WHICH}")
    colours = tuple(colour for colour in COLOURS if colour in found)
    positions = tuple(map(found.index, colours))
    if "red" in colours and "green" in colours:
        fourth = [at for at in unnamed if names[at] == "undefined" and len(unnamed) + len(colours) == 4]
        return Bands((*positions, *([] if need_colours else fourth)), colours)
    if need_colours or not 0 < len(positions) + len(unnamed) <= MAX_UNNAMED:
        raise InputError(f"It is not known which of its {len(names)} bands are red and green. {SAY_WHICH}")
    return Bands((*positions, *unnamed), colours)


def _colour(name: str) -> str | None:
    word = _BESIDE.sub("", name[:100])
    return next((colour for colour, pattern in _NAMES.items() if re.fullmatch(pattern, word)), None)


def _given_colours(given: str, names: list[str]) -> list[str | None]:
    words = re.split(r"[,;，\s]+", given.lower().strip())
    if wrong := [word for word in words if word not in ("-", "alpha") and not _colour(word)]:
        raise InputError(f"In bands, {wrong[0][:40]!r} is none of {', '.join(COLOURS)} and -.")
    if len(words) != len(names) and not (names[-1] == "alpha" and len(words) == len(names) - 1):
        raise InputError(f"The file has {len(names)} bands, and bands names {len(words)}. {SAY_WHICH}")
    return [_colour(word) for word in words]


def _file_colours(names: list[str]) -> list[str | None]:
    codes = [re.sub(r"^b0", "b", name) for name in names]
    # Landsat has these codes too, for other colours. It has a B5, but neither a B8A nor a B12.
    if set(_SENTINEL_2) <= set(codes) and ("b5" not in codes or {"b8a", "b12"} & set(codes)):
        return [_SENTINEL_2.get(code) for code in codes]
    return [_colour(name) for name in names]


def _holds_a_picture(source: RasterSource, band: int) -> bool:
    """Transparency is all or nothing but for feathered edges, or else the same everywhere."""
    rows, columns = source.grid.shape
    values = np.concatenate(
        [source.read((top, 0, 1, columns), [band]).values.ravel() for top in range(0, rows, rows // 16 + 1)]
    )
    shown = values[values > 0]
    return len(np.unique(shown)) > 8 and bool((shown < shown.max()).mean() > 0.75)
