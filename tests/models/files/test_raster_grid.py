import numpy as np
import pytest
from pyproj import Geod, Transformer

from downwind_models.errors import InputError
from downwind_models.files.raster_grid import RasterGrid
from tests.models.files.maps import grid_of

EARTH = Geod(ellps="WGS84")
GRIDS = {
    "utm": grid_of((50, 70), 100),
    "feet": grid_of((50, 70), 300, (980_000, 200_000), 2263),
    "degrees": grid_of((50, 70), 0.02, (179.5, 60), 4326),
    "web mercator": grid_of((50, 70), 2000, (1e6, 8.4e6), 3857),
    "polar": grid_of((50, 70), 5000, (1e5, 2e5), 3413),
}


@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_distances_and_areas_are_those_on_the_ground(grid):
    to_degrees = Transformer.from_crs(grid.crs, 4326, always_xy=True).transform
    lon, lat = to_degrees(*grid.xy(*np.indices(grid.shape)))
    mask = np.zeros(grid.shape, bool)
    mask[3, 5] = True
    true_m = EARTH.inv(np.full_like(lon, lon[3, 5]), np.full_like(lat, lat[3, 5]), lon, lat)[2]
    assert np.allclose(grid.distance_m(mask), true_m, rtol=1e-3)
    assert grid.cell_size_m[1] == pytest.approx(
        EARTH.inv(lon[25, 34], lat[25, 34], lon[25, 35], lat[25, 35])[2], 2e-3
    )
    for row, column in [(0, 0), (49, 33)]:
        corners = grid.xy(row + np.array([-0.5, 0.5, 0.5, -0.5]), column + np.array([-0.5, -0.5, 0.5, 0.5]))
        true_m2 = abs(EARTH.polygon_area_perimeter(*to_degrees(*corners))[0])
        assert grid.cell_areas_m2()[row, column] == pytest.approx(true_m2, 1e-3)


@pytest.mark.parametrize("name", ["utm", "degrees"])
def test_east_is_to_the_right_and_north_is_up(name):
    east_m, north_m = GRIDS[name].centres_m()
    assert east_m[25, 0] < 0 < east_m[25, -1]
    assert north_m[-1, 35] < 0 < north_m[0, 35]


def test_with_no_coordinate_system_metres_are_stated_and_degrees_never_taken_for_them():
    local = grid_of(cell=250, epsg=None)
    assert local.cell_size_m == (250, 250)
    assert "taken to be metres" in local.caveat
    with pytest.raises(InputError, match="degrees or metres"):
        grid_of(cell=0.001, corner=(8.85, 43.7), epsg=None).cell_areas_m2()


def test_a_grid_around_positions_holds_them():
    grid = RasterGrid.around((-70.01, -33.01, -70, -33), 10, margin_m=50)
    x, y = Transformer.from_crs(4326, grid.crs, always_xy=True).transform(
        [-70.01, -70, -69], [-33.01, -33, -33]
    )
    rows, columns, inside = grid.cells_at(x, y)
    assert (grid.crs.to_epsg(), grid.cell_size_m, inside.tolist()) == (32719, (10, 10), [True, True, False])
    assert np.allclose(np.array(grid.xy(rows, columns))[:, :2], [x[:2], y[:2]], rtol=0, atol=5)
    with pytest.raises(InputError, match="more than the limit"):
        RasterGrid.around((10, 40, 12, 42), 1)
