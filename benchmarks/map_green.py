"""Whether a very large site gets green, and how long green outlasts a stored hazard. Readings are simulated.

Run: python -m benchmarks.map_green [--zones 1000000] [--rounds 8]

Chromium watches the site while a drone adds a zone every second. In each round a severe reading is stored in
a green zone, and timed until the page has either drawn it or stopped showing green.
"""

import argparse
import itertools
import os
import statistics
import tempfile
import threading
import time

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

from tests.support.browser import launch, sign_in
from tests.support.server import Server

COLUMNS, ZONES_A_DRONE = 1000, 10_000
# Notes each change of the link and of the number of severe zones, once its frame has been drawn.
WATCH = """() => {
    window.seen = [];
    const text = (selector) => document.querySelector(selector).textContent;
    (function look() {
        const now = [text(".state"), Number(text("data[value=severe]"))];
        if (String(now) !== String(seen.at(-1)?.slice(1))) {
            const at = seen.push([Date.now() / 1000, ...now]) - 1;
            requestAnimationFrame(() => (seen[at][0] = Date.now() / 1000));
        }
        requestAnimationFrame(look);
    })();
}"""


def over(row, column, time_s, so2_ppm):
    position = {"lat": (434_000.5 + row) * 10 / 111_132, "lon": 117.140604 + column * 1.157e-4}
    return {"time": time_s, **position, "height_m": 1.5, "so2_ppm": so2_ppm}


def surveyed(server, zones, rng):
    site, step = server.add_site(gases=["so2"], fresh_s=86_400), np.arange(ZONES_A_DRONE)
    row, column = np.divmod(step, COLUMNS)
    column = np.where(row % 2, COLUMNS - 1 - column, column)
    for first_row in range(0, zones // COLUMNS, ZONES_A_DRONE // COLUMNS):
        flown = over(first_row + row, column, time.time() - len(step) + step, 0.02 * rng.random(len(step)))
        server.send(server.add_device(site), pl.DataFrame(flown).to_dicts())
    return site


def fly(server, drone, rng, landed):
    for column in itertools.takewhile(lambda _: not landed.wait(1), itertools.count()):
        server.send(drone, over(-1, column, time.time(), 0.02 * rng.random()))


def watch(page, server, site, rounds):
    page.set_default_timeout(300_000)
    sign_in(page, server)
    began_s = time.time()
    page.goto(f"{server.url}/#/sites/{site}")
    page.wait_for_selector(".link-live")
    page.evaluate(WATCH)
    print(f"First green after {time.time() - began_s:.1f} s")
    stored_s = []
    for done in range(rounds):
        time.sleep(7.3)
        server.send(server.add_device(site), over(5, 100 * done, time.time(), 50))
        stored_s.append(time.time())
    time.sleep(15)
    seen = page.evaluate("seen")
    spans = itertools.pairwise([*seen, [time.time()]])
    live_s = sum(then[0] - now[0] for now, then in spans if now[1] == "Live")
    print(f"Live for {live_s / (time.time() - seen[0][0]):.0%} of {time.time() - seen[0][0]:.0f} s")

    def wrongly_green_s(done, since_s):
        shown = zip(seen, [*seen[1:], [time.time()]], strict=True)
        ends_s = [then[0] for (_, link, severe), then in shown if link == "Live" and severe <= done]
        return max(max(ends_s, default=0) - since_s, 0)

    took_s = list(itertools.starmap(wrongly_green_s, enumerate(stored_s)))
    print(f"Green over a stored hazard: median {statistics.median(took_s):.1f} s, most {max(took_s):.1f} s")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zones", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=8)
    given, rng, landed = parser.parse_args(), np.random.default_rng(0), threading.Event()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, sync_playwright() as playwright:
        site = surveyed(server, given.zones, rng)
        time.sleep(40)  # for the readings to be sealed into rollups
        flight = threading.Thread(target=fly, args=(server, server.add_device(site), rng, landed))
        flight.start()
        try:
            with launch(playwright) as browser:
                page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en")
                watch(page, server, site, given.rounds)
        finally:
            landed.set()
            flight.join()


if __name__ == "__main__":
    main()
