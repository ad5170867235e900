import numpy as np
import pytest
from PIL import Image
from rasterio.features import rasterize
from scipy.ndimage import gaussian_filter

from downwind_models.errors import InputError
from downwind_models.files.geo_export import write_raster
from downwind_models.files.outline import read_area
from downwind_models.landslide import inventory, scene
from downwind_models.landslide.classifier import fit_labelled
from downwind_models.landslide.example import BANDS
from downwind_models.landslide.features import NeighbourhoodFeatures, PaperFeatures
from downwind_models.landslide.inventory import build_inventory
from downwind_models.landslide.plugin import METHODS
from downwind_models.scores import Confusion
from tests.models.files.maps import grid_of
from tests.models.landslide.scenes import classified, confidence_of, f1, the_valley, valley_files, whole_run

VALLEY = the_valley()


@pytest.fixture
def given(tmp_path):
    return valley_files(tmp_path)


def test_a_whole_run_maps_the_scars_and_lists_them(given, tmp_path):
    ran = whole_run(tmp_path / "out", **given)
    found, result = ran.mask.values[0] == 1, ran.result
    assert ran.mask.grid == VALLEY.grid
    assert f1(found) > 0.9
    assert (ran.confidence.values[0][found] > 50).all()
    assert (read_area(tmp_path / "out" / "landslides.geojson", VALLEY.grid) == found).all()
    listed = [feature["properties"] for feature in ran.features]
    assert sum(each["area_m2"] for each in listed) == result["area_m2"] == 25 * found.sum()
    assert all(30 < each["mean_slope_deg"] < 40 for each in listed)
    assert list(result["methods"]) == list(METHODS)
    assert result["scores"] == result["methods"]["kcpso"]["after_filter"]["scores"]
    assert (result["scores"]["points"], result["min_slope_deg"], result["warnings"]) == (60, 24.9, [])
    assert "29.2°" in ran.report


@pytest.mark.parametrize(
    "more", [{"preset": "paper"}, {"samples": None}, {"samples": None, "preset": "paper"}]
)
def test_the_slope_filter_removes_the_river_bed(given, more):
    before, after = (confidence_of(**given | more | terrain) > 50 for terrain in ({"dem": None}, {}))
    assert before[VALLEY.river_bed].mean() > 0.9
    assert not after[VALLEY.river_bed].any()
    assert f1(after) > 0.9


def test_a_plain_picture_with_no_samples_says_what_it_lacks(tmp_path):
    colours = np.moveaxis(VALLEY.image[2::-1] // 12, 0, -1).astype(np.uint8)
    alpha = np.full(VALLEY.scars.shape, 255, np.uint8)
    alpha[:30], colours[:30] = 0, (200, 120, 60)
    Image.fromarray(np.dstack([colours, alpha])).save(tmp_path / "a.png")
    ran = whole_run(tmp_path / "out", image=tmp_path / "a.png")
    assert (ran.mask.valid == (alpha > 0)).all()
    assert (ran.mask.values[0] == (VALLEY.scars | VALLEY.river_bed))[30:].mean() > 0.95
    assert (ran.result["scores"], ran.result["area_m2"]) == ({}, None)
    assert ran.features[0]["properties"]["area_m2"] is None
    assert "named by bareness and slope" in ran.result["warnings"][0]


def test_a_scene_of_plants_has_no_landslides(given, tmp_path):
    plants = VALLEY.image[:, ~(VALLEY.image[2] > 0.9 * VALLEY.image[1])][:, :10_000].reshape(4, 100, 100)
    write_raster(given["image"], plants, VALLEY.grid.part(0, 0, 100, 100), bands=BANDS)
    ran = whole_run(tmp_path / "out", image=given["image"])
    assert (ran.result["landslides"], ran.features, ran.mask.values.any()) == (0, [], False)


def test_what_lies_under_clouds_changes_nothing(given, tmp_path):
    clouds = np.zeros(VALLEY.scars.shape, bool)
    clouds[20:70, 30:150] = True
    write_raster(tmp_path / "clouds.tif", clouds, VALLEY.grid)
    clear = confidence_of(**given, clouds=tmp_path / "clouds.tif")
    write_raster(given["image"], np.where(clouds, 9000, VALLEY.image), VALLEY.grid, bands=BANDS)
    assert (confidence_of(**given, clouds=tmp_path / "clouds.tif") == clear).all()
    assert ((clear == 255) == clouds).all()
    assert ((clear > 50) == VALLEY.scars)[~clouds].mean() > 0.97


def test_windows_leave_no_seams_and_the_same_count_of_filtered_pixels(given, monkeypatch):
    whole = classified(**given)
    monkeypatch.setattr(scene, "STRIP_ROWS", 39)
    monkeypatch.setattr(scene, "_BLOCK_COLUMNS", 66)
    strips = classified(**given)
    assert np.abs(strips.confidence_pct.astype(int) - whole.confidence_pct).max() <= 1
    assert strips.filtered == whole.filtered > 0


@pytest.mark.parametrize(
    "values",
    [VALLEY.image[::-1], VALLEY.image / np.float32(10_000), VALLEY.image[2:3]],
    ids=["order", "scale", "one"],
)
def test_with_samples_the_bands_need_no_names(given, values):
    write_raster(given["image"], values, VALLEY.grid)
    assert f1(confidence_of(**given) > 50) > (0.9 if len(values) > 1 else 0.75)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (0 * VALLEY.image, "No pixel is usable"),
        (VALLEY.image - VALLEY.image.mean((1, 2), keepdims=True), "negative"),
    ],
)
def test_an_image_that_is_no_picture_is_refused(given, values, cause):
    write_raster(given["image"], values, VALLEY.grid, bands=BANDS)
    with pytest.raises(InputError, match=rf"^image \(image.tif\).*{cause}"):
        confidence_of(**given)


