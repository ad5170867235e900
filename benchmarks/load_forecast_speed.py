"""Rule mining beside NiaPy's bee colony.

OMP_NUM_THREADS=1 python benchmarks/load_forecast_speed.py
"""

import time

import numpy as np
from niapy.algorithms.basic import ArtificialBeeColonyAlgorithm
from niapy.problems import Problem
from niapy.task import Task

from downwind_models.load_forecast.attributes import NEARNESS, fuzzy_thirds, thresholds
from downwind_models.load_forecast.mining import RuleSpace, packed, sensitivity_specificity
from downwind_models.load_forecast.paper_rules import COLONY
from downwind_models.optimize.bees import forage

CLASSES, SEEDS = 4, 10


def samples(rows, rng):
    """The paper's seven attributes. Each cell has the class that suits it best, with noise."""
    distances, neighbours = rng.uniform(0, 3000, (6, rows)), rng.integers(0, 9, rows)
    suits = rng.normal(size=(CLASSES, 7)) @ np.r_[distances / 3000 - 0.5, [neighbours / 8 - 0.5]]
    classes = (suits + rng.normal(0, 0.2, suits.shape)).argmax(axis=0)
    attributes = [
        *(fuzzy_thirds("C", each, " m", NEARNESS) for each in distances),
        thresholds("C7", neighbours),
    ]
    levels = np.stack([a.levels(v) for a, v in zip(attributes, [*distances, neighbours], strict=True)])
    return RuleSpace(attributes, levels), classes == np.arange(CLASSES)[:, None]


class OneClass(Problem):
    """NiaPy gets the same bit counting, a rule a call. The lower half of a dimension leaves its term out."""

    def __init__(self, space, member):
        sizes = space.choices.sizes
        super().__init__(len(sizes), 1 - sizes, sizes - 1e-9)
        self.space = space
        self.fitness = space.judge(packed(member[None]), packed(~member[None]), sensitivity_specificity)

    def _evaluate(self, x):
        return 1 - self.fitness(self.space.picks(x.clip(0).astype(int)[None, None]))[0, 0]


def by_niapy(space, members, seed):
    found = []
    for at, member in enumerate(members):
        colony = ArtificialBeeColonyAlgorithm(2 * COLONY.employed, COLONY.limit, seed=CLASSES * seed + at)
        found.append(1 - colony.run(Task(OneClass(space, member), max_evals=COLONY.evaluations))[1])
    return found


def by_downwind(space, members, seed):
    fitness = space.judge(packed(members), packed(~members), sensitivity_specificity)
    rng = np.random.default_rng(seed)
    return forage(lambda x: fitness(space.picks(x)), space.choices, COLONY, rng, CLASSES).fitness


def mining(rows):
    seconds, fitness = np.zeros(2), np.zeros((2, SEEDS, CLASSES))
    for seed in range(SEEDS):
        problem = samples(rows, np.random.default_rng(seed))
        for at, miner in enumerate((by_downwind, by_niapy)):
            start = time.process_time()
            fitness[at, seed] = miner(*problem, seed)
            seconds[at] += (time.process_time() - start) / SEEDS
    ours, theirs = fitness.reshape(2, -1)
    print(
        f"{rows:6,} samples: {1000 * seconds[0]:.1f} ms, NiaPy {1000 * seconds[1]:.0f} ms, "
        f"{seconds[1] / seconds[0]:.0f}×; mean fitness {ours.mean():.4f}, NiaPy {theirs.mean():.4f}; "
        f"better in {(ours > theirs + 1e-9).sum()} and worse in {(ours < theirs - 1e-9).sum()} of {len(ours)}"
    )


if __name__ == "__main__":
    print(f"One rule for each of {CLASSES} classes, {COLONY.evaluations:,} evaluations each, in CPU time:")
    mining(300)
    mining(20_000)
