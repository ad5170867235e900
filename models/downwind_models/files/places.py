"""Reads named places, from a table or from the features of GeoJSON or a shapefile."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from downwind_models.errors import InputError
from downwind_models.files.archive import first_bytes
from downwind_models.files.headers import Meaning, meaning
from downwind_models.files.options import FileOptions
from downwind_models.files.outline import holds_outline, read_outline
from downwind_models.files.side_columns import read_side
from downwind_models.files.table import Table, letters, quoted_names, read_table
from downwind_models.geo.crs import WGS84
from downwind_models.geo.reprojection import reprojected
from downwind_models.messages import Message, tr

MAX_BYTES = 10 * 1024**2
_MOST_NOTES = 20

# What the column or the property with the names may be called, the likeliest first.
_NAME_COLUMNS = [
    re.compile(pattern)
    for pattern in (
        "name|名称|地点名称",
        "placename|place|title|label|地点|地名|名字",
        ".*(name|名称).*",
        "site|location|facility|school|building|点位|学校|description|address|地址",
    )
]
_TOTAL = re.compile(r"((grand )?totals?|sum|合计|总计)\W*", re.I)
# A GIS calls the coordinates X and Y when it saves points as a table.
_GIS_AXES = {"x": "lon", "pointx": "lon", "y": "lat", "pointy": "lat"}


class NamedPoint(NamedTuple):
    name: str
    lat: float
    lon: float


class _Row(NamedTuple):
    where: Message
    name: str
    lat: float
    lon: float


def read_places(path: Path, options: FileOptions, most: int) -> tuple[list[NamedPoint], list[Message]]:
    """Returns the places, and a note for each row that was left out. One with no name gets its number."""
    first_bytes(path, MAX_BYTES)
    notes: list[Message] = []
    rows = _of_outline(path, most, notes) if holds_outline(path) else _of_table(path, options, most, notes)
    places = []
    for number, (where, name, lat, lon) in enumerate(rows, 1):
        if _TOTAL.fullmatch(name):
            notes.append(tr("{where} is a total, and is left out.", where=where))
        elif np.isnan([lat, lon]).any() or lat == lon == 0:
            notes.append(
                tr("{where} ({name}) has no position, and is left out.", where=where, name=name[:60])
            )
        elif abs(lat) > 90 or abs(lon) > 180:
            raise InputError(
                tr(
                    "{where} has the latitude {lat:g} and the longitude {lon:g}, which is nowhere on Earth. "
                    "Give both in degrees, and check that they are not swapped.",
                    where=where,
                    lat=lat,
                    lon=lon,
                )
            )
        else:
            places.append(NamedPoint(" ".join(name.split()) or f"#{number}", round(lat, 7), round(lon, 7)))
    if not places:
        raise InputError(tr("The file has no place with a position."))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [tr("There are {count:,} more such notes.", count=len(notes) - _MOST_NOTES)]
    return places, notes


def _of_outline(path: Path, most: int, notes: list[Message]) -> list[_Row]:
    outline = read_outline(path)
    if outline.left_out:
        notes.append(
            tr("Features that have no position, and are left out: {count:,}.", count=outline.left_out)
        )
    # Each point of a multipoint is a place. A line or an area is one place, in its middle.
    shapes = outline.geometries.copy()
    extended = shapely.get_dimensions(shapes) > 0
    shapes[extended] = shapely.point_on_surface(shapes[extended])
    if extended.any():
        notes.append(
            tr(
                "Lines and areas that each became one point in their middle: {count:,}. Gas may reach their "
                "edges sooner.",
                count=int(extended.sum()),
            )
        )
    points, features = shapely.get_parts(shapes, return_index=True)
    _refuse_too_many(len(points), most)
    if outline.crs is None:
        raise InputError(
            tr(
                "The places name no coordinate system. Save GeoJSON in longitude and latitude, or zip a "
                "shapefile with its .prj file."
            )
        )
    rows = []
    for point, feature in zip(reprojected(points, outline.crs, WGS84), features.tolist(), strict=True):
        filled = {key: value for key, value in outline.properties[feature].items() if value not in (None, "")}
        at = _name_column(list(filled))
        name = "" if at is None else str(list(filled.values())[at])
        lon = point.x - 360 * (point.x > 180)
        rows.append(_Row(tr("Feature {number}", number=feature + 1), name, point.y, lon))
    return rows


def _of_table(path: Path, options: FileOptions, most: int, notes: list[Message]) -> list[_Row]:
    table = read_table(path, options, _is_known, summaries=False)
    _refuse_too_many(len(table.line), most)
    notes += [tr("Line {line} is left out: {reason}.", line=line, reason=why) for line, why in table.skipped]
    side, _ = read_side(table, _position_columns(table), {}, notes)
    if (column := _name_column(table.names)) is None or side.keys() != {"lat", "lon"}:
        raise InputError(
            tr(
                "A table of places needs the columns name, lat and lon. This one has {names}.",
                names=quoted_names(table.names),
            )
        )
    cells = zip(table.line, table.text(column), side["lat"].tolist(), side["lon"].tolist(), strict=True)
    return [_Row(tr("Line {line}", line=int(line)), name or "", lat, lon) for line, name, lat, lon in cells]


def _position_columns(table: Table) -> dict[int, Meaning]:
    """The columns that are named as latitude and longitude, or failing those X and Y."""
    named = {at: found for at, name in enumerate(table.names) if (found := coordinate(name))}
    axes = {at: coordinate(_GIS_AXES.get(letters(name), "")) for at, name in enumerate(table.names)}
    return named or {at: found for at, found in axes.items() if found}


def coordinate(name: str) -> Meaning | None:
    """The meaning of a column's name, if that is a latitude or a longitude."""
    found = meaning(name)
    return found if found and found.kind == "side" and found.name in ("lat", "lon") else None


def _name_column(names: Sequence[str]) -> int | None:
    plain = [letters(name) for name in names]
    return next((at for each in _NAME_COLUMNS for at, name in enumerate(plain) if each.fullmatch(name)), None)


def _is_known(name: str) -> bool:
    plain = letters(name)
    return bool(
        coordinate(name) or plain in _GIS_AXES or any(each.fullmatch(plain) for each in _NAME_COLUMNS[:2])
    )


def _refuse_too_many(count: int, most: int) -> None:
    if count > most:
        raise InputError(
            tr("The file has {count:,} places, and the limit is {most:,}.", count=count, most=most)
        )
