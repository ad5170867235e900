"""Made-up flights in which everything goes wrong that only a reading's neighbours can show."""

from tests.support.air import CLEAN, at


def troubled_flight(rng, start_s, stretches=8):
    """Readings at whole seconds, with frozen sensors, plateaus, dropouts, jumps, faults and pauses."""
    flight, time_s, cell = [], start_s, 0.0
    pace_s = rng.choice([1, 2, 5, 14])
    for _ in range(stretches):
        trouble = rng.choice(
            ["none", "frozen", "frozen", "plateau", "dropout", "jump", "fault", "gas", "pause"]
        )
        count = rng.randint(1, 4) if rng.random() < 0.6 else rng.randint(5, 22)
        if trouble == "frozen":
            count = rng.choice([100, 280, 310, 420]) // pace_s
        elif trouble == "pause":
            time_s += rng.choice([20, 40, 400, 5000])
        stuck = {rng.choice(["co_ppm", "nh3_ppm"]): rng.choice([0.5, 1.25])}
        for _ in range(count):
            time_s, cell = time_s + pace_s, cell + rng.uniform(-0.3, 0.5)
            gases = {key: round(value * rng.uniform(0.5, 1.5), 4) for key, value in CLEAN.items()}
            reading = {"time": time_s, **at(cell), "height_m": 1.5, **gases}
            if trouble == "frozen":
                reading |= stuck
            elif trouble == "plateau":
                reading["so2_ppm"] = round(16.47 + rng.uniform(0, 0.02), 4)
            elif trouble == "fault":
                reading |= dict.fromkeys(CLEAN, -1)
            elif trouble != "none" and rng.random() < 0.3:
                reading["h2s_ppm"] = round(rng.uniform(0.6, 80), 4)
            if trouble == "jump" or rng.random() < 0.005:
                reading["lat"] = round(reading["lat"] + 0.05, 7)
            if trouble == "dropout" or rng.random() < 0.01:
                reading |= {"lat": 0, "lon": 0}
            flight.append(reading)
    return flight
