"""gas-map beside kriging, a Gaussian process and Kernel DM+V, on held-out real data and a simulated leak.

    python benchmarks/gas_map_accuracy.py DATA_FOLDER [prairie] [vulcano] [dragonfly] [simulated]

Each peer is shown in its best variant, chosen with hindsight for each measure.
"""

import sys
from pathlib import Path

import numpy as np
from gas_map_data import SO2_PPM_PER_MG, dragonfly, metres, part, prairie_grass, simulated, vulcano
from gas_map_peers import estimates

from downwind_models.gas.grader import Grader
from downwind_models.gas.grades import Grade
from downwind_models.gas.mapping.estimate import estimate
from downwind_sim import scenario, truth

GRADER = Grader.shipped("aegl-60min")
LIGHT_PPM = GRADER.limits.ppm[0, 0]
FLOOR_PPM = 0.05 * SO2_PPM_PER_MG
OURS = "gas-map", ""
LEG_S, FOLDS = 30, 5


def predictions(survey, lat, lon, height_m, gas=0, floor_ppm=FLOOR_PPM):
    """Every method's estimates at the points, and gas-map's grades."""
    values = estimate(survey, GRADER).at(lat, lon, height_m)
    sound = part(survey, np.isfinite(survey.lat) & (survey.status[:, gas] == 0))
    origin = sound.lat[0], sound.lon[0]
    xyz, points = metres(sound.lat, sound.lon, origin), metres(lat, lon, origin)
    if np.ptp(sound.height_m) > 1:
        xyz, points = np.column_stack([xyz, sound.height_m]), np.column_stack([points, height_m])
    wind = np.mean(survey.wind_from_deg), np.mean(survey.wind_speed_ms)
    peers = estimates(xyz, sound.ppm[:, gas], points, floor_ppm, wind if np.isfinite(wind).all() else None)
    return {OURS: values.ppm[:, gas], **peers}, values.grade


def show(title, parts, floor_ppm=FLOOR_PPM, graded=True):
    """`parts` are (true values, estimates by method, gas-map's grades), and are pooled."""
    true = np.concatenate([each[0] for each in parts])
    found = {key: np.concatenate([each[1][key] for each in parts]) for key in parts[0][1]}
    logs = {
        key: np.log10((np.maximum(ppm, 0) + floor_ppm) / (np.maximum(true, 0) + floor_ppm))
        for key, ppm in found.items()
    }
    print(f"\n{title}: {len(true):,} points")
    for name in dict.fromkeys(name for name, _ in found):
        own = [key for key in found if key[0] == name]
        log_error, best = min((np.sqrt(np.mean(logs[key] ** 2)), key) for key in own)
        error, best_raw = min((np.sqrt(np.mean((found[key] - true) ** 2)), key) for key in own)
        line = f"  {name:17} RMSE log10 {log_error:.4f} {best[1]:19} ppm {error:7.3f} {best_raw[1]:19}"
        if graded:
            grade = np.concatenate([each[2] for each in parts])
            safe = grade == Grade.SAFE if best == OURS else found[best] < LIGHT_PPM
            hazard = true >= LIGHT_PPM
            line += f" called safe: hazardous {safe[hazard].mean():.1%}, clean {safe[~hazard].mean():.1%}"
        print(line, flush=True)


def held_out(survey, rows, **more):
    test = part(survey, rows)
    found = predictions(part(survey, ~rows), test.lat, test.lon, test.height_m, **more)
    return test.ppm[:, more.get("gas", 0)], *found


def prairie(folder):
    for windy, title in ((True, "with wind"), (False, "with no wind given")):
        runs = [held_out(survey, np.isin(arc, [100, 400])) for _, survey, arc in prairie_grass(folder, windy)]
        show(f"Prairie Grass, {len(runs)} runs {title}, the 100 and 400 m arcs held out", runs)


def legs(title, survey, gas, floor_ppm):
    fold = survey.time_ms // (1000 * LEG_S) % FOLDS
    parts = [held_out(survey, fold == number, gas=gas, floor_ppm=floor_ppm) for number in range(FOLDS)]
    show(f"{title}, every fifth {LEG_S} s held out in turn", parts, floor_ppm, graded=False)


def two_sources(_):
    for seed in (11, 101, 102):
        scene = scenario.load("two-sources").model_copy(update={"seed": seed})
        survey, field = simulated(scene), truth.field(scene)
        # Every third point of the true field, up to the layer of the highest pass.
        rows = np.flatnonzero(field["height_m"] <= 15)[::3]
        found = predictions(survey, *(field[name][rows] for name in ("lat", "lon", "height_m")))
        show(
            f"Simulated two sources, seed {seed}, against the true field", [(field["so2_ppm"][rows], *found)]
        )


TRIALS = {
    "prairie": prairie,
    "vulcano": lambda folder: legs("Vulcano", vulcano(folder), 0, 0.3),
    "dragonfly": lambda folder: legs(
        "Dragonfly at 5 Hz", part(dragonfly(folder), slice(None, None, 2)), 1, 1
    ),
    "simulated": two_sources,
}

if __name__ == "__main__":
    for trial in sys.argv[2:] or TRIALS:
        TRIALS[trial](Path(sys.argv[1]))
