"""The factors of `load-forecast`'s momentum, chosen without the site that is then scored.

OMP_NUM_THREADS=1 python -m benchmarks.load_forecast_choice DATA

DATA and the figures of merit, for net and gross demand, are those of `load_forecast`. To be quick, this
allots only unbuilt land, so its figures differ a little from a whole run's.
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.leaving_out import show_choices
from benchmarks.load_forecast import SEEDS, SITES, inputs_of, merit
from downwind_models.load_forecast import ranking
from downwind_models.load_forecast.allotment import allot
from downwind_models.load_forecast.land import NO_DATA, describe
from downwind_models.load_forecast.map_files import read_maps
from downwind_models.load_forecast.plugin import LOAD_FORECAST
from downwind_models.report import Report
from downwind_models.validation import on_disk, validate_inputs

FACTORS = {"_JUST_CHANGED": (1, 3, 10), "_JUST_LOST": (1, 10, 30), "_HIGHEST_RATE": (1, 3, 1000)}
DESIGNS = [dict(zip(FACTORS, values, strict=True)) for values in product(*FACTORS.values())]


def merits_of_designs(given):
    maps = read_maps(validate_inputs(LOAD_FORECAST, given, on_disk), Report())
    land, actual = maps.land, maps.actual[maps.land.inside]
    unbuilt, sources = ~land.is_loaded(land.now), ~np.isin(np.arange(NO_DATA + 1), land.loaded)
    demands = [land.counts(actual) - land.counts(land.now), land.counts(actual[unbuilt])]
    described = describe(land, False, np.random.default_rng(0))
    mined = [
        ranking.pooled(
            {label: ranking.rank_gain(land, described, label, sources, rng) for label in land.loaded}
        )
        for rng in map(np.random.default_rng, range(SEEDS))
    ]

    def scored(gains, momentum, demand):
        scores = {label: replace(each, momentum=momentum[label]).scores() for label, each in gains.items()}
        future = allot(land.now, land.free, {label: int(demand[label]) for label in land.loaded}, scores, {})
        return merit(land.is_loaded(future)[unbuilt], land.is_loaded(actual)[unbuilt])

    for design in DESIGNS:
        with patch.multiple(ranking, **design):
            eligible = land.known & sources[land.before]
            momentum = {label: ranking.gain_momentum(land, label, eligible) for label in land.loaded}
        yield [np.mean([scored(gains, momentum, demand) for gains in mined]) for demand in demands]


if __name__ == "__main__":
    by_site = [list(merits_of_designs(inputs_of(Path(sys.argv[1]) / site, *SITES[site]))) for site in SITES]
    scores = dict(zip(map(str, DESIGNS), np.swapaxes(by_site, 0, 1), strict=True))
    # The sites' figures differ fourfold, so ratios count and not differences.
    show_choices(list(SITES), scores, np.log)
