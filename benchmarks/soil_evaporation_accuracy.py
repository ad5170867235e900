"""`soil-evaporation` beside three scikit-learn models, forward in time, on daily flux-tower records.

python benchmarks/soil_evaporation_accuracy.py FOLDER [--paper] [--seed N]

FOLDER has a CSV for each site, with `date`, weather and soil columns, `evap_mm` and `le_qc`. Of the complete
rows with le_qc >= 0.8, the first 70 % are fitted and the last 30 % scored. The plugin runs as a user runs it.
"Inside" is the mean R² of five blocks in time within the fitted part, which never sees a scored row.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from downwind_models.running import run_plugin
from downwind_models.soil_evaporation.plugin import SOIL_EVAPORATION
from downwind_models.soil_evaporation.tuning import BLOCKS
from downwind_models.validation import on_disk, validate_inputs

PERIODS = {"November to March": [11, 12, 1, 2, 3], "Whole year": list(range(1, 13))}
PEERS = {
    "Linear regression": lambda seed: LinearRegression(),
    "Default SVR, standardised": lambda seed: make_pipeline(StandardScaler(), SVR()),
    "Random forest": lambda seed: RandomForestRegressor(random_state=seed),
}


def split(path, months):
    rows = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None).drop_nulls()
    rows = rows.filter(pl.col("le_qc") >= 0.8, pl.col("date").dt.month().is_in(months)).drop("le_qc")
    cut = int(0.7 * len(rows))
    return rows[:cut], rows[cut:]


def ours(fitted, scored, **given):
    with TemporaryDirectory() as name:
        folder = Path(name)
        fitted.write_csv(folder / "training.csv")
        scored.drop("evap_mm").write_csv(folder / "days.csv")
        given |= {"training": folder / "training.csv", "forecast": folder / "days.csv", "target": "evap_mm"}
        result = run_plugin(
            SOIL_EVAPORATION, validate_inputs(SOIL_EVAPORATION, given, on_disk), folder / "out"
        )
        return pl.read_csv(folder / "out" / "forecast.csv", infer_schema_length=None), result["scores"]["r2"]


def theirs(model, fitted, scored):
    x, y = inputs(fitted), fitted["evap_mm"].to_numpy()
    inside = r2_score(y, cross_val_predict(model, x, y, cv=KFold(BLOCKS)))
    return model.fit(x, y).predict(inputs(scored)), inside


def row(name, sites, forecasts, inside, covered=""):
    r2 = [r2_score(scored["evap_mm"], each) for (_, scored), each in zip(sites, forecasts, strict=True)]
    figures = " | ".join(f"{each:.3f}" for each in (*r2, np.mean(r2), np.mean(inside)))
    print(f"| {name} | {figures} | {covered} |", flush=True)


def inputs(rows):
    return rows.drop("date", "evap_mm").to_numpy()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--paper", action="store_true", help="also run the preset `paper`, which takes minutes"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.csv"))
    for period, months in PERIODS.items():
        sites = [split(path, months) for path in paths]
        print(f"\n| R², {period} | {' | '.join(path.stem for path in paths)} | Mean | Inside | Covered |")
        for name, peer in PEERS.items():
            row(name, sites, *zip(*(theirs(peer(options.seed), *site) for site in sites), strict=True))
        for preset in ["default", "paper"][: 1 + options.paper]:
            runs = [ours(*site, preset=preset, seed=options.seed) for site in sites]
            forecasts, inside = zip(*runs, strict=True)
            pooled = pl.concat(each.select("predicted_low", "predicted_high") for each in forecasts)
            covered = pl.concat(scored["evap_mm"] for _, scored in sites).is_between(*pooled).mean()
            row(f"`{preset}`", sites, [each["predicted"] for each in forecasts], inside, f"{covered:.1%}")
