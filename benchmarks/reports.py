"""Times the incident report and every export through REST, on a simulated survey, and watches memory.

python -m benchmarks.reports READINGS ZONES
"""

import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from tests.support.server import Server, wait_for

DRONES = 10
WHOLE_PERIOD = {"from": "2000-01-01T00:00:00Z"}
EXPORTS = ("zones.csv", "zones.geojson", "zones.kml", "zones.tif", "readings.kml")


def survey(readings: int, zones: int) -> pl.DataFrame:
    """Drones mow a square at two heights, through a gusty plume, and lose one reading in a hundred."""
    rng, side = np.random.default_rng(0), round((zones / 2) ** 0.5)
    drone, second = np.divmod(np.arange(readings), readings // DRONES)
    along = (np.arange(readings) / readings * 2 % 1) * side**2
    north, east = np.divmod(along, side)
    east = np.where(north % 2, side - east, east)
    plume = np.exp(-(((north - side / 2) / (3 + east / 6)) ** 2) - east / side * 5)
    noise = {f"{gas}_ppm": rng.normal(0.02, 0.005, readings) for gas in ("co", "no2", "h2s", "nh3", "hcn")}
    columns = {
        "device": np.char.add("drone-", drone.astype(str)),
        "time": int(time.time()) - readings // DRONES - 600 + second,
        "seq": second,
        "lat": 39.06 + (north + 0.5) * 10 / 111_132,
        "lon": 117.14 + east * 10 / 86_570,
        "height_m": np.where(drone < DRONES / 2, 2, 20),
        "so2_ppm": 40 * plume * rng.lognormal(0, 0.8, readings) + rng.normal(0.01, 0.003, readings),
    }
    return pl.DataFrame(columns | noise).filter(rng.random(readings) > 0.01)


def measure(server: Server, name: str, work: Callable[[], int]) -> None:
    """`work` answers the bytes that it got. Memory is the most that any one process gained meanwhile."""
    root, done, most = psutil.Process(server.process.pid), threading.Event(), [0]

    def resident() -> dict[int, int]:
        found = {}
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                found[process.pid] = process.memory_info().rss
        return found

    def watch(before: dict[int, int]) -> None:
        while not done.wait(0.05):
            most.append(max(size - before.get(pid, 0) for pid, size in resident().items()))

    watcher = threading.Thread(target=watch, args=[resident()])
    watcher.start()
    started = time.perf_counter()
    size = work()
    seconds = time.perf_counter() - started
    done.set()
    watcher.join()
    print(f"{name:16} {seconds:6.2f} s {size / 1e6:8.2f} MB of file {max(most) / 1e6:6.0f} MB of memory")


def report(server: Server, site: str, language: str) -> int:
    job = f"{server.url}/ogc/jobs/{server.post(f'sites/{site}/reports', language=language)['jobID']}"
    wait_for(lambda: server.get(job)["status"] not in ("accepted", "running"), 600)
    return len(server.api.get(f"{job}/results/{server.get(f'{job}/results')['pdf']}").content)


def export(server: Server, site: str, name: str) -> int:
    with server.api.stream("GET", f"sites/{site}/{name}", params=WHOLE_PERIOD) as response:
        return sum(map(len, response.raise_for_status().iter_raw()))


def main(readings: int, zones: int) -> None:
    with tempfile.TemporaryDirectory() as folder, Server(folder, estimates=False) as server:
        site, file = server.add_site(), Path(folder, "survey.csv")
        survey(readings, zones).write_csv(file, float_precision=7)
        server.run("import", file, "--site", site)
        time.sleep(15 + readings / 50_000)  # the server seals its rollups
        print(f"{len(server.get(f'sites/{site}/zones', **WHOLE_PERIOD)['features']):,} zones")
        for name, language in (("PDF, first", "en"), ("PDF, English", "en"), ("PDF, Chinese", "zh")):
            measure(server, name, lambda language=language: report(server, site, language))
            time.sleep(3)
        for name in EXPORTS:
            measure(server, name, lambda name=name: export(server, site, name))
        server.stop()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