def test_a_gap_does_not_darken_its_neighbours():
    valid = np.random.default_rng(0).random((30, 30)) > 0.4
    bands, features = np.float32([[[2]], [[6]]]), NeighbourhoodFeatures(("a", "b"))
    assert (
        pytest.approx(np.broadcast_to([8, 8, -0.5, -0.5, 0], (valid.sum(), 5)), abs=1e-5)
        == features(bands * valid, valid)[:, valid].T
    )


def test_the_papers_features_are_four_bands_and_eight_indices():
    features = PaperFeatures(BANDS, 1e-4)
    values = features(np.float32([500, 800, 1000, 4000]).reshape(4, 1, 1), np.ones((1, 1), bool))
    by_name = dict(zip(features.names, values.ravel(), strict=True))
    assert len(by_name) == 12
    msavi = (2 * 0.4 + 1 - np.sqrt((2 * 0.4 + 1) ** 2 - 8 * (0.4 - 0.1))) / 2
    assert [by_name[name] for name in ("NDVI", "SAVI", "MSAVI")] == pytest.approx([0.6, 0.45, msavi])
    assert "NDVI" not in PaperFeatures(BANDS[:3], 1).names


@pytest.mark.parametrize("seed", range(4))
def test_each_outline_has_the_figures_of_the_pixels_within_it(seed, monkeypatch):
    rng, grid = np.random.default_rng(seed), grid_of((300, 12))
    monkeypatch.setattr(inventory, "MAX_OUTLINES", 15)
    confidence = rng.choice(np.uint8([0, 50, 51, 70, 100, 255]), grid.shape)
    slope_deg = rng.choice(np.float16([30, 40, np.nan]), grid.shape)
    taken, outlines = build_inventory(confidence, grid, grid.cell_areas_m2(), slope_deg, min_pixels=8)
    assert len(taken.pixels) > len(outlines.shapes()) == len(outlines.properties) == 15
    assert taken.specks > 0
    assert (taken.pixels.min(), taken.pixels.sum()) == (8, (taken.mask == 1).sum())
    assert ((taken.mask == 255) == (confidence == 255)).all()
    for at, outline in enumerate(outlines.shapes()):
        inside = rasterize([outline], grid.shape, transform=grid.transform) > 0
        assert outline.is_valid
        assert outline.area == taken.area_m2[at] == 100 * taken.pixels[at]
        assert taken.mean_slope_deg[at] == pytest.approx(np.nanmean(slope_deg[inside].astype(float)))
        assert taken.mean_confidence_pct[at] == pytest.approx(confidence[inside].mean())


def test_sunlit_and_shaded_forest_has_no_landslides_and_one_small_scar_in_it_is_found(given):
    rng = np.random.default_rng(0)
    lit = gaussian_filter(rng.normal(size=(96, 96)), 5) > 0
    forest = np.where(lit, np.c_[[56, 60, 36]][..., None], np.c_[[17, 25, 16]][..., None])
    image = gaussian_filter(forest * rng.normal(1, 0.1, forest.shape), (0, 1, 1))

    def found():
        write_raster(
            given["image"], image.astype(np.uint8), grid_of((96, 96)), bands=("red", "green", "blue")
        )
        return confidence_of(image=given["image"]) > 50

    assert not found().any()
    clearing = image[:, 10:30, 10:30].copy()
    image[:, 10:30, 10:30] = np.c_[[130, 128, 80]][..., None]  # dry grass, which is as bright as rock
    assert not found().any()
    image[:, 10:30, 10:30] = clearing
    image[:, 40:50, 40:55] = np.c_[[150, 118, 85]][..., None]
    assert found()[41:49, 41:54].all()
    assert found().sum() < 2 * 150


def test_rare_scars_are_not_drowned_in_false_ones():
    rng = np.random.default_rng(0)
    is_scar = np.arange(20_000) < 200
    features = rng.normal(size=(20_000, 2)) + is_scar[:, None] * [3.5, 0]
    checked = np.r_[:30, -30:0]
    classifier = fit_labelled(features[checked], is_scar[checked], features[::5], "kcpso", rng)
    found = Confusion.of(is_scar, classifier.margin(features.T) > 0)
    assert min(found.precision(), found.recall()) > 0.5
