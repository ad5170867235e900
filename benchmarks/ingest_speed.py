"""Readings a second into MariaDB: Downwind by each transport, beside Node-RED and paho with an ORM.

Run: python -m benchmarks.ingest_speed [--rounds N] [--only NAME,NAME]. Needs npm for Node-RED.

All get the same simulated flights from 100 devices, one reading a message, on one MariaDB that flushes at
every commit. Each is warmed up, then timed from the first message sent until the last row is committed.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.peers import table
from benchmarks.peers.node_red import node_red
from benchmarks.peers.paho_orm import paho_orm
from tests.support.load import Sender, flights, send_all
from tests.support.mariadb import MariaDb
from tests.support.mosquitto import ANONYMOUS, Mosquitto
from tests.support.server import Server, wait_for

DEVICES = 100
WARM_UP = 0.1
# As deploy/mosquitto.conf, for every contender.
BROKER = ANONYMOUS.replace("persistence true", "persistence false") + "max_inflight_messages 10000\n"
DURABLE = ("--innodb-flush-log-at-trx-commit=1", "--innodb-buffer-pool-size=1G")
STRANGERS = [{"id": f"drone-{number}", "token": "any"} for number in range(DEVICES)]


@contextmanager
def downwind(folder, mariadb, way, window, sqlite=False):
    url = None if sqlite else mariadb.new_database()
    with Mosquitto(folder, BROKER) as broker:
        broker_url = f"mqtt://127.0.0.1:{broker.port}" if way == "bridge" else None
        with Server(folder, database_url=url, broker_url=broker_url, estimates=True) as server:
            site = server.add_site()
            devices = [server.add_device(site, stranger["id"]) for stranger in STRANGERS]
            wait_for(lambda: server.health().json()["status"] == "ok")
            make = {
                "mqtt": partial(Sender.mqtt, server.mqtt_port),
                "bridge": partial(Sender.mqtt, broker.port),
                "hj212": partial(Sender.hj212, server.hj212_port),
            }[way]

            stored = partial(stored_by, server)
            yield partial(make, window=window), devices, stored
            assert server.zones(site)
            assert server.alarms(site, "gas")
            if url:
                assert _rows(mariadb, url.rpartition("/")[2]) == stored()


@contextmanager
def peer(folder, mariadb, name):
    url, database = table.create(mariadb)
    with Mosquitto(folder, BROKER) as broker:
        if name == "node-red":
            running = node_red(folder / "node-red", broker.port, mariadb.port, database)
        else:
            running = paho_orm(broker.port, url)
        # Counting rows takes the database's time, so wait for the key to get there first.
        latest = f"SELECT COALESCE(MAX(id), 0) FROM {database}.readings"
        with running:
            yield partial(Sender.mqtt, broker.port, window=20), STRANGERS, lambda: mariadb.query(latest)[0][0]


def stored_by(server):
    """Since it started."""
    lines = server.api.get(f"{server.url}/metrics").text.splitlines()
    return sum(float(line.split()[1]) for line in lines if line.startswith("downwind_readings_total"))


def _rows(mariadb, database):
    return mariadb.query(f"SELECT COUNT(*) FROM {database}.readings")[0][0]


# The contender, and how many readings each device sends to it. 20 in flight is paho's default.
CONTENDERS = {
    "node-red": (partial(peer, name="node-red"), 3000),
    "mqtt": (partial(downwind, way="mqtt", window=20), 3000),
    "mqtt-100-in-flight": (partial(downwind, way="mqtt", window=100), 3000),
    "mqtt-1-in-flight": (partial(downwind, way="mqtt", window=1), 600),
    "mqtt-sqlite": (partial(downwind, way="mqtt", window=20, sqlite=True), 3000),
    "hj212": (partial(downwind, way="hj212", window=20), 1000),
    "bridge": (partial(downwind, way="bridge", window=20), 2000),
    "paho-orm": (partial(peer, name="paho-orm"), 80),
}


def rate(contender, readings, mariadb):
    with tempfile.TemporaryDirectory() as folder, contender(Path(folder), mariadb) as (make, devices, stored):
        return timed(make, devices, stored, readings)


def timed(make, devices, stored, readings, end_s=None):
    warm, before = round(WARM_UP * readings), stored()
    flown = list(zip(devices, flights(DEVICES, warm + readings, end_s), strict=True))
    for part, total in ((slice(warm), warm), (slice(warm, None), warm + readings)):
        senders = [make(device, flight[part]) for device, flight in flown]
        began_s = time.perf_counter()
        send_all(senders)
        wait_for(lambda total=total: stored() >= before + DEVICES * total, 300)
        taken_s = time.perf_counter() - began_s
    return DEVICES * readings / taken_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default=",".join(CONTENDERS))
    arguments = parser.parse_args()
    rates = {name: [] for name in arguments.only.split(",")}
    with MariaDb(*DURABLE) as mariadb:
        for _ in range(arguments.rounds):
            for name, found in rates.items():
                found.append(rate(*CONTENDERS[name], mariadb))
    medians = {name: statistics.median(found) for name, found in rates.items()}
    for name, found in rates.items():
        ratios = [f"{medians[name] / medians[p]:6.2f}x {p}" for p in ("node-red", "paho-orm") if p in medians]
        print(f"{name:20} {medians[name]:8,.0f} a second ({min(found):,.0f} to {max(found):,.0f})", *ratios)


if __name__ == "__main__":
    main()
