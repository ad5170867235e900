import subprocess
import sys

import numpy as np
import pytest
import shapely
from affine import Affine
from scipy.ndimage import label

from downwind_models.files.geo_export import polygons
from downwind_models.geo.grid import Grid


@pytest.mark.parametrize("kind", [np.bool_, np.int8, np.uint8, np.int64])
@pytest.mark.parametrize("shares", [(1, 0, 0), (0, 1, 0), (0.35, 0.65, 0), (0.2, 0.4, 0.4)])
def test_each_patch_is_one_valid_polygon_that_covers_its_cells_and_no_others(kind, shares):
    labels = np.random.default_rng(0).choice(3, (30, 20), p=shares).astype(kind)
    grid = Grid(labels.shape, Affine(5, 1, 100, 0, -5, 900), None)
    patches = polygons(labels, grid)
    painted, centres = np.zeros(labels.shape, int), grid.xy(*np.indices(labels.shape))
    for value, polygon in patches:
        assert polygon.is_valid
        painted += value * shapely.contains_xy(polygon, *centres)
    np.testing.assert_array_equal(painted, labels)
    assert [value for value, _ in patches] == [1] * label(labels == 1)[1] + [2] * label(labels == 2)[1]


def test_only_the_cells_that_are_asked_for_count():
    labels = np.array([[70_000, 0, 2]], np.int32)
    [(value, polygon)] = polygons(labels, Grid((1, 3), Affine.identity(), None), labels > 2)
    assert (value, polygon.bounds) == (70_000, (0, 0, 1, 1))


TRACING_ON_THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from affine import Affine

from downwind_models.files.geo_export import polygons
from downwind_models.geo.grid import Grid

sys.setswitchinterval(1e-6)
cells, grid = np.eye(3, dtype=bool), Grid((3, 3), Affine(5, 0, 100, 0, -5, 900), None)
with ThreadPoolExecutor(4) as pool:
    print(sum(pool.map(lambda _: len(polygons(cells, grid)), range(1000))))
"""


def test_threads_that_trace_at_once_print_no_warning():
    """This needs a process of its own, since pytest sets its own filters for warnings."""
    done = subprocess.run([sys.executable, "-c", TRACING_ON_THREADS], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("3000\n", "")
