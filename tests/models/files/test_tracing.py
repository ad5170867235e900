import numpy as np
import pytest
import shapely
from affine import Affine
from rasterio.features import shapes

from downwind_models.files.geo_export import polygons
from downwind_models.files.raster_grid import RasterGrid


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (30, 30), (270, 4)])
@pytest.mark.parametrize("shares", [(1, 0, 0), (0, 1, 0), (0.35, 0.65, 0), (0.2, 0.4, 0.4)])
def test_the_polygons_are_valid_and_the_same_as_gdals(shape, shares):
    labels = np.random.default_rng(0).choice(3, shape, p=shares).astype(np.uint8)
    grid = RasterGrid(shape, Affine(5, 1, 100, 0, -5, 900), None)
    ours = polygons(labels, grid)
    theirs = shapes(labels, labels > 0, transform=grid.transform)
    assert all(each.is_valid for _, each in ours)
    assert sorted((value, each.normalize().wkt) for value, each in ours) == sorted(
        (value, shapely.geometry.shape(each).normalize().wkt) for each, value in theirs
    )
