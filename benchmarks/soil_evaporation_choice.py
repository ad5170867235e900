"""Which derived features `soil-evaporation` should use, chosen without the site that is then scored.

python -m benchmarks.soil_evaporation_choice FOLDER

FOLDER and the forward test are those of `soil_evaporation_accuracy`. A design's merit is its mean R² in
winter and over the whole year. It takes a quarter of an hour.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import r2_score

from benchmarks.leaving_out import show_choices
from benchmarks.soil_evaporation_accuracy import PERIODS, ours, split
from downwind_models.soil_evaporation.features import NEEDS, YEAR_DAYS


def without(*features):
    return tuple(name for name in NEEDS if name not in features)


# Each gives the features for a record of so many years.
DESIGNS = {
    "all": lambda years: without(),
    "the season only from three years": lambda years: without() if years > 3 else without("season"),
    **{f"all but {name}": lambda years, name=name: without(name) for name in NEEDS},
    "none": lambda years: (),
}


@cache
def r2(path, period, derived):
    fitted, scored = split(path, PERIODS[period])
    return r2_score(scored["evap_mm"], ours(fitted, scored, derived=list(derived), seed=0)[0]["predicted"])


def years_fitted(path, period):
    dates = split(path, PERIODS[period])[0]["date"]
    return (dates.max() - dates.min()).days / YEAR_DAYS


if __name__ == "__main__":
    paths, scores = sorted(Path(sys.argv[1]).glob("*.csv")), {}
    for name, design in DESIGNS.items():
        scores[name] = np.array(
            [[r2(path, period, design(years_fitted(path, period))) for period in PERIODS] for path in paths]
        )
        print(f"{name:34}", *scores[name].T.round(3), scores[name].mean(axis=0).round(3), flush=True)
    show_choices([path.stem for path in paths], scores)
