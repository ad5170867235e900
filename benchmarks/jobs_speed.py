"""The job runner: submit to `successful`, a dismissal, and ingest beside jobs that use all the CPU they get.

Run: python -m benchmarks.jobs_speed [latency] [ingest]. Times are as a client sees them, polling every 10 ms.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil

from benchmarks.ingest_speed import DEVICES, DURABLE, stored_by, timed
from tests.server.jobs.rig import JobServer, are_gone, runs
from tests.support.load import Sender
from tests.support.mariadb import MariaDb
from tests.support.redis import Redis

TABLE = "time,lat,lon,so2_ppm\n2027-01-01T08:00:00Z,39,117,0.01\n2027-01-01T08:00:01Z,39,117,50\n"


def seconds_until(check, began_s):
    while not check():
        assert time.perf_counter() - began_s < 60
        time.sleep(0.01)
    return time.perf_counter() - began_s


def to_success(server, submit):
    time.sleep(0.33)
    began_s, job = time.perf_counter(), submit()
    return seconds_until(lambda: server.get(job)["status"] == "successful", began_s)


def spinning(server):
    """A job that is busy in C, and the ids of its process and that one's child."""
    gate = Path(tempfile.mkdtemp(dir=server.folder))
    return server.submit(do="spin", gate=str(gate)), runs(gate)[0]


def to_dismissal(server):
    job, pids = spinning(server)
    began_s = time.perf_counter()
    server.api.delete(job)
    return seconds_until(lambda: are_gone(pids), began_s)


def latency(server):
    site, href = server.add_site(), server.upload(TABLE)
    submits = {
        "a plugin that does nothing": server.submit,
        "gas-grade on two rows": partial(server.submit, "gas-grade", readings=href),
        "an import of two rows": lambda: server.post(f"sites/{site}/imports", href=href)["links"][0]["href"],
    }
    for name, submit in submits.items():
        first_s = to_success(server, submit)
        time.sleep(3)
        later_s = [to_success(server, submit) for _ in range(7)]
        median_s = statistics.median(later_s)
        print(f"  {name}: first {first_s:.2f} s, then {median_s:.2f} s (worst {max(later_s):.2f})")
    print(f"  a dismissal: worst of 5 {max(to_dismissal(server) for _ in range(5)):.2f} s")


def ingest(server):
    def rate():
        site = server.add_site()
        devices = [server.add_device(site) for _ in range(DEVICES)]
        return timed(
            partial(Sender.mqtt, server.mqtt_port, window=20), devices, partial(stored_by, server), 1500
        )

    alone, beside = [], []
    for _ in range(3):
        alone.append(rate())
        jobs = [spinning(server) for _ in range(2)]
        beside.append(rate())
        for job, (pid, _) in jobs:
            assert psutil.Process(pid).status() == psutil.STATUS_RUNNING
            server.api.delete(job)
    for name, rates in (("alone", alone), ("beside two spinning jobs", beside)):
        print(f"  {name}: {statistics.median(rates):,.0f} a second ({min(rates):,.0f} to {max(rates):,.0f})")


def main():
    parts = sys.argv[1:] or ["latency", "ingest"]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        mariadb = stack.enter_context(MariaDb(*DURABLE))
        if "latency" in parts:
            print("SQLite, with the server's own worker")
            with JobServer(folder / "alone") as server:
                latency(server)
            print("MariaDB and Redis, with one `downwind worker`")
            shared = {
                "database_url": mariadb.new_database(),
                "queue_url": stack.enter_context(Redis(folder)).url,
            }
            with JobServer(folder / "shared", jobs_at_once=0, **shared) as server, server.worker():
                time.sleep(2)
                latency(server)
        if "ingest" in parts:
            print("MQTT into MariaDB")
            with JobServer(folder / "ingest", database_url=mariadb.new_database()) as server:
                ingest(server)


if __name__ == "__main__":
    main()
