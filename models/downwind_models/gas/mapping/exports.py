"""A map's files."""

import math
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np
import polars as pl
import shapely

from downwind_models.files.crs import WGS84
from downwind_models.files.export import csv_chunks
from downwind_models.files.geo_export import write_raster
from downwind_models.files.outline import moved
from downwind_models.files.readings import ReadingTable
from downwind_models.gas.gases import GAS_IDS
from downwind_models.gas.grades import GRADE_NAMES
from downwind_models.gas.mapping.estimate import Estimate
from downwind_models.gas.mapping.survey import Floats
from downwind_models.gas.mapping.zones import Zone
from downwind_models.pictures import GRADE_COLOURS


def height_name(height_m: float | None) -> str:
    return "the heights flown" if height_m is None or math.isnan(height_m) else f"{height_m:g} m"


def write_map(path: Path, found: Estimate) -> None:
    cells, bands = found.cells, {}
    for layer, height_m in enumerate(found.heights_m):
        for gas in found.model.reported:
            bands[f"{GAS_IDS[gas]}_ppm at {height_name(height_m)}"] = cells.ppm[layer, ..., gas]
            bands[f"{GAS_IDS[gas]}_upper_ppm at {height_name(height_m)}"] = cells.upper_ppm[layer, ..., gas]
        bands[f"grade at {height_name(height_m)}"] = cells.grade[layer].astype(np.float32)
    write_raster(path, np.stack(list(bands.values())), found.grid, bands=list(bands))


def write_kml(path: Path, zones: list[Zone], found: Estimate) -> None:
    """Zones lie on the ground. Only the first folder is switched on, so that heights do not mix."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _child(root, "Document", name="Estimated gas zones")
    for grade, colour in GRADE_COLOURS.items():
        style = SubElement(document, "Style", id=grade)
        _child(style, "PolyStyle", color="99" + colour[5:] + colour[3:5] + colour[1:3], outline="0")
    shapes = moved(np.array([zone.shape for zone in zones], object), found.model.frame.crs, WGS84)
    pairs = zip(zones, shapely.orient_polygons(shapes), strict=True)
    for number, (height_m, own) in enumerate(groupby(pairs, lambda pair: pair[0].height_m)):
        shown, height = str(int(number == 0)), height_name(height_m)
        folder = _child(document, "Folder", name=f"At {height}", visibility=shown)
        for zone, shape in own:
            about = (
                f"Estimated at {height}: {zone.shape.area:,.0f} m². {found.model.limits.meanings[zone.grade]}"
            )
            mark = _child(
                folder,
                "Placemark",
                name=zone.grade,
                visibility=shown,
                description=about,
                styleUrl=f"#{zone.grade}",
            )
            polygon = SubElement(mark, "Polygon")
            for at, ring in enumerate([shape.exterior, *shape.interiors]):
                text = " ".join(f"{lon:.7f},{lat:.7f}" for lon, lat in shapely.get_coordinates(ring).tolist())
                _child(
                    SubElement(polygon, "innerBoundaryIs" if at else "outerBoundaryIs"),
                    "LinearRing",
                    coordinates=text,
                )
    ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _child(parent: Element, tag: str, **texts: str) -> Element:
    child = SubElement(parent, tag)
    for name, text in texts.items():
        SubElement(child, name).text = text
    return child


def write_points(path: Path, points: dict[str, Floats], found: Estimate) -> None:
    values = found.at(**points)
    columns = [pl.Series(name, each) for name, each in points.items()]
    for gas in found.model.reported:
        columns += [_ppm(f"{GAS_IDS[gas]}_ppm", values.ppm[:, gas].astype(float))]
        columns += [_ppm(f"{GAS_IDS[gas]}_upper_ppm", values.upper_ppm[:, gas].astype(float))]
    _write_csv(path, [*columns, pl.Series("grade", GRADE_NAMES).gather(values.grade)])


def write_corrected(path: Path, table: ReadingTable, found: Estimate) -> None:
    air = found.model.air
    ppm = air.ppm[np.argsort(air.track.order)]
    columns = [pl.Series("line", table.line)]
    columns += [
        each.alias(name)
        for name, each in (("device", table.device), ("time", table.time_text))
        if each is not None
    ]
    columns += [
        pl.Series(name, table.side[name]) for name in ("lat", "lon", "height_m") if name in table.side
    ]
    for gas in found.model.reported:
        columns.append(pl.Series(f"{GAS_IDS[gas]}_raw_ppm", table.ppm[:, gas]).round_sig_figs(9))
        columns.append(_ppm(f"{GAS_IDS[gas]}_ppm", ppm[:, gas]))
    _write_csv(path, columns)


def _ppm(name: str, values: Floats) -> pl.Series:
    return pl.Series(name, values, nan_to_null=True).round_sig_figs(6)


def _write_csv(path: Path, columns: Iterable[pl.Series]) -> None:
    with path.open("wb") as file:
        file.writelines(csv_chunks([pl.DataFrame(list(columns))], bom=False))
