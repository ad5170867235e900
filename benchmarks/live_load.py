"""1,000 simulated terminals at 1 Hz over MQTT, with 20 browsers' streams open: delay and memory.

Run: python -m benchmarks.live_load [--minutes N] [--sqlite]

A reading's delay runs from its time, set as it is sent, until a stream has delivered it. One that a stream
never delivers counts as late. Memory is the proportional set size, so that shared pages count once.
"""

import argparse
import asyncio
import re
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime

import numpy as np
import psutil
import uvloop

from benchmarks.ingest_speed import DURABLE, stored_by
from tests.support.load import connect_packet, flights, publish_packet
from tests.support.mariadb import MariaDb
from tests.support.server import Server, wait_for

TERMINALS, STREAMS, TARGET_S = 1000, 20, 0.25
_TICKS = 100
_TIME = re.compile(rb'"time":"([^"]+)"')


async def fly(server, devices, flown, seconds):
    """The terminals take turns, so that readings come evenly."""
    links = []
    for device in devices:
        links.append(await asyncio.open_connection("127.0.0.1", server.mqtt_port))
        links[-1][1].write(connect_packet(device))
    began_s = time.time()
    for tick in range(seconds * _TICKS):
        await asyncio.sleep(max(began_s + tick / _TICKS - time.time(), 0))
        second, turn = divmod(tick, _TICKS)
        for number in range(turn, TERMINALS, _TICKS):
            reading = flown[number][second] | {"time": round(time.time() * 1000)}
            links[number][1].write(publish_packet(devices[number], second, reading))
    await asyncio.sleep(3)
    for _, writer in links:
        writer.close()


async def watch(server, site, delays_s, times_of):
    """`times_of` spares the other streams the parsing of an event that one has seen."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.http_port, limit=2**30)
    request = f"GET /api/v1/sites/{site}/stream HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {server.token}"
    writer.write(f"{request}\r\n\r\n".encode())
    await reader.readuntil(b"\r\n\r\n")
    while True:
        chunk, arrived_s = await _whole_events(reader), time.time()
        if (start := chunk.find(b"event: readings", 0, 300)) >= 0:
            key = chunk[: start + 200]
            if key not in times_of:
                times = _TIME.findall(chunk)
                times_of[key] = np.array(
                    [datetime.fromisoformat(text.decode()).timestamp() for text in times]
                )
            delays_s.append(arrived_s - times_of[key])


async def _whole_events(reader):
    """A large event comes in several pieces, and a browser sees it only after the last."""
    events = b""
    while not events.endswith(b"\n\n"):
        size = int(await reader.readline(), 16)
        events += (await reader.readexactly(size + 2))[:-2]
    return events


async def sample(server, samples):
    process = psutil.Process(server.process.pid)
    while True:
        await asyncio.sleep(5)
        samples.append(await asyncio.to_thread(_megabytes, process))


def _megabytes(process):
    sizes = []
    for one in (process, *process.children(recursive=True)):
        try:
            sizes.append(one.memory_full_info().pss / 1e6)
        except psutil.Error:  # a job that has just ended
            continue
    return sizes[0], sum(sizes)


async def measure(server, site, devices, flown, seconds):
    delays_s, samples, times_of = [], [], {}
    tasks = [asyncio.create_task(watch(server, site, delays_s, times_of)) for _ in range(STREAMS)]
    tasks.append(asyncio.create_task(sample(server, samples)))
    await asyncio.sleep(1)
    await fly(server, devices, flown, seconds)
    assert not any(task.done() for task in tasks), "a stream ended"
    return np.concatenate(delays_s), np.array(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--sqlite", action="store_true")
    arguments = parser.parse_args()
    seconds = 60 * arguments.minutes
    flown = list(flights(TERMINALS, seconds))
    with ExitStack() as stack:
        url = None if arguments.sqlite else stack.enter_context(MariaDb(*DURABLE)).new_database()
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        server = stack.enter_context(Server(folder, database_url=url, estimates=True))
        site = server.add_site()
        devices = [server.add_device(site) for _ in range(TERMINALS)]
        delays_s, samples = uvloop.run(measure(server, site, devices, flown, seconds))
        wait_for(lambda: stored_by(server) == TERMINALS * seconds)
        print(f"{TERMINALS * seconds:,} readings stored, in {len(server.zones(site)):,} zones")

    missing = TERMINALS * seconds * STREAMS - len(delays_s)
    delays_s = np.append(delays_s, np.full(missing, np.inf))
    print(f"{np.mean(delays_s <= TARGET_S):.2%} within {TARGET_S * 1000:.0f} ms; {missing:,} never delivered")
    for share in (50, 95, 99):
        print(f"  p{share}: {np.percentile(delays_s, share, method='higher') * 1000:.0f} ms")
    for name, megabytes in zip(("server", "with its worker and jobs"), samples.T, strict=True):
        peaks = (f"{minute.max():.0f}" for minute in np.array_split(megabytes, arguments.minutes))
        print(f"MB at most, by minute, {name}:", *peaks)


if __name__ == "__main__":
    main()
