import numpy as np
import pytest

from downwind_models.errors import InputError
from downwind_models.optimize.genetic import GeneticSettings, cross, evolve, mutate, roulette

LOW, HIGH = np.full(4, -5.0), np.array([5.0, 5, 5, 1])


def bowl(population):
    return ((population - [1, -2, 3, 4]) ** 2).sum(axis=1)


def test_it_finds_the_minimum_within_the_bounds_scoring_a_population_a_call():
    seen = []

    def cost(population):
        seen.append(population.copy())
        return bowl(population)

    evolved = evolve(cost, LOW, HIGH, GeneticSettings(), np.random.default_rng(1))
    assert evolved.best == pytest.approx([1, -2, 3, 1], abs=0.05)
    assert np.shape(seen) == (501, 100, 4)
    assert ((seen >= LOW) & (seen <= HIGH)).all()
    assert (np.diff(evolved.costs) <= 0).all()
    assert evolved.costs[-1] == bowl(evolved.best[None])[0]


def test_a_seed_repeats_a_run_and_progress_follows_it():
    settings, steps = GeneticSettings(population=7, generations=9), []
    first = evolve(bowl, LOW, HIGH, settings, np.random.default_rng(2))
    again = evolve(bowl, LOW, HIGH, settings, np.random.default_rng(2), lambda *step: steps.append(step))
    assert (first.best == again.best).all()
    assert steps == list(enumerate(first.costs))[1:]


def test_the_roulette_favours_low_cost_in_proportion():
    drawn = roulette(np.tile([1.0, 2, 4], 10_000), np.random.default_rng(3))
    assert np.bincount(drawn % 3) / len(drawn) == pytest.approx([4 / 7, 2 / 7, 1 / 7], abs=0.01)
    assert (roulette(np.array([1.0, 0, 1]), np.random.default_rng(3)) == 1).all()


@pytest.mark.parametrize("loci", [1, 3])
def test_crossover_blends_pairs_at_its_rate(loci):
    rng = np.random.default_rng(4)
    before = rng.random((10_000, 4))
    after = before.copy()
    cross(after, GeneticSettings(loci=loci), rng)
    changed = (after != before).sum(axis=1)
    assert (changed > 0).mean() == pytest.approx(0.4, abs=0.02)
    assert changed.max() == loci
    assert np.allclose(after[::2] + after[1::2], before[::2] + before[1::2])
    assert (abs(after[::2] - after[1::2]) <= abs(before[::2] - before[1::2])).all()


@pytest.mark.parametrize(("elapsed", "reach"), [(0, 5), (0.9, 0.05)])
def test_mutation_keeps_its_rate_and_narrows_with_time(elapsed, reach):
    population = np.zeros((10_000, 4))
    mutate(population, LOW, -LOW, elapsed, GeneticSettings(), np.random.default_rng(5))
    assert population.any(axis=1).mean() == pytest.approx(0.25, abs=0.02)
    assert [population.min(), population.max()] == pytest.approx([-reach, reach], rel=0.02)


@pytest.mark.parametrize("change", [{"population": 1}, {"generations": -1}, {"loci": 0}, {"mutation": 1.5}])
def test_bad_settings_are_refused(change):
    with pytest.raises(InputError):
        GeneticSettings(**change)


def test_bad_bounds_and_costs_are_refused():
    settings, rng = GeneticSettings(), np.random.default_rng(6)
    with pytest.raises(InputError, match="bound"):
        evolve(bowl, HIGH, LOW, settings, rng)
    for cost in (lambda genes: -bowl(genes), lambda genes: bowl(genes) * np.nan, np.abs):
        with pytest.raises(ValueError, match="cost"):
            evolve(cost, LOW, HIGH, settings, rng)
