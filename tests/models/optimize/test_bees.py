import numpy as np
import pytest

from downwind_models.errors import InputError
from downwind_models.optimize.bees import BeeSettings, Choices, follow, forage, neighbours

SPACE = Choices(np.full(4, 1001))


def test_each_colony_climbs_its_own_rugged_peak():
    peaks = np.array([[1, -2, 3, 0], [-4, 4, 0, 2], [0, 0, 0, 0]], float)

    def rastrigin(sources):
        x = sources / 100 - 5 - peaks[:, None]
        return 1 / (1 + (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=-1))

    found = forage(rastrigin, SPACE, BeeSettings(20, 400, 80), np.random.default_rng(0), colonies=3)
    assert found.best / 100 - 5 == pytest.approx(peaks)


def test_it_stays_in_bounds_counts_its_calls_and_returns_the_best_ever_seen():
    seen = []

    def fitness(sources):
        seen.append(sources.copy())
        return np.abs(sources).sum(axis=-1)

    settings = BeeSettings(iterations=30, limit=1)
    found = forage(fitness, SPACE, settings, np.random.default_rng(1), colonies=40)
    tried = np.concatenate(seen, axis=1)
    assert (len(seen), tried.shape[1]) == (61, settings.evaluations)
    assert (tried.min(), tried.max()) == (0, 1000)
    assert found.fitness == pytest.approx(np.abs(tried).sum(axis=-1).max(axis=1))
    assert found.fitness == pytest.approx(np.abs(found.best).sum(axis=-1))


@pytest.mark.parametrize(("limit", "restarts"), [(3, True), (1000, False)])
def test_scouts_leave_a_source_that_does_not_improve(limit, restarts):
    seen = []

    def flat(sources):
        seen.append(sources[0].copy())
        return np.zeros(sources.shape[:2])

    forage(flat, SPACE, BeeSettings(iterations=20, limit=limit), np.random.default_rng(0))
    # A neighbour keeps all but one of its source's coordinates.
    assert (np.isin(seen[-2], seen[0]).sum(axis=1) < 3).all() == restarts


def test_a_neighbour_moves_one_dimension_within_its_own_colony():
    sources = np.array([[2000, 2000], [2100, 2100], [5000, 5000], [5300, 5300]])
    chosen = np.tile([0, 2], 2000)
    steps = neighbours(sources, chosen, Choices(np.full(2, 10_000)), 2, np.random.default_rng(0))
    steps -= sources[chosen]
    assert ((steps != 0).sum(axis=1) == 1).all()
    assert [steps[::2].min(), steps[::2].max()] == pytest.approx([-100, 100], abs=2)
    assert [steps[1::2].min(), steps[1::2].max()] == pytest.approx([-300, 300], abs=5)


def test_among_choices_every_neighbour_is_new_and_scouts_leave_blanks():
    space, rng = Choices(np.array([2, 4, 9]), blank=0.5), np.random.default_rng(0)
    sources = space.scout(4000, rng)
    assert (sources == 0).mean(axis=0) == pytest.approx(0.5 + 0.5 / space.sizes, abs=0.03)
    trials = neighbours(sources, np.arange(4000), space, 10, rng)
    assert ((trials != sources).sum(axis=1) == 1).all()
    assert (trials.min(), trials.max(axis=0).tolist()) == (0, [1, 3, 8])


def test_onlookers_choose_in_proportion_to_fitness():
    drawn = follow(np.tile([0, 1, 3, 0.0], (5000, 1)), np.random.default_rng(0))
    assert (drawn // 4 == np.arange(20_000) // 4).all()
    assert np.bincount(drawn % 4, minlength=4) / 20_000 == pytest.approx([0, 0.25, 0.75, 0], abs=0.01)


def test_bad_settings_and_fitness_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="two employed"):
        BeeSettings(employed=1)
    with pytest.raises(ValueError, match="finite"):
        forage(lambda x: x[..., 0] * np.nan, SPACE, BeeSettings(), rng)
