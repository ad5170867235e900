"""The server's peak memory under many large downloads, and how soon it stores a reading meanwhile.

Run: python -m benchmarks.downloads_memory [--zones N]

The readings are simulated, one to a zone. Each case has a newly started server, whose resident memory is
sampled every 20 ms. A case is cut short at `MOST_MB`, so that the machine survives it.
"""

import argparse
import socket
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial

import httpx
import psutil

from tests.support.air import reading
from tests.support.large_site import large_site
from tests.support.server import Server

MOST_MB = 6000
STALLED_PATHS = ("stream", "zones", "zones.csv", "zones/looks", "readings.csv", "readings?limit=10000")


def download_together(server, site, clients=12):
    def download(_):
        with server.api.stream("GET", f"sites/{site}/zones.csv", timeout=300) as response:
            lines = sum(chunk.count(b"\n") for chunk in response.iter_raw())
        return f"{response.status_code} with {lines:,} lines"

    with ThreadPoolExecutor(clients) as pool:
        return Counter(pool.map(download, range(clients)))


def stop_reading(server, site, paths, clients=300):
    """They come over 15 s, and stay for 25 s more."""
    with ExitStack() as stack:
        links = []
        for number in range(clients):
            links.append(stack.enter_context(socket.create_connection(("127.0.0.1", server.http_port))))
            links[-1].sendall(
                f"GET /api/v1/sites/{site}/{paths[number % len(paths)]} HTTP/1.1\r\n"
                f"Host: localhost\r\nAuthorization: Bearer {server.token}\r\n\r\n".encode()
            )
            time.sleep(15 / clients)
        time.sleep(25)
        return Counter(map(_status, links))


def _status(link):
    link.setblocking(False)
    try:
        return link.recv(12)[9:].decode()
    except BlockingIOError:
        return "waiting"


def measure(name, server, site, drone, case):
    process, ended = psutil.Process(server.start().process.pid), threading.Event()
    megabytes, waits_s = [process.memory_info().rss / 1e6], []

    def sample():
        while not ended.wait(0.02) and megabytes[-1] < MOST_MB:
            megabytes.append(process.memory_info().rss / 1e6)
        server.kill()

    def raise_alarms():
        with suppress(httpx.TransportError):
            while not ended.wait(1):
                began_s = time.monotonic()
                try:
                    server.send(drone, [reading(time.time(), grade="severe")])
                    assert server.alarms(site, "gas")
                finally:
                    waits_s.append(time.monotonic() - began_s)

    began_s, answers = time.monotonic(), {}
    with ThreadPoolExecutor() as pool:
        watchers = [pool.submit(sample), pool.submit(raise_alarms)]
        try:
            answers = case(server, site)
        except (httpx.TransportError, ConnectionError):
            assert megabytes[-1] >= MOST_MB
        finally:
            ended.set()
    for watcher in watchers:
        watcher.result()
    print(
        f"{name}: {megabytes[0]:,.0f} MB idle, {max(megabytes):,.0f} MB at the peak, "
        f"{'cut short' if megabytes[-1] >= MOST_MB else dict(answers)}, {time.monotonic() - began_s:.0f} s. "
        f"Storing a severe reading and listing its alarm took up to {max(waits_s):.2f} s",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zones", type=int, default=1_000_000)
    zones = parser.parse_args().zones
    cases = {
        "12 zones.csv at once": download_together,
        "300 streams that are not read": partial(stop_reading, paths=["stream"]),
        "300 requests of six kinds that are not read": partial(stop_reading, paths=STALLED_PATHS),
    }
    with tempfile.TemporaryDirectory() as folder, Server(folder, jobs_at_once=0) as server:
        site = large_site(server, zones)
        drone = server.add_device(site)
        time.sleep(30)  # for the readings to be sealed
        server.stop()
        for name, case in cases.items():
            measure(name, server, site, drone, case)


if __name__ == "__main__":
    main()
