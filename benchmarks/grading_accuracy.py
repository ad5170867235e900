"""How the shipped networks grade 100,000 unseen simulated mixtures, and how often the guard acts.

python benchmarks/grading_accuracy.py
"""

import numpy as np

from downwind_models.gas.grader import Grader
from downwind_models.gas.grades import Grade
from downwind_models.gas.limits import LIMIT_SETS
from downwind_models.gas.mixtures import borderline_mixtures, even_mixtures, scaled_to
from downwind_models.gas.training import RECIPES, Labelled, confusion, label

MIXTURES = 100_000
SEED = 2024


def agreement(grader, labelled):
    return f"{confusion(grader.network, labelled).trace() / len(labelled.ppm):.3%}"


def first_raised(grader, ppm):
    """The lowest share of a limit, in steps of 0.5 %, at which some mixture is graded as reaching it."""
    for share in np.arange(0.5, 0.999, 0.005):
        for column in range(3):
            below = scaled_to(grader.limits, ppm, column, share)
            if grader.grade(below).grade.max() >= Grade.LIGHT + column:
                return f"{share:.1%}"
    return "never"


def report(limits, preset):
    grader, rng = Grader.shipped(limits.id, preset), np.random.default_rng(SEED)
    even, borderline = even_mixtures(limits, MIXTURES, rng), borderline_mixtures(limits, MIXTURES, rng)
    rule, served = limits.grade(even), grader.grade(even)
    severe = confusion(grader.network, Labelled(even, rule))[3]
    cells = [
        limits.id,
        preset,
        agreement(grader, label(limits, preset, even)),
        agreement(grader, label(limits, preset, borderline)),
        f"{severe[0] / severe.sum():.1%}",
        f"{served.guarded.mean():.3%}",
        f"{(served.grade > rule).mean():.3%}",
        str((served.grade < rule).sum()),
        first_raised(grader, np.concatenate([even[:10_000], borderline[:20_000]])),
    ]
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print(
        "| Limit set | Preset | Agrees, even | Agrees, borderline | `severe` called `safe` | Guard acts "
        "| Served above the rule | Served below | First raised at |\n" + "|---" * 9 + "|"
    )
    for preset in RECIPES:
        for limits in LIMIT_SETS.values():
            report(limits, preset)
