import numpy as np
import pytest

from downwind_models.errors import InputError
from downwind_models.load_forecast.allotment import allot
from downwind_models.load_forecast.demand import Demand
from downwind_models.load_forecast.land import NO_DATA, Land
from downwind_models.load_forecast.land_use import forecast, paper_forecast
from tests.models.files.maps import grid_of

FIELD, TOWN, WORKS, LAKE = range(4)
YEARS = (2000, 2010, 2015)


def land_of(earlier, later, excluded=False, **layers):
    inside = np.ones(later.shape, bool)
    maps = earlier.astype(np.uint8), later.astype(np.uint8)
    names = ("field", "town", "works", "lake")
    return Land(
        grid_of(later.shape, 100), names, (TOWN, WORKS), *maps, inside, inside & ~np.array(excluded), **layers
    )


def future_of(land, totals, method=forecast):
    found = method(land, Demand.of(land, totals, YEARS), np.random.default_rng(0), lambda *_: None)
    return found.scenarios[0].reshape(land.grid.shape)


def strips(town_columns):
    return np.tile(np.where(np.arange(40) < town_columns, TOWN, FIELD), (40, 1))


@pytest.mark.parametrize("seed", range(30))
def test_allotment_meets_every_demand_on_free_ground_alone(seed):
    rng = np.random.default_rng(seed)
    now, free = rng.integers(0, 5, 600).astype(np.uint8), rng.random(600) < 0.8
    change = dict(enumerate(rng.integers(-40, 25, 4).tolist()))
    scores = rng.integers(0, 5, (4, 600)).astype(np.float32)
    losing = {at: (scores[at], 4) for at, cells in change.items() if cells < 0}
    future = allot(now, free, change, dict(enumerate(scores)), losing)
    assert (np.bincount(future) - np.bincount(now))[:4].tolist() == list(change.values())
    assert (future == now)[~free | np.isin(now, [at for at in change if change[at] >= 0])].all()


def test_the_higher_bid_wins_a_cell_and_the_loser_takes_its_next_best():
    gaining = {1: np.array([5, 1, 4, 0], np.float32), 2: np.array([9, 8, 0, 0], np.float32)}
    assert allot(np.zeros(4, np.uint8), np.ones(4, bool), {1: 1, 2: 1}, gaining, {}).tolist() == [2, 0, 1, 0]


def test_the_trend_follows_the_years_and_ignores_newly_mapped_ground():
    earlier = strips(4)
    earlier[:10] = NO_DATA
    assert Demand.of(land_of(earlier, strips(10)), {}, YEARS).change() == {TOWN: 90, WORKS: 0}


def test_a_trend_stops_when_the_land_is_full_and_a_demand_beyond_it_is_refused():
    land = land_of(strips(2), strips(38))
    assert (future_of(land, {}) == TOWN).all()
    with pytest.raises(InputError, match="81 more cells, but only 80 are open"):
        Demand.of(land, {TOWN: 1601}, YEARS)
    with pytest.raises(InputError, match="excluded ground"):
        Demand.of(land_of(strips(2), strips(38), strips(5) == TOWN), {TOWN: 100}, YEARS)


def test_a_front_moves_on_round_a_lake_and_excluded_ground():
    earlier, later, excluded = strips(6), strips(10), np.zeros((40, 40), bool)
    earlier[:12, 10:30] = later[:12, 10:30] = LAKE
    excluded[30:, 10:] = True
    new = future_of(land_of(earlier, later, excluded), {TOWN: 436}) != later
    assert new.sum() == new[12:30, 10:14].sum() == 36


def test_growth_goes_on_where_it_was_though_no_attribute_tells_the_sides_apart():
    earlier = np.zeros((60, 60), int)
    earlier[2::5, 2::5] = TOWN
    later = earlier.copy()
    later[:, :20][np.random.default_rng(0).random((60, 20)) < 0.1] = TOWN
    new = future_of(land_of(earlier, later), {TOWN: (later == TOWN).sum() + 100}) != later
    assert new[:, :22].sum() > 95


def test_works_that_replace_housing_go_on_doing_so_while_housing_spreads():
    earlier, later = strips(12), strips(18)
    earlier[:, :2] = later[:, :6] = WORKS
    future = future_of(land_of(earlier, later), {})
    assert np.bincount(future.ravel()).tolist() == [760, 520, 320]
    assert (future[:, :12] == WORKS).sum() == 320
    assert (future[:, 26:] == FIELD).all()


def test_totals_of_classes_without_load_are_met_and_do_not_move_the_load():
    earlier, later = strips(6), strips(10)
    earlier[:, 30:] = later[:, 30:] = LAKE
    land = land_of(earlier, later)
    future = future_of(land, {TOWN: 480, FIELD: 800, LAKE: 320})
    assert np.bincount(future.ravel()).tolist() == [800, 480, 0, 320]
    assert ((future == TOWN) == (future_of(land, {TOWN: 480}) == TOWN)).all()


def test_a_class_that_never_changed_grows_at_its_edge_and_a_shrinking_one_gives_way():
    assert (future_of(land_of(strips(8), strips(8)), {TOWN: 400}) == strips(10)).all()
    future = future_of(land_of(strips(12), strips(8)), {})
    assert np.bincount(future.ravel()).tolist() == [1360, 240]
    assert (future[:, :4] == TOWN).all()


def test_the_papers_rules_decide_a_built_up_district_and_do_not_pave_open_country():
    road = np.zeros((40, 40), bool)
    road[0] = True
    later = np.where(np.indices((40, 40))[0] < 13, WORKS, TOWN)
    speckled = np.where(np.random.default_rng(0).random((40, 40)) < 0.03, TOWN, later)
    future = future_of(
        land_of(np.full((40, 40), TOWN), speckled, places={"a road": road}), {}, paper_forecast
    )
    assert (future != speckled).any()
    assert (future == later).mean() > 0.97
    assert (future_of(land_of(strips(6), strips(10)), {}, paper_forecast) == strips(12)).all()
