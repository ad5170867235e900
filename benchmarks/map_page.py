"""How soon the map is ready in Chromium, with 100,000 simulated readings in 20,000 zones.

Run: python -m benchmarks.map_page [--rounds N]

Ready is from the start of navigation, with an empty cache, until a frame with every zone has been painted.
WebGL runs in software, on the cores that the server uses too.
"""

import argparse
import shutil
import statistics
import tempfile
import time

import numpy as np
from playwright.sync_api import sync_playwright

from tests.support.browser import sign_in
from tests.support.server import Server, wait_for
from tests.system.maps import painted, reading

ZONES, READINGS_A_ZONE, DRONES, COLUMNS = 20_000, 5, 100, 200

# The zones are one call of six vertices each. Reading a pixel back waits until they are painted.
WHEN_PAINTED = """
    const draw = WebGL2RenderingContext.prototype.drawArrays;
    WebGL2RenderingContext.prototype.drawArrays = function (mode, first, count) {
        draw.call(this, mode, first, count);
        if (count !== %d || window.readyMs) return;
        this.readPixels(0, 0, 1, 1, this.RGBA, this.UNSIGNED_BYTE, new Uint8Array(4));
        window.readyMs = performance.now();
    };
"""


def over_cell(rng, row, column, ago_s=0, plume=1.0):
    """A reading in a plume that widens eastwards along the site's middle."""
    so2 = plume * 60 * np.exp(-column / 40 - ((row - 50) / (2 + column / 10)) ** 2) + 0.02 * rng.random()
    position = {"lat": (434_000.5 + row) * 10 / 111_132, "lon": 117.140604 + column * 1.157e-4}
    return reading(ago_s=ago_s, so2_ppm=so2, wind_speed_ms=3, wind_from_deg=270, **position)


def surveyed(server, rng):
    """A site whose zones were flown in the last five minutes, a row a drone."""
    site = server.add_site(gases=["so2"])
    drones = [server.add_device(site) for _ in range(DRONES)]
    steps = COLUMNS * READINGS_A_ZONE
    for row, drone in enumerate(drones):
        line = [
            over_cell(rng, row, step // READINGS_A_ZONE, 300 * (1 - step / steps)) for step in range(steps)
        ]
        assert server.send(drone, line)["stored"] == steps
    zones = sum(id % 16 == 0 for id in server.get(f"sites/{site}/zones/looks")["id"])
    assert zones == ZONES, zones
    return site, drones


def opened(browser, server, site):
    page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en")
    page.set_default_timeout(300_000)
    page.add_init_script(WHEN_PAINTED % (6 * ZONES))
    sign_in(page, server)
    page.goto(f"{server.url}/#/sites/{site}")
    return page, wait_for(lambda: page.evaluate("window.readyMs"), 300) / 1000


def ready(browser, server, site, rounds):
    seconds = []
    for _ in range(rounds):
        time.sleep(3)  # for the browser to finish starting, or closing the last tab
        page, ready_s = opened(browser, server, site)
        assert all(painted(page, "safe", "severe"))
        page.close()
        seconds.append(ready_s)
    each = ", ".join(f"{ready_s:.2f}" for ready_s in seconds)
    print(f"{ZONES:,} zones are ready in a median of {statistics.median(seconds):.2f} s ({each})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, sync_playwright() as playwright:
        site, _ = surveyed(server, np.random.default_rng(0))
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        ready(browser, server, site, given.rounds)


if __name__ == "__main__":
    main()
