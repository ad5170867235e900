import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_allclose

from downwind_models.soil_evaporation.scores import score
from downwind_models.soil_evaporation.series import History, already_interpolated, interpolated
from tests.models.soil_evaporation.seasons import arrays


def test_only_short_gaps_between_known_days_are_interpolated():
    day = np.array([0, 1, 2, 5, 10, 30, 31], float)
    values = np.array([nan, 1, nan, 5, nan, 9, nan])
    assert_allclose(interpolated(day, values), [nan, 1, 2, 5, nan, 9, nan])


def test_a_running_mean_decays_by_the_calendar_and_ignores_the_future():
    history = History(np.array([0.0, 10]), np.array([6.0, 99]), usual=0)
    first = 6 * (1 - np.exp(-1 / 3))
    assert_allclose(history.recent(np.array([-1.0, 0, 3]), 3), [0, first, first / np.e])


def test_days_not_recorded_count_as_usual_and_not_as_dry():
    history = History.of(np.array([0.0, 1, 2]), np.array([0, nan, 4]))
    assert history.recent(np.array([200.0]), 3) == pytest.approx(2)


@pytest.mark.parametrize("places", [2, 3, 15])
@pytest.mark.parametrize("seed", range(4))
def test_days_drawn_between_weekly_measurements_are_found(places, seed):
    day, _, evaporation = arrays(120, seed)
    drawn = np.interp(day, day[::7], evaporation[::7]).round(places)
    found = already_interpolated(day, drawn)
    assert found[day % 7 != 0].all()
    assert not found[::7].any()


def test_days_drawn_between_uneven_visits_are_found():
    day, _, evaporation = arrays(120)
    visits = np.r_[0, np.random.default_rng(0).integers(5, 10, 15).cumsum(), 119]
    found = already_interpolated(day, np.interp(day, visits, evaporation[visits]).round(2))
    assert np.delete(found, visits).all()
    assert (~found).sum() >= 10


@pytest.mark.parametrize("places", [1, 2, 3])
def test_daily_measurements_and_smooth_curves_are_not_taken_for_interpolated(places):
    for seed in range(20):
        day, _, evaporation = arrays(150, seed)
        assert not already_interpolated(day, evaporation.round(places)).any()
    assert not already_interpolated(day, (2 + np.sin(day / 40)).round(places)).any()


def test_scores_by_hand_leave_days_near_zero_out_of_the_relative_error_alone():
    measured = np.array([0, 2, 4, nan])
    scores = score(measured, np.array([1.0, 3, 3, 7]), np.full(4, 2.0))
    assert (scores.days, scores.days_near_zero, scores.rmse) == (3, 1, 1)
    assert scores.r2 == pytest.approx(1 - 3 / 8)
    assert scores.mean_relative_error == pytest.approx((1 / 2 + 1 / 4) / 2)
    assert scores.linear.r2 == pytest.approx(0)
