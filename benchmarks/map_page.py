"""The map in Chromium with 100,000 simulated readings in 20,000 zones: its time to be ready, and its memory.

Run: python -m benchmarks.map_page ready [--rounds N] [--times N], or: ... memory [--minutes N]

Ready is from the start of navigation, with an empty cache, until a frame with every zone has been painted.
WebGL runs in software, on the cores that the server uses too.
"""

import argparse
import shutil
import statistics
import tempfile
import time

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from tests.support.browser import button, sign_in
from tests.support.server import Server, wait_for
from tests.system.maps import painted, reading

ZONES, READINGS_A_ZONE, DRONES, COLUMNS = 20_000, 5, 100, 200
LIVE_DRONES = 10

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


def surveyed(server, rng, times):
    """A site whose zones were flown in the last five minutes, a row a drone."""
    site = server.add_site(gases=["so2"])
    drones = [server.add_device(site) for _ in range(DRONES)]
    steps = COLUMNS * READINGS_A_ZONE
    for row in range(DRONES * times):
        ago_s = [300 * (1 - step / steps) + row // DRONES / 100 for step in range(steps)]
        line = [over_cell(rng, row, step // READINGS_A_ZONE, ago_s[step]) for step in range(steps)]
        assert server.send(drones[row % DRONES], line)["stored"] == steps
    zones = sum(id % 16 == 0 for id in server.get(f"sites/{site}/zones/looks")["id"])
    assert zones == ZONES * times, zones
    return site, drones


def opened(browser, server, site, zones):
    page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en")
    page.set_default_timeout(300_000)
    page.add_init_script(WHEN_PAINTED % (6 * zones))
    sign_in(page, server)
    page.goto(f"{server.url}/#/sites/{site}")
    return page, wait_for(lambda: page.evaluate("window.readyMs"), 300) / 1000


def ready(browser, server, site, rounds, zones):
    seconds = []
    for _ in range(rounds):
        time.sleep(3)  # for the browser to finish starting, or closing the last tab
        page, ready_s = opened(browser, server, site, zones)
        assert all(painted(page, "safe", "severe"))
        page.close()
        seconds.append(ready_s)
    each = ", ".join(f"{ready_s:.2f}" for ready_s in seconds)
    print(f"{zones:,} zones are ready in a median of {statistics.median(seconds):.2f} s ({each})")


def memory(browser, server, site, drones, rng, minutes):
    """Ten drones fly on through a plume that comes and goes, and the user changes the view each minute."""
    page, _ = opened(browser, server, site, ZONES)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    processes = browser.new_browser_cdp_session()
    changes = [
        lambda: page.get_by_label("Gas", exact=True).select_option("so2"),
        lambda: button(page, "3D").click(),
        lambda: button(page, "2D").click(),
        lambda: page.get_by_label("Gas", exact=True).select_option(""),
        lambda: button(page, "Show on map").click(),
    ]
    print("minute  heap_mb  nodes  listeners  tab_mb  graphics_mb", flush=True)
    began_s = time.monotonic()
    for minute in range(1, minutes + 1):
        while (flown_s := time.monotonic() - began_s) < 60 * minute:
            for number, drone in enumerate(drones[:LIVE_DRONES]):
                row = (10 * number + int(flown_s) // COLUMNS) % DRONES
                server.send(drone, over_cell(rng, row, int(flown_s) % COLUMNS, plume=minute % 3))
            page.wait_for_timeout(1000 * (1 - (time.monotonic() - began_s) % 1))
        changes[(minute - 1) % len(changes)]()
        if minute % len(changes) == 0:
            tools.send("HeapProfiler.collectGarbage")
            of = {each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]}
            running = processes.send("SystemInfo.getProcessInfo")["processInfo"]
            tab, graphics = (
                max(psutil.Process(each["id"]).memory_info().rss for each in running if each["type"] == kind)
                for kind in ("renderer", "GPU")
            )
            print(
                f"{minute:6} {of['JSHeapUsedSize'] / 1e6:8.1f} {of['Nodes']:6.0f} "
                f"{of['JSEventListeners']:10.0f} {tab / 1e6:7.0f} {graphics / 1e6:12.0f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["ready", "memory"])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--times", type=int, default=1, help="ready: this many times the readings and zones")
    parser.add_argument("--minutes", type=int, default=60)
    given, rng = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, sync_playwright() as playwright:
        site, drones = surveyed(server, rng, given.times)
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"])
        if given.measure == "ready":
            ready(browser, server, site, given.rounds, ZONES * given.times)
        else:
            memory(browser, server, site, drones, rng, given.minutes)


if __name__ == "__main__":
    main()
