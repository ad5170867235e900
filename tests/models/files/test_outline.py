import json
from contextlib import suppress
from io import BytesIO

import numpy as np
import pytest
import shapefile
import shapely

from downwind_models.errors import InputError
from downwind_models.files.geo_export import polygons, write_geojson
from downwind_models.files.outline import read_area, read_outline
from tests.models.files.maps import PRJ, VALUES, damaged, grid_of, tiff, zipped

RING = [[500_000, 4_000_000], [500_020, 4_000_000], [500_020, 3_999_990], [500_000, 3_999_990]]
COVERED = VALUES < 2
POLYGON = {"type": "Polygon", "coordinates": [[*RING, RING[0]]]}


def shapefile_parts(stem="a"):
    parts = {name: BytesIO() for name in ("shp", "shx", "dbf")}
    with shapefile.Writer(**parts, encoding="gbk") as writer:
        writer.field("名称", "C", 30)
        writer.poly([RING])
        writer.record("城东供电区")
        writer.null()
        writer.record("")
    return {f"{stem}.{name}": part.getvalue() for name, part in parts.items()} | {f"{stem}.prj": PRJ.encode()}


def geojson(tmp_path, content):
    (tmp_path / "upload").write_text(json.dumps(content), encoding="utf-8-sig")
    return tmp_path / "upload"


def test_a_zipped_shapefile_with_chinese_fields_whose_names_lead_nowhere(tmp_path):
    path = zipped(tmp_path / "upload", shapefile_parts(f"../../../../../..{tmp_path}/escaped"))
    outline = read_outline(path)
    assert (outline.properties, outline.crs.to_epsg()) == ([{"名称": "城东供电区"}], 32650)
    assert np.array_equal(read_area(path, grid_of()), COVERED)
    assert list(tmp_path.iterdir()) == [path]


def test_an_area_is_the_same_as_a_raster_or_as_projected_geojson(tmp_path):
    assert np.array_equal(read_area(tiff(tmp_path / "a.tif", COVERED.astype(np.uint8)), grid_of()), COVERED)
    named = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32650"}}
    for content in (POLYGON | {"crs": named}, POLYGON):
        assert np.array_equal(read_area(geojson(tmp_path, content), grid_of()), COVERED)
    with pytest.raises(InputError, match="outline names no coordinate system"):
        read_area(geojson(tmp_path, POLYGON), grid_of(corner=(0, 0)))


def test_lines_and_points_mark_the_cells_that_they_cross(tmp_path):
    road = {"type": "LineString", "coordinates": [[500_001, 3_999_975], [500_039, 3_999_975]]}
    school = {"type": "Point", "coordinates": [500_011, 3_999_999, 80]}
    features = [{"type": "Feature", "geometry": each, "properties": None} for each in (road, None, school)]
    outline = read_outline(geojson(tmp_path, {"type": "FeatureCollection", "features": features}))
    assert outline.labels(grid_of()).tolist() == [[0, 2, 0, 0], [0, 0, 0, 0], [1, 1, 1, 1]]


@pytest.mark.parametrize("share", [0, 0.3, 0.7])
def test_a_mask_goes_to_geojson_in_wgs84_and_comes_back_the_same(tmp_path, share):
    grid, path = grid_of((30, 30)), tmp_path / "a.geojson"
    mask = np.random.default_rng(3).random(grid.shape) < share
    features = [
        (each, {"area_m2": np.float32(each.area), "slope": np.nan}) for _, each in polygons(mask, grid)
    ]
    write_geojson(path, features, grid)
    written = json.loads(path.read_text(), parse_constant=pytest.fail)["features"]
    assert sum(each["properties"]["area_m2"] for each in written) == 100 * mask.sum()
    for each in written:
        outer = shapely.LinearRing(each["geometry"]["coordinates"][0])
        assert outer.is_ccw
        assert shapely.box(116.99, 36.1, 117.01, 36.2).contains(outer)
    assert np.array_equal(read_area(path, grid), mask)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (POLYGON | {"crs": {"type": "link", "properties": {"href": "a.prj"}}}, "not an EPSG code"),
        (POLYGON | {"crs": {"type": "name", "properties": {"name": "+init=a.prj"}}}, "not an EPSG code"),
        (POLYGON | {"crs": {"type": "name", "properties": {"name": "EPSG:1"}}}, "not a known"),
        ({"type": "Point", "coordinates": [39, 117]}, "longitude first"),
        ({"type": "Point", "coordinates": [39, float("inf")]}, "not a number"),
        ({"type": "Polygon", "coordinates": [[1, 2]]}, "not well formed"),
        ({"rings": []}, "not GeoJSON"),
    ],
)
def test_wrong_geojson_names_its_fault(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_outline(geojson(tmp_path, content))


@pytest.mark.parametrize("name", ["a.shp", "a.shx", "a.dbf", "a.prj", "a.geojson"])
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    parts = {name: json.dumps(POLYGON).encode()} if name == "a.geojson" else shapefile_parts()
    read = 0
    for content in damaged(parts[name], 2, 60):
        with suppress(InputError):
            read += read_outline(zipped(tmp_path / "a.zip", parts | {name: content})).labels(grid_of()).any()
    assert read < 60
