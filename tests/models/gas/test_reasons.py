import numpy as np
import polars as pl
import pytest

from downwind_models.gas.gases import GAS_IDS
from downwind_models.gas.grader import Grader
from downwind_models.gas.grades import GRADE_NAMES, Grade, Status
from downwind_models.gas.limits import DEFAULT_LIMITS, LIMIT_SETS, limit_set
from downwind_models.gas.mixtures import even_mixtures
from downwind_models.gas.reasons import explain
from tests.models.gas.air import air, statuses

AEGL = limit_set(DEFAULT_LIMITS)
SAFE = "The measured gases are below their first limit"


def explained(ppm, **status):
    graded = Grader.shipped(DEFAULT_LIMITS).grade(ppm, statuses(**status))
    return explain(AEGL, ppm, graded.status, graded.grade).row(0)


def test_one_gas():
    reason = "SO2 1.3 ppm reaches the moderate limit of 0.75 ppm"
    assert explained(air(so2=1.3, co=2)) == ("so2", 1.3, 0.75, reason, "no2 h2s nh3 hcn")


def test_numbers_are_short_even_from_float32():
    assert explained(air(co=np.float32(330.0)))[3] == "CO 330 ppm reaches the severe limit of 330 ppm"
    assert explained(air(so2=np.float32(16.47134)))[3].startswith("SO2 16.47 ppm")


def test_a_mixture():
    reason = "The mixture of asphyxiants, led by HCN, sums to 1.25 times the light limit"
    assert explained(air(0, co=17.5, hcn=1.5)) == ("hcn", 1.5, 2, reason, "")


def test_safe_and_nothing_measured():
    assert explained(air(0, nh3=np.nan)) == (None, None, None, SAFE, "nh3")
    assert explained(air()) == (None, None, None, "No gas was measured", " ".join(GAS_IDS))


@pytest.mark.parametrize(("value", "shown"), [(100, 100), (np.nan, None), (np.inf, None)])
def test_over_range(value, shown):
    reason = "H2S is over range, so its true value may be far higher"
    assert explained(air(0, h2s=value), h2s=Status.OVER_RANGE) == ("h2s", shown, None, reason, "")


@pytest.mark.parametrize(
    ("status", "words", "not_measured"),
    [
        (Status.FAULT, "is faulty", "no2"),
        (Status.WARMING, "is warming up", "no2"),
        (Status.CALIBRATING, "is being calibrated", "no2"),
        (Status.FROZEN, "is frozen", ""),
    ],
)
def test_a_channel_in_trouble(status, words, not_measured):
    gas, _, _, reason, missing = explained(air(0.01), no2=status)
    assert (gas, missing) == ("no2", not_measured)
    assert reason.startswith(f"The NO2 channel {words}")


def test_a_faulty_value_is_not_blamed():
    assert explained(air(so2=900, co=40), so2=Status.FAULT)[:3] == ("co", 40, 35)


def test_a_grade_above_the_limit_set_is_put_down_to_the_network():
    row = explain(AEGL, air(co=80), statuses(), np.array([Grade.MODERATE], np.int8)).row(0)
    assert row[:4] == ("co", 80, 83, "The network grades this reading moderate, above the limit set")


@pytest.mark.parametrize("limits", LIMIT_SETS.values(), ids=LIMIT_SETS)
def test_every_row_of_a_long_table_is_explained_truly(limits):
    ppm = even_mixtures(limits, 40_000, np.random.default_rng(1))
    grade = limits.grade(ppm)
    table = explain(limits, ppm, np.zeros(ppm.shape, np.int8), grade).with_columns(
        name=pl.Series(GRADE_NAMES).gather(grade),
        alone=(limits.gas_grades(ppm).max(axis=1) == grade),
    )
    assert table.filter(name="safe")["reason"].unique().to_list() == [SAFE]
    hazards = table.filter(pl.col("name") != "safe")
    assert hazards["reason"].str.contains(hazards["name"] + " limit").all()
    assert (hazards["reason"].str.contains("reaches") == hazards["alone"]).all()
    assert ((hazards["value_ppm"] >= hazards["limit_ppm"] * 0.999999) == hazards["alone"]).all()


def test_no_rows_still_give_the_columns():
    table = explain(AEGL, np.empty((0, 6)), np.empty((0, 6), np.int8), np.empty(0, np.int8))
    assert table.is_empty()
    assert table.schema == explain(AEGL, air(0), statuses(), np.zeros(1, np.int8)).schema
