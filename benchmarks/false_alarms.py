"""Alarms in simulated clean air with the SO2 noise of a real drone flight, at 1 Hz and the default rules.

Run: python -m benchmarks.false_alarms

Alarms are closed every five minutes, so that one cannot hide the next.
"""

import tempfile
from collections import Counter

import numpy as np

from tests.support.air import reading
from tests.support.world import START_S, World

HOURS, NOISE_PPM = 200, 0.3


def main():
    rng, raised = np.random.default_rng(1), Counter()
    with tempfile.TemporaryDirectory() as folder:
        world = World(f"sqlite:///{folder}/world.db")
        world.device(channels={"so2": {"noise_ppm": NOISE_PPM}})
        for start_s in range(START_S, START_S + 3600 * HOURS, 300):
            values = rng.normal(0, NOISE_PPM, 300).round(3).tolist()
            world.fly([reading(start_s + n, so2_ppm=ppm) for n, ppm in enumerate(values)], a_time=300)
            for alarm in world.alarms() + world.alarms("sensor"):
                if alarm.state == "open":
                    raised[f"{alarm.grade} {alarm.kind}"] += 1
                    world.handle(alarm, "closed")
    print(f"{raised.total() / HOURS:.2f} alarms an hour over {HOURS} hours: {dict(raised)}")


if __name__ == "__main__":
    main()
