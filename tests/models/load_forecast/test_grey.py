import pytest

from downwind_models.errors import InputError
from downwind_models.load_forecast.grey import GreyModel


def test_a_textbook_series():
    model = GreyModel.fit(dict(enumerate([2.874, 3.278, 3.337, 3.390, 3.679], 2001)))
    assert (model.a, model.b) == pytest.approx((-0.03720, 3.06536), abs=1e-5)
    assert [model.at(year) for year in range(2002, 2006)] == pytest.approx(
        [3.2320, 3.3545, 3.4817, 3.6137], abs=1e-4
    )
    assert model.worst_error == pytest.approx(0.027, abs=1e-3)


def test_a_series_worked_on_paper():
    # Sums 1, 3, 7, 15 give z = 2, 5, 11, and 2, 4, 8 = 2/3 + 2/3 z. So x¹(k) = 2 exp(2k/3) - 1.
    model = GreyModel.fit({2000: 1, 2001: 2, 2002: 4, 2003: 8})
    assert (model.a, model.b) == pytest.approx((-2 / 3, 2 / 3))
    assert model.at(2004) == pytest.approx(2 * (14.391916 - 7.389056))


@pytest.mark.parametrize("years", [(2000, 2005, 2010, 2015), (2013, 2000, 2001, 2006)])
@pytest.mark.parametrize("rate", [0.97, 1, 1.04])
def test_steady_growth_goes_on_whatever_the_intervals(years, rate):
    model = GreyModel.fit({year: 5 * rate ** (year - 2000) for year in years})
    assert model.at(2022) == pytest.approx(5 * rate**22, rel=0.01)


@pytest.mark.parametrize("history", [{1: 1, 2: 2, 3: 3}, {1: 1, 2: 0, 3: 3, 4: 4}])
def test_a_history_too_short_or_with_zero_is_refused(history):
    with pytest.raises(InputError, match="above zero for at least 4 years"):
        GreyModel.fit(history)
