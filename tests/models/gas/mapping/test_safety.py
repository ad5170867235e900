from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from downwind_models.errors import InputError
from downwind_models.gas.grades import Grade, Status
from downwind_models.gas.mapping.waypoints import waypoints_of
from downwind_sim import scenario
from tests.models.gas.mapping.surveys import at, cells_at, lawnmower, leak, mapped, simulated, survey_of

LIGHT_PPM = 0.2
seeds = st.integers(0, 2**16)
places = st.tuples(st.floats(-30, 50), st.floats(-30, 30))


@settings(max_examples=6)
@given(seeds, places, st.floats(0.3, 10), st.sampled_from([2, 5, 20]), st.sampled_from([270, np.nan]))
def test_a_cell_is_safe_only_when_its_upper_bound_is(seed, place, rate_g_s, cell_m, wind):
    path = lawnmower()
    found = mapped(survey_of(*path, leak(*path, place, rate_g_s), seed, wind_from_deg=wind), cell_m=cell_m)
    safe, upper = found.cells.grade == Grade.SAFE, found.cells.upper_ppm[..., 0]
    assert safe.any()
    assert (upper[safe] < LIGHT_PPM).all()
    assert not (upper < found.cells.ppm[..., 0]).any()
    # All of a safe cell counts, and not only its middle.
    east, north = np.random.default_rng(seed).uniform([-40, -60], [120, 60], (4000, 2)).T
    hazard = leak(east, north, 1.5, place, rate_g_s) > LIGHT_PPM
    assert safe[0][cells_at(found, east[hazard], north[hazard])].mean() < 0.02


@settings(max_examples=12)
@given(st.integers(0, 224), st.floats(0.25, 80), st.sampled_from([0, 20, np.nan]), st.sampled_from([1, 10]))
def test_a_measured_peak_is_never_smoothed_away(row, peak_ppm, t90_s, cell_m):
    east, north, height_m = lawnmower()
    survey = survey_of(east, north, height_m, peak_ppm * (np.arange(len(east)) == row), t90_s=t90_s)
    found = mapped(survey, cell_m=cell_m)
    grade = found.grader.grade(survey.ppm[[row]]).grade
    cell = 0, *cells_at(found, east[row], north[row])
    point = at(found, east[row], north[row])
    assert min(found.cells.grade[cell], point.grade) >= grade > Grade.UNKNOWN
    assert min(found.cells.ppm[cell][0, 0], point.ppm[0, 0]) >= peak_ppm
    assert (at(found, east[row] + np.array([-3, 3]), north[row]).grade != Grade.SAFE).all()


@settings(max_examples=5)
@given(seeds, st.floats(25, 60), st.sampled_from([0, 2, 20]))
def test_air_high_up_says_little_about_breathing_height(seed, height_m, rate_g_s):
    path = lawnmower(height_m)
    found = mapped(survey_of(*path, leak(*path, rate_g_s=rate_g_s, release_m=height_m), seed))
    assert found.heights_m[0] == 1.5
    assert (found.cells.grade[0] != Grade.SAFE).all()
    assert np.isnan(found.cells.upper_ppm[0]).all()
    assert at(found, -30, 50, height_m).grade == Grade.SAFE


def test_six_gases_in_a_gusty_plume_leave_the_air_beside_it_safe():
    scene = scenario.load("chemical-plant")
    found = mapped(simulated(scene), quick=True, heights_m=[1.5])
    lat, lon = scene.site.to_wgs84(np.array([60.0, 60, 60]), np.array([-85.0, 0, 85]))
    south, middle, north = found.at(lat, lon, np.full(3, 1.5)).grade
    assert south == north == Grade.SAFE
    assert middle > Grade.UNKNOWN


def test_without_heights_only_the_air_as_flown_is_safe():
    found = mapped(survey_of(*lawnmower(np.nan), 0))
    assert (at(found, 0, 0, 1.5).grade, at(found, 0, 0, np.nan).grade) == (Grade.UNKNOWN, Grade.SAFE)


