"""Tuning at the paper's budget beside pymoo's PSO around a scikit-learn pipeline, and a run on 5,000 days.

python benchmarks/soil_evaporation_speed.py tuning SITE.csv [--days 100] [--seeds 1]
python benchmarks/soil_evaporation_speed.py long [--preset paper]

Both swarms have 20 particles, 200 iterations, the same bounds on lg C and lg γ, and the same five blocks of
the site's first winter days. The peer's pipeline scores both answers: as it ran, with the SVR's default
tolerance, which makes the error jitter from point to point, and solved to 1e-7. Times are processor time.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from soil_evaporation_accuracy import PERIODS, inputs, ours, split

from downwind_models.soil_evaporation.example import generated_days
from downwind_models.soil_evaporation.features import Features
from downwind_models.soil_evaporation.tuning import BLOCKS, SEARCHES, Season, tune

SEARCH = SEARCHES["paper"]


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def tuning(options):
    rows = split(options.site, PERIODS["November to March"])[0][: options.days]
    x, y = inputs(rows), rows["evap_mm"].to_numpy()
    season = Season(rows["date"].to_physical().to_numpy().astype(float), x, y, Features(x.shape[1]))
    blocks = list(KFold(BLOCKS).split(x))

    def error(position, tol=1e-3):
        c, gamma = 10**position
        pipeline = make_pipeline(StandardScaler(), PCA(0.85), SVR(C=c, gamma=gamma, epsilon=0.01, tol=tol))
        predicted = np.concatenate(
            [pipeline.fit(x[rest], y[rest]).predict(x[block]) for rest, block in blocks]
        )
        return np.mean((predicted - y) ** 2)

    problem = FunctionalProblem(2, error, xl=np.array(SEARCH.low), xu=np.array(SEARCH.high))
    print("| Days | Seed | Ours, s | pymoo, s | Ratio | Our MSE | pymoo's MSE | Ours, solved | pymoo's |")
    for seed in range(options.seeds):
        flown, ours_s = timed(tune, season, SEARCH, np.random.default_rng(seed))
        budget = ("n_gen", SEARCH.swarm.iterations)
        found, peer_s = timed(minimize, problem, PSO(pop_size=SEARCH.swarm.particles), budget, seed=seed)
        print(
            f"| {len(y)} | {seed} | {ours_s:.2f} | {peer_s:.1f} | {peer_s / ours_s:.1f} "
            f"| {error(flown.best):.7f} | {error(found.X):.7f} "
            f"| {error(flown.best, 1e-7):.7f} | {error(found.X, 1e-7):.7f} |",
            flush=True,
        )


def long(options):
    days = generated_days(5365, np.random.default_rng(0))
    _, seconds = timed(ours, days[:5000], days[5000:], preset=options.preset)
    print(f"`{options.preset}`: 5,000 simulated days fitted, scored and reported in {seconds:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("tuning")
    command.add_argument("site", type=Path)
    command.add_argument("--days", type=int, default=100, help="the paper fitted 100")
    command.add_argument("--seeds", type=int, default=1)
    command.set_defaults(run=tuning)
    command = commands.add_parser("long")
    command.add_argument("--preset", choices=SEARCHES, default="default")
    command.set_defaults(run=long)
    given = parser.parse_args()
    given.run(given)
