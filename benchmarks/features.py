"""Times each of the server's features through its commands and REST, on a simulated survey in SQLite.

Run: python -m benchmarks.features [READINGS ...] [--processor]

By default 20,000 readings, which three drones take in two hours, and ten times that. There is a zone for
every five readings. With --processor it gives the processor time of the server, its jobs and the command,
which a busy machine changes little. Memory is the most that one of the server's processes gained.
"""

import argparse
import json
import os
import sqlite3
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from downwind_models.files.geo_export import write_raster
from downwind_models.files.raster_grid import RasterGrid
from tests.support.air import rfc3339
from tests.support.server import Server, wait_for

DRONES, A_MESSAGE = 10, 1000
WHOLE_PERIOD = {"from": "2000-01-01T00:00:00Z"}
EXPORTS = [f"zones.{kind}" for kind in ("csv", "geojson", "kml", "tif")] + [
    f"readings.{kind}" for kind in ("csv", "geojson", "kml")
]


def survey(readings, zones):
    """Drones mow a square at two heights, through a gusty plume, and lose one reading in a hundred."""
    rng, side = np.random.default_rng(0), round((zones / 2) ** 0.5)
    drone, second = np.divmod(np.arange(readings), readings // DRONES)
    along = (np.arange(readings) / readings * 2 % 1) * side**2
    north, east = np.divmod(along, side)
    east = np.where(north % 2, side - east, east)
    plume = np.exp(-(((north - side / 2) / (3 + east / 6)) ** 2) - east / side * 5)
    noise = {f"{gas}_ppm": rng.normal(0.02, 0.005, readings) for gas in ("co", "no2", "h2s", "nh3", "hcn")}
    columns = {
        "device": np.char.add("uav-", drone.astype(str)),
        "time": int(time.time()) - readings // DRONES - 600 + second,
        "seq": second,
        "lat": 39.06 + (north + 0.5) * 10 / 111_132,
        "lon": 117.14 + east * 10 / 86_570,
        "height_m": np.where(drone < DRONES / 2, 2, 20),
        "so2_ppm": 40 * plume * rng.lognormal(0, 0.8, readings) + rng.normal(0.01, 0.003, readings),
    }
    return pl.DataFrame(columns | noise).filter(rng.random(readings) > 0.01)


class Bench:
    def __init__(self, server, clock):
        self.server, self.cells = server, {}
        self._clock = self._processor_s if clock == "processor" else time.perf_counter

    @contextmanager
    def timing(self, name):
        before, gains, done = self._resident(), [0], threading.Event()

        def watch():
            while not done.wait(0.1):
                gains.extend(size - before.get(pid, size) for pid, size in self._resident().items())

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        began_s = self._clock()
        yield
        taken_s = self._clock() - began_s
        done.set()
        watcher.join()
        self.cells[name] = f"{taken_s:.2f} s" + f", {max(gains) / 1e6:.0f} MB" * (max(gains) >= 20e6)

    def command(self, name, *arguments):
        with self.timing(name):
            self.server.run(*arguments)

    def download(self, name, path, **params):
        with self.timing(name), self.server.api.stream("GET", path, params=params, timeout=600) as response:
            assert sum(map(len, response.raise_for_status().iter_raw()))

    def call(self, name, method, path, **body):
        with self.timing(name):
            return self.server.api.request(method, path, json=body or None, timeout=600).raise_for_status()

    def upload(self, file):
        return self.server.api.post("files", files={"file": (file.name, file.read_bytes())}).json()["href"]

    def regraded(self, site):
        wait_for(lambda: time.sleep(0.2) or not self.server.get(f"sites/{site}/grading")["regrading"], 600)

    def job(self, name, path, **body):
        with self.timing(name):
            job = f"{self.server.url}/ogc/jobs/{self.server.post(path, **body)['jobID']}"
            wait_for(lambda: self.server.get(job)["status"] not in ("accepted", "running"), 600)
            assert self.server.get(f"{job}/results")

    def settle(self):
        """Until the server has sealed its rollups, which it does ten seconds after the last reading."""
        with closing(sqlite3.connect(self.server.folder / "data" / "downwind.db")) as database:
            wait_for(
                lambda: not database.execute("SELECT 1 FROM stale_rollups WHERE level = 0").fetchall(), 600
            )
        time.sleep(2)

    def _processes(self):
        return psutil.Process().children(recursive=True)

    def _resident(self):
        found = {}
        for process in self._processes():
            with suppress(psutil.Error):
                found[process.pid] = process.memory_info().rss
        return found

    def _processor_s(self):
        total = os.times().children_user + os.times().children_system
        for process in self._processes():
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total


def time_views(bench, site):
    at = f"sites/{site}"
    flown = bench.server.get(f"{at}/flights")["items"]
    period = {"from": min(one["start"] for one in flown), "to": max(one["end"] for one in flown)}
    bench.download("A page of history", f"{at}/readings")
    bench.download("A page of 10,000", f"{at}/readings", limit=10_000)
    bench.download("The chart of all of it", f"{at}/series", **period)
    bench.download("Flight lines", f"{at}/tracks", **period)
    bench.download("Zones now, as GeoJSON", f"{at}/zones")
    bench.download("Zones of the period, for drawing", f"{at}/zones/looks", **period)
    bench.download("Alarms", f"{at}/alarms")
    bench.download("Terminals", f"{at}/devices")
    bench.download("Flights", f"{at}/flights")
    for name in EXPORTS:
        bench.download(f"`{name}`", f"{at}/{name}", **WHOLE_PERIOD)
    bench.job("The PDF report, a worker's first", f"{at}/reports")
    time.sleep(2)
    bench.job("The PDF report, in Chinese", f"{at}/reports", language="zh")


def time_incident(bench, site, table):
    """There is a place for every hundred readings."""
    server, at, file = bench.server, f"sites/{site}", bench.server.folder / "places.csv"
    places = table.gather_every(100).select(
        name=pl.format("Place {}", pl.int_range(pl.len())), lat="lat", lon="lon"
    )
    places.write_csv(file)
    start = rfc3339(table["time"].min())
    incident = f"incidents/{server.post(f'{at}/incidents', name='Leak', start=start)['id']}"
    bench.call("Importing places", "POST", f"{at}/places/import", href=bench.upload(file))
    bench.call("Typing a wind", "POST", f"{at}/wind", from_deg=270, speed_ms=3)
    leak = {"lat": table["lat"].median(), "lon": table["lon"].min(), "gas": "cl2", "rate_g_s": 100}
    bench.call("Pinning a leak", "POST", f"{at}/sources", **leak)
    bench.download("The threat zones", f"{at}/threat")
    bench.download("Who is next", f"{at}/places")
    bench.download("Zones now, with that leak", f"{at}/zones/looks")
    bench.job("The gas map of all of it", f"{at}/estimates", model="gas-map")
    bench.job("Its source", f"{at}/estimates", model="gas-source")
    bench.download("An incident's timeline", f"{incident}/timeline")
    bench.download("Its evidence", f"{incident}/review")
    bench.download("Its KMZ", f"{incident}/map.kmz")
    bench.job("Its report", f"{incident}/reports")
    bench.call("Its all-clear", "POST", f"{incident}/close")
    device = server.get(f"{at}/devices")["items"][0]["id"]
    ranged = {"channels": {"so2": {"range_ppm": 20}}}
    bench.call(
        "A dry run of a sensor's range", "POST", f"devices/{device}/dry-run?applies_from=always", **ranged
    )


def time_terrain(bench, site, table):
    bounds = table["lon"].min(), table["lat"].min(), table["lon"].max(), table["lat"].max()
    grid, file = RasterGrid.around(bounds, cell_m=1), bench.server.folder / "terrain.tif"
    write_raster(file, 20 + np.indices(grid.shape, np.float32)[0] / 50, grid)
    bench.job("A terrain model in cells of 1 m", f"sites/{site}/terrain", href=bench.upload(file), unit="m")
    with bench.timing("Judging the heights again by it"):
        bench.regraded(site)


def time_sending(bench, table, file):
    server = bench.server
    with bench.timing("Uploading the file"):
        href = bench.upload(file)
    bench.job("Its preview", "previews", href=href)
    imports = f"sites/{server.add_site()}/imports"
    bench.job("Its import over REST", imports, href=href)
    with bench.timing("Taking that import back"):
        server.api.delete(f"{imports}/{server.get(imports)['items'][0]['id']}").raise_for_status()
        wait_for(lambda: time.sleep(0.1) or server.get(imports)["items"][0]["state"] == "taken_back", 600)

    one_drone = table.drop("device").with_columns(
        time=int(time.time()) - table.height - 600 + pl.int_range(table.height),
        seq=pl.int_range(table.height),
    )
    messages = [part.write_json() for part in one_drone.iter_slices(A_MESSAGE)]
    headers = {"Authorization": f"Bearer {server.add_device(server.add_site())['token']}"}
    with bench.timing(f"HTTP ingest, {A_MESSAGE:,} a message"):
        answers = [server.api.post("readings", content=message, headers=headers) for message in messages]
    assert sum(json.loads(answer.content)["stored"] for answer in answers) == table.height
    one_drone.write_csv(file, float_precision=7)
    bench.command("`downwind simulate --replay`, over MQTT", "simulate", "--replay", file)


def time_all(folder, readings, clock):
    table, file = survey(readings, readings // 5), folder / "survey.csv"
    table.write_csv(file, float_precision=7)
    with Server(folder) as server:
        bench, site = Bench(server, clock), server.add_site()
        bench.command("`downwind import`", "import", file, "--site", site)
        bench.command("The same again, which stores nothing", "import", file, "--site", site)
        bench.settle()
        time_views(bench, site)
        bench.command("`downwind backup`", "backup", folder / "backup.zip")
        bench.command("`downwind restore`", "restore", folder / "backup.zip", "--data-dir", folder / "new")
        bench.command("`downwind token create`", "token", "create", "--role", "viewer")
        server.stop()
        with bench.timing("`downwind serve`, until it is healthy"):
            server.start()
        with bench.timing("Grading again by other limits"):
            server.api.patch(f"sites/{site}", json={"limits": "gbz2"}).raise_for_status()
            bench.regraded(site)
        time_incident(bench, site, table)
        time_terrain(bench, site, table)
        time_sending(bench, table, file)
        server.stop()
    return bench.cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readings", type=int, nargs="*", default=[20_000, 200_000])
    parser.add_argument("--processor", dest="clock", action="store_const", const="processor")
    arguments = parser.parse_args()
    columns = []
    for readings in arguments.readings:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(time_all(Path(folder), readings, arguments.clock))
    print("| |", *(f"{readings:,} readings |" for readings in arguments.readings))
    print("|---|" + "---|" * len(columns))
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]} |" for column in columns))


if __name__ == "__main__":
    main()
