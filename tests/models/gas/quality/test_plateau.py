import numpy as np
import pytest

from downwind_models.gas.limits import DEFAULT_LIMITS, limit_set
from downwind_models.gas.quality.plateau import PLATEAU_READINGS, possibly_clipped
from tests.models.gas.air import air

AEGL = limit_set(DEFAULT_LIMITS)


def flagged_rows(so2, series=None):
    flags = possibly_clipped(AEGL, np.concatenate([air(so2=value) for value in so2]), series)
    assert not flags[:, 1:].any()
    return np.flatnonzero(flags[:, 0]).tolist()


def test_a_high_flat_run_is_flagged_from_its_fourth_reading():
    assert flagged_rows([3, 12, 19.98, 20, 19.99, 20.01, 20, 14]) == [5, 6]


@pytest.mark.parametrize(
    "so2", [[0.1] * 6, [0] * 6, [20] * 3, [20, 20, np.nan, 20, 20], [20, 20.1, 20, 20.1]]
)
def test_low_short_broken_or_moving_runs_are_not(so2):
    assert flagged_rows(so2) == []


def test_a_run_does_not_cross_from_one_device_to_the_next():
    assert flagged_rows([20] * 7, np.array([5, 5, 5, 2, 2, 2, 2])) == [6]


def test_a_short_memory_gives_the_same_flags_as_the_whole_flight():
    ppm = np.minimum(np.random.default_rng(1).lognormal(3.5, 1, (200, 6)), 20)
    whole = possibly_clipped(AEGL, ppm)
    live = [possibly_clipped(AEGL, ppm[: row + 1][-PLATEAU_READINGS:])[-1] for row in range(len(ppm))]
    assert whole.any()
    assert (whole == live).all()
