"""Does the GA's start beat a random one? 20 seeds, the same data and batches for both. About ten minutes.

python benchmarks/grading_starts.py
"""

import time
from dataclasses import replace

import numpy as np

from downwind_models.gas.limits import DEFAULT_LIMITS, limit_set
from downwind_models.gas.training import RECIPES, label, train

SEEDS = range(20)
LIMITS = limit_set(DEFAULT_LIMITS)


def rising_together(rng, count=3750):
    """The kindest data for the paper's network: all gases stand at about the same place on their scales."""
    place = rng.uniform(0, 3, (count, 1)) + rng.normal(0, 0.1, (count, 6))
    columns = [np.interp(place[:, gas], range(4), [0, *LIMITS.ppm[gas]]) for gas in range(6)]
    return np.column_stack(columns)


def run(recipe, seed, labelled):
    start = time.process_time()
    trained = train(LIMITS, recipe, np.random.default_rng(seed), labelled)
    curve = trained.bp_curve
    return 100 * trained.agreement, curve[0], curve[25], curve[-100:].mean(), time.process_time() - start


def compare(title, recipe, data=lambda seed: None):
    starts = {"GA": recipe, "random": replace(recipe, genetic=None)}
    runs = {
        name: np.array([run(start, seed, data(seed)) for seed in SEEDS]) for name, start in starts.items()
    }
    for name, results in runs.items():
        agreement, first, early, last, seconds = results.mean(axis=0)
        print(
            f"| {title} | {name} | {agreement:.3f} ± {results[:, 0].std(ddof=1):.3f} "
            f"| {results[:, 0].min():.3f} | {first:.4f} | {early:.4f} | {last:.4f} | {seconds:.1f} |"
        )
    gain = runs["GA"][:, 0] - runs["random"][:, 0]
    error = gain.std(ddof=1) / np.sqrt(len(gain))
    print(f"| {title} | gain ± standard error | {gain.mean():+.3f} ± {error:.3f} | | | | | |", flush=True)


if __name__ == "__main__":
    print(
        "| Network | Start | Agreement, % | Worst seed | First loss | After 25 | Last | CPU s |\n"
        + "|---" * 8
        + "|"
    )
    compare("`default`", RECIPES["default"])
    compare("`paper`", RECIPES["paper"])
    compare(
        "`paper`, gases rising together",
        RECIPES["paper"],
        lambda seed: label(LIMITS, "paper", rising_together(np.random.default_rng(seed))),
    )
