"""Generated samples that follow the paper's four published rules, and a way to run the plugin."""

import numpy as np

from downwind_models.load_forecast.attributes import NEARNESS, Attribute, thresholds
from downwind_models.load_forecast.plugin import LOAD_FORECAST
from downwind_models.load_forecast.rules import Term, first_met
from downwind_models.running import run_plugin
from downwind_models.validation import on_disk, validate_inputs

ATTRIBUTES = [Attribute(f"C{number}", (2, 3), kind="named", labels=NEARNESS) for number in range(1, 7)]
ATTRIBUTES.append(thresholds("C7", np.arange(9.0)))
RULES = [
    (Term(0, 0, 0), Term(1, 2, 2), Term(3, 2, 2)),
    (Term(0, 1, 1), Term(1, 0, 0), Term(4, 0, 0)),
    (Term(0, 1, 1), Term(2, 2, 2), Term(6, 2, 8)),
    (Term(0, 0, 0), Term(2, 2, 2), Term(5, 2, 2)),
]


def samples(rows, noise, rng):
    """Levels and classes. Cells that meet no rule are class 4, and the share `noise` get any class."""
    levels = np.r_[rng.integers(0, 3, (6, rows)), rng.integers(0, 9, (1, rows))].astype(np.uint8)
    classes = np.where(rng.random(rows) < noise, rng.integers(0, 5, rows), first_met(RULES, levels))
    return levels, classes.astype(np.uint8)


def run(folder, **given):
    return run_plugin(LOAD_FORECAST, validate_inputs(LOAD_FORECAST, given, on_disk), folder / "out")
