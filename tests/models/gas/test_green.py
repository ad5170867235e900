from dataclasses import fields

import numpy as np
import pytest

from downwind_models.gas.airflow import Airflow
from downwind_models.gas.grades import Grade
from downwind_models.gas.green import Doubt, Exposure, Facts, decide
from downwind_models.gas.leaks import Leaks
from downwind_models.gas.wind import WindOrigin, history_of

GRADES = np.array(list(Grade), np.int8)
DOUBT_OF_FACT = {
    "hazard_nearby": Doubt.HAZARD_NEARBY,
    "height_unknown": Doubt.HEIGHT_UNKNOWN,
    "out_of_date": Doubt.OUT_OF_DATE,
    "unplaced_hazard": Doubt.UNPLACED_HAZARD,
    "may_be_over_limit": Doubt.MAY_BE_OVER_LIMIT,
    "downwind_of_leak": Doubt.DOWNWIND_OF_LEAK,
    "calm_near_leak": Doubt.CALM_NEAR_LEAK,
    "wind_unknown_near_leak": Doubt.WIND_UNKNOWN_NEAR_LEAK,
}


def decided(grade=GRADES, required=(1, 0), found_clean=(1, 0), **doubts):
    found_clean = np.broadcast_to(np.array(found_clean, bool), (len(grade), 2))
    doubts = dict.fromkeys(DOUBT_OF_FACT, False) | doubts
    facts = Facts(grade=grade, required=np.array(required, bool), found_clean=found_clean, **doubts)
    return [each.tolist() for each in decide(facts)]


def test_with_no_doubt_every_grade_stays():
    assert decided() == [list(Grade), [Doubt.NONE] * 5]


@pytest.mark.parametrize("fact", [each.name for each in fields(Facts)][3:])
def test_each_fact_alone_takes_green_away_and_leaves_hazards(fact):
    for given in (True, np.ones(5, bool), lambda at: np.ones(len(at), bool)):
        assert decided(**{fact: given}) == [[Grade.UNKNOWN, *GRADES[1:]], [DOUBT_OF_FACT[fact], 0, 0, 0, 0]]
    assert GRADES[0] == Grade.SAFE


def test_every_required_gas_and_at_least_one_must_be_found_clean():
    safe = np.zeros(4, np.int8)
    found_clean = [(0, 0), (1, 0), (0, 1), (1, 1)]
    assert decided(safe, (1, 1), found_clean)[0] == [1, 1, 1, 0]
    assert decided(safe, (1, 0), found_clean)[0] == [1, 0, 1, 0]
    assert decided(safe, (0, 0), found_clean)[0] == [1, 0, 0, 0]


def test_the_first_doubt_is_given_and_a_function_sees_only_what_is_still_green():
    nearby = np.array([True, False, False])
    _, doubts = decided(np.zeros(3, np.int8), hazard_nearby=nearby, unplaced_hazard=lambda at: at < 2)
    assert doubts == [Doubt.HAZARD_NEARBY, Doubt.UNPLACED_HAZARD, Doubt.NONE]


class EveryPair(Exposure):
    def _roughly_downwind(self, places, _oldest_ms):
        yield np.divmod(np.arange(len(places) * len(self.leaks.at)), len(self.leaks.at))


@pytest.mark.parametrize("step_deg", [0.1, 0.5, 1.5, 4, 15])
def test_passing_over_distant_pairs_leaves_no_more_green(step_deg):
    shares = []
    for rng in map(np.random.default_rng, range(20)):
        time_ms, now_ms = np.repeat(np.arange(0, 3_600_000, 5000), 2), 3_600_000
        course_deg = rng.uniform(0, 360) + np.repeat(rng.normal(0, step_deg, 720).cumsum(), 2)
        from_deg = (
            course_deg + np.tile([0, rng.choice([0, 40])], 720)
        ) % 360  # two vanes, which may disagree
        one = np.ones(1440)
        history = history_of(
            time_ms,
            from_deg,
            rng.uniform(1, 8) * one,
            10 * one,
            WindOrigin.STATION * one,
            np.tile([1, 2], 720),
            one,
        )
        leaks = Leaks(
            rng.normal(0, 100, (3, 2)) @ [1, 1j],
            rng.uniform(15, 120, 3),
            rng.uniform(0, now_ms, 3),
            np.full(3, np.inf),
            rng.random(3) < 0.5,
            rng.uniform(0, 2000, 3),
            rng.choice([0, 90, 400], 3),
        )
        given = leaks, Airflow(history, now_ms), rng.normal(0, 600, (2000, 2)) @ [1, 1j]
        clean_ms, places = now_ms - rng.uniform(0, 900_000, 2000), np.arange(2000)
        expected = EveryPair(*given, clean_ms).downwind_of_leak(places)
        assert (Exposure(*given, clean_ms).downwind_of_leak(places) == expected).all()
        shares.append(expected.mean())
    assert 0.02 < np.mean(shares) < 0.9
