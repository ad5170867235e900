from math import inf, nan

import numpy as np

from downwind_models.gas.quality.plausible import drop_glitches, drop_no_fix
from tests.models.files.samples import listed


def test_a_glitch_costs_that_value_alone():
    side = {
        "pressure_hpa": np.array([-159, 1267, 1013, 1013, nan]),
        "temperature_c": np.array([20, 184, 102, -40, nan]),
        "height_m": np.array([-3.5, 0, 0, -3, nan]),
        "wind_from_deg": np.array([361, 0, 0, 360, nan]),
        "seq": np.full(5, 1e9),
    }
    assert drop_glitches(side).tolist() == [True, True, True, False, False]
    assert listed(side["pressure_hpa"]) == [None, None, 1013, 1013, None]
    assert listed(side["temperature_c"]) == [20, None, None, -40, None]
    assert listed(side["height_m"]) == [None, 0, 0, -3, None]
    assert listed(side["wind_from_deg"]) == [None, 0, 0, 360, None]
    assert (side["seq"] == 1e9).all()


def test_positions_that_are_no_fix():
    bad = [(0, 0), (-90, -180), (91, 5), (5, -181), (nan, 5), (5, nan), (inf, 5)]
    good = [(0, 5), (51.5, 0), (-17, 180), (nan, nan)]
    lat, lon = np.array(bad + good).T
    assert drop_no_fix(lat, lon).tolist() == [True] * len(bad) + [False] * len(good)
    assert listed(lat) == [None] * len(bad) + [0, 51.5, -17, None]
    assert listed(lon) == [None] * len(bad) + [5, 0, 180, None]