@pytest.mark.parametrize("background_ppm", [0, 0.3])
def test_air_far_from_any_reading_or_plume_is_unknown(background_ppm):
    path = lawnmower()
    found = mapped(survey_of(*path, background_ppm + leak(*path, (-60, 0), 5)))
    assert at(found, [-65, 0], [50, 85]).grade.tolist() == [Grade.UNKNOWN] * 2
    assert at(found, 150, 0).grade > Grade.UNKNOWN


def test_a_wide_gap_between_legs_is_unknown():
    found = mapped(survey_of(*lawnmower(spacing_m=80), 0))
    assert at(found, [-30, 0], 0).grade.tolist() == [Grade.SAFE, Grade.UNKNOWN]


def test_puffs_that_no_leg_foretold_keep_the_air_around_them_from_being_safe():
    east, north, height_m = lawnmower(spacing_m=10)
    puffs = ((east == 0) | (east == 40)) & (np.abs(north - 50) < 8)
    found = mapped(survey_of(east, north, height_m, leak(east, north, height_m) + puffs))
    assert at(found, [20, -45], [55, -58]).grade.tolist() == [Grade.UNKNOWN, Grade.SAFE]


def test_a_gas_that_must_be_covered_but_was_not_read_leaves_nothing_safe():
    assert (mapped(survey_of(*lawnmower(), 0), gases=["so2", "co"]).cells.grade == Grade.UNKNOWN).all()


@pytest.mark.parametrize("status", [Status.FAULT, Status.WARMING, Status.FROZEN])
def test_a_sensor_out_of_order_vouches_for_nothing(status):
    east, north, height_m = lawnmower()
    survey = survey_of(east, north, height_m, 0)
    survey.status[east > 30, 0] = status
    assert at(mapped(survey), [0, 80], 0).grade.tolist() == [Grade.SAFE, Grade.UNKNOWN]


def test_a_sensor_far_below_zero_vouches_for_nothing():
    east, north, height_m = lawnmower()
    survey = survey_of(east, north, height_m, -30.0 * (east > 30))
    assert at(mapped(survey), [0, 80], 0).grade.tolist() == [Grade.SAFE, Grade.UNKNOWN]


def test_over_range_with_no_value_is_severe():
    east, north, height_m = lawnmower()
    survey = survey_of(east, north, height_m, 0)
    survey.ppm[40, 0], survey.status[40, 0] = np.nan, Status.OVER_RANGE
    assert at(mapped(survey), east[40], north[40]).grade == Grade.SEVERE


@pytest.mark.filterwarnings("error")
@settings(max_examples=60)
@given(st.integers(1, 40), seeds, st.sampled_from([0, 0.1, 0.6]), st.sampled_from([0, 0.5, 5, 200]))
def test_any_few_readings_give_a_map_that_keeps_their_hazards(count, seed, lost, step_m):
    rng = np.random.default_rng(seed)
    east, north = rng.normal(0, step_m, (2, count)).cumsum(axis=1)
    ppm = rng.choice([-0.05, 0, 0.1, 1, 1e4], count if seed % 3 else 1)
    survey = survey_of(east, north, rng.choice([0, 1.5, 30], count), ppm, noise_ppm=0, t90_s=np.nan)
    survey = replace(survey, device=rng.integers(0, 1 + seed % 2, count))
    for column in (survey.time_ms, survey.lat, survey.height_m, survey.ppm[:, 0]):
        column[rng.random(count) < lost] = np.nan
    placed = np.isfinite(survey.lat)
    if not placed.any():
        with pytest.raises(InputError, match="No reading has a position"):
            mapped(survey)
        return
    found = mapped(survey, cell_m=max(step_m, 5))
    hazard = placed & (survey.ppm[:, 0] >= LIGHT_PPM)
    assert (found.at(survey.lat, survey.lon, survey.height_m).grade[hazard] != Grade.SAFE).all()
    assert all(np.isfinite([each.lat, each.lon]).all() for each in [*waypoints_of(found), *found.sources])
