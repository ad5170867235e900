import numpy as np
import pytest
from scipy.spatial.distance import cdist

from downwind_models.landslide.classifier import Pixels, fit_labelled
from downwind_models.landslide.clustering import (
    cluster,
    fitness_variance,
    k_means_step,
    logistic_orbit,
    summed_distance,
)
from downwind_models.landslide.fitting import BLOCK, Fitter, folds
from downwind_models.landslide.plugin import METHODS


def blobs(rng, centres, each=20, noise=0.1):
    points = np.repeat(np.array(centres, float), each, axis=0)
    return points + rng.normal(0, noise, points.shape)


def pixels(features, slope_deg=np.nan):
    return Pixels(features, features, np.broadcast_to(slope_deg, len(features)))


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_two_blobs_and_reports_its_true_cost(method):
    rng = np.random.default_rng(0)
    points = np.c_[blobs(rng, [[10, 0], [14, 3]]), np.full(40, 7.0)]
    found = cluster(points, 2, method, rng)
    assert np.sort(found.centres, axis=0) == pytest.approx(np.array([[10, 0, 7], [14, 3, 7]]), abs=0.1)
    assert found.costs[-1] == pytest.approx(cdist(points, found.centres).min(axis=1).sum())
    assert len(found.costs) == 101
    assert (np.diff(found.costs) <= 0).all()
    assert found.stalled_at > 1


def test_k_means_steps_help_with_many_centres():
    rng = np.random.default_rng(1)
    points = blobs(rng, rng.normal(size=(6, 12)), 10)
    methods = "pso", "kpso", "kcpso"
    pso, kpso, kcpso = (sum(cluster(points, 6, m, rng).costs[-1] for _ in range(6)) for m in methods)
    assert max(kpso, kcpso) < 0.8 * pso


def test_a_whole_swarm_is_scored_at_once():
    rng = np.random.default_rng(2)
    points, swarm = rng.normal(size=(17, 4)), rng.normal(size=(5, 3, 4))
    assert summed_distance(points, swarm) == pytest.approx(
        [cdist(points, c).min(axis=1).sum() for c in swarm]
    )


def test_a_k_means_step_gives_an_idle_centre_the_worst_served_point():
    assert k_means_step(np.array([[0.0], [1], [8]]), np.array([[1.0], [99]])).tolist() == [[3], [8]]


def test_the_logistic_map_visits_the_whole_interval():
    assert np.histogram(logistic_orbit(np.array([0.3]), 500), 10, (0, 1))[0].min() > 10


def test_fitness_variance_is_scaled_only_where_costs_differ_by_more_than_one():
    assert fitness_variance(np.array([5.0, 5.2])) == pytest.approx(0.02)
    assert fitness_variance(np.array([5.0, 500])) == pytest.approx(2)


def test_two_kinds_of_scar_are_told_from_ground_between_and_around_them():
    rng = np.random.default_rng(3)
    centres = np.outer([1, 3, 0, 2, 4], [1, 0, -1, 2, 1])
    features, unseen = (blobs(rng, centres, 12) * [1, 50, 1, 1, 1] for _ in range(2))
    landslide = np.arange(60) < 24
    fitted = fit_labelled(features, landslide, unseen, "kcpso", rng)
    assert fitted.landslides == 2
    assert fitted.relevance.argmin() == 1
    assert ((fitted.margin(unseen.T) > 0) == landslide).mean() > 0.95


def test_held_out_points_show_no_skill_on_random_labels():
    rng = np.random.default_rng(4)
    points, landslide = pixels(rng.normal(size=(80, 30))), np.arange(80) % 2 == 0
    fitter = Fitter(points, (), paper=False, min_slope_deg=None)
    scored, predicted = fitter.held_out(points, landslide, np.arange(80) // 16, "kpso", rng)
    fitted = fitter.labelled(points, landslide, "kpso", rng).predict(points)
    assert scored.all()
    assert (predicted[0] == landslide).mean() < 0.65 < 0.75 < (fitted[0] == landslide).mean()


def test_neighbours_share_a_fold_and_each_fold_has_both_classes():
    rng = np.random.default_rng(5)
    row, landslide = np.arange(40) * BLOCK // 2, np.arange(40) < 10
    fold = folds(row, np.zeros(40, int), landslide, rng)
    assert (fold[::2] == fold[1::2]).all()
    assert np.bincount(fold[landslide]).tolist() == [2] * 5


@pytest.mark.parametrize(
    ("scar_deg", "paper", "given", "limit_deg"),
    [(35, False, None, 24.9), (16, False, None, 12), (16, True, None, 24.9), (16, False, 20, 20)],
)
def test_checked_landslides_on_gentle_ground_lower_the_default_limit(scar_deg, paper, given, limit_deg):
    rng = np.random.default_rng(6)
    points, landslide = pixels(blobs(rng, [[0, 0], [1, 1]]), float(scar_deg)), np.arange(40) < 20
    assert Fitter(points, (), paper, given).labelled(points, landslide, "pso", rng).min_slope_deg == limit_deg
