"""How long a severe live reading waits while 40 drones each send six hours of backlog.

Run: python -m benchmarks.backlog_wait [--only NAME,NAME] [--hours N] [--sqlite].

The backlogs are simulated 1 Hz flights. Meanwhile three other terminals, on HTTP, MQTT and HJ 212, each send
a severe reading five times a second, and time its answer, which follows the commit. Beside the bridge's
backlogs a fourth goes through the broker, and times its receipt.
"""

import argparse
import json
import multiprocessing
import socket
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import count
from queue import SimpleQueue

import httpx
import paho.mqtt.client as paho

from benchmarks.ingest_speed import BROKER, DURABLE, stored_by
from tests.support.air import reading
from tests.support.load import Sender, flights, send_all
from tests.support.mariadb import MariaDb
from tests.support.mosquitto import Mosquitto
from tests.support.server import Server, wait_for

DRONES = 40
PAUSE_S = 0.2
PATIENCE_S = 600
ALL_AT_ONCE = 60_000  # messages in flight


def post(client, server, device, body):
    headers = {"Authorization": f"Bearer {device['token']}"}
    while (answer := client.post(f"{server.url}/api/v1/readings", content=body, headers=headers)).is_error:
        assert answer.status_code == 503, answer.text


def http_backlogs(server, _broker, flown):
    """Each drone posts arrays of 10,000 readings, the most that a message may hold."""
    bodies = [
        (device, [json.dumps(flight[at : at + 10_000]).encode() for at in range(0, len(flight), 10_000)])
        for device, flight in flown
    ]

    def send():
        with httpx.Client(timeout=PATIENCE_S, trust_env=False) as client, ThreadPoolExecutor(DRONES) as pool:
            list(pool.map(lambda own: [post(client, server, own[0], body) for body in own[1]], bodies))

    return send


def socket_backlogs(transport, window, server, broker, flown):
    port = {"mqtt": server.mqtt_port, "hj212": server.hj212_port, "bridge": broker.port}[transport]
    make = Sender.hj212 if transport == "hj212" else Sender.mqtt
    return partial(send_all, [make(port, device, flight, window) for device, flight in flown], PATIENCE_S)


BACKLOGS = {
    "http": http_backlogs,
    "mqtt": partial(socket_backlogs, "mqtt", ALL_AT_ONCE),
    "mqtt-20-in-flight": partial(socket_backlogs, "mqtt", 20),
    "hj212": partial(socket_backlogs, "hj212", ALL_AT_ONCE),
    "bridge": partial(socket_backlogs, "bridge", 20),
}


@contextmanager
def by_http(server, device):
    with httpx.Client(timeout=PATIENCE_S, trust_env=False) as client:
        yield lambda one: post(client, server, device, json.dumps(one))


@contextmanager
def by_socket(make, port, device):
    with socket.create_connection(("127.0.0.1", port), PATIENCE_S) as link:

        def exchange(data):
            link.sendall(data)
            assert link.recv(999)

        if hello := make(port, device, [], 1).hello:
            exchange(hello)
        yield lambda one: exchange(make(port, device, [one], 1).messages[0])


@contextmanager
def by_broker(port, device):
    client, receipts = paho.Client(paho.CallbackAPIVersion.VERSION2), SimpleQueue()
    client.on_message = lambda *message: receipts.put(message)
    client.connect("127.0.0.1", port)
    client.subscribe(f"downwind/{device['id']}/receipts")
    client.loop_start()

    def send(one):
        client.publish(f"downwind/{device['id']}/readings", json.dumps(one), 1)
        receipts.get(timeout=PATIENCE_S)

    yield send
    client.disconnect()
    client.loop_stop()


def waits_s(connect, finished):
    waits = []
    with connect as send:
        for seq in count():
            began_s = time.perf_counter()
            send(reading(round(time.time() * 1000), grade="severe", seq=seq))
            waits.append(time.perf_counter() - began_s)
            if finished.wait(PAUSE_S):
                break
    return waits


def measure(name, readings, database_url):
    processes = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder, Mosquitto(folder, BROKER) as broker:
        broker_url = f"mqtt://127.0.0.1:{broker.port}" if name == "bridge" else None
        with Server(folder, database_url=database_url, broker_url=broker_url) as server:
            site = server.add_site()
            new_device = partial(server.add_device, site)
            drones = [new_device() for _ in range(DRONES)]
            wait_for(lambda: server.health().json()["status"] == "ok")
            live = {
                "http": by_http(server, new_device()),
                "mqtt": by_socket(Sender.mqtt, server.mqtt_port, new_device()),
                "hj212": by_socket(Sender.hj212, server.hj212_port, new_device()),
                **({"bridge": by_broker(broker.port, new_device())} if broker_url else {}),
            }
            flown = zip(drones, flights(DRONES, readings), strict=True)
            # A process of its own, so that sending does not delay the timing threads.
            sending, finished = (
                processes.Process(target=BACKLOGS[name](server, broker, flown)),
                processes.Event(),
            )
            sending.start()
            began_s = time.perf_counter()
            with ThreadPoolExecutor(len(live)) as pool:
                waits = {way: pool.submit(waits_s, connect, finished) for way, connect in live.items()}
                try:
                    sending.join()
                    assert sending.exitcode == 0
                    wait_for(lambda: stored_by(server) >= DRONES * readings, PATIENCE_S)
                finally:
                    finished.set()
                taken_s = time.perf_counter() - began_s
    print(f"Backlogs by {name}: {DRONES * readings:,} readings in {taken_s:.0f} s")
    for way, future in waits.items():
        found = future.result()
        median_s = statistics.median(found)
        print(f"  live by {way:6} median {median_s:5.2f} s, longest {max(found):5.2f} s, of {len(found)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(BACKLOGS))
    parser.add_argument("--hours", type=float, default=6)
    parser.add_argument("--sqlite", action="store_true")
    arguments = parser.parse_args()
    with nullcontext() if arguments.sqlite else MariaDb(*DURABLE) as mariadb:
        for name in arguments.only.split(","):
            measure(name, round(arguments.hours * 3600), mariadb and mariadb.new_database())


if __name__ == "__main__":
    main()
