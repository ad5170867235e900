"""The page's memory through an hour of simulated flying over 20,000 zones.

Run: python -m benchmarks.map_memory [--speed N], to send the hour's readings and clicks N times as fast.

Chromium is driven over its bare debugging pipe. Playwright would have the tab keep every response.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time

import numpy as np
import psutil

from benchmarks.map_page import COLUMNS, DRONES, over_cell, surveyed
from tests.support.server import Server, wait_for

LIVE_DRONES = 10
FLAGS = "--headless --no-sandbox --remote-debugging-pipe --enable-unsafe-swiftshader --window-size=1440,900"
# The browser is to reach the test server and nothing else.
QUIET = "--lang=en --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
SIGN_IN = """fetch("/api/v1/session", {
    method: "POST",
    body: '{"token": "%s"}',
    headers: {"X-Requested-With": "x", "Content-Type": "application/json"},
}).then((answer) => answer.ok)"""
CLICK = "[...document.querySelectorAll('button')].find((button) => button.textContent === '%s').click()"
GAS = """((select) => { select.value = '%s'; select.dispatchEvent(new Event('change', {bubbles: true})) })
    (document.querySelector('.map select'))"""
CHANGES = [GAS % "so2", CLICK % "3D", CLICK % "2D", GAS % "", CLICK % "Show on map"]


class Tab:
    def __init__(self, folder, url):
        command = f"exec chromium {FLAGS} {QUIET} --user-data-dir={folder}/profile 3<&0 4>&1 &>{os.devnull}"
        self.process = subprocess.Popen(
            ["bash", "-c", command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._unread, self._session = b"", {}
        target = self.send("Target.createTarget", url=url)
        self._session = self.send("Target.attachToTarget", **target, flatten=True)

    def send(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        self.process.stdin.flush()
        while True:
            while b"\0" not in self._unread:
                self._unread += (more := self.process.stdout.read1())
                assert more, "Chromium has ended"
            message, _, self._unread = self._unread.partition(b"\0")
            if "id" in (answer := json.loads(message)):
                return answer["result"]

    def run(self, script):
        done = self.send("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in done, done
        return done["result"].get("value")

    def resident_mb(self, kind):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return (
            max(each.memory_info().rss for each in children if f"--type={kind}" in str(each.cmdline())) / 1e6
        )


def fly(server, tab, drones, rng, speed):
    """Ten drones fly on through a plume that comes and goes, and the user changes the view each minute."""
    print("minute  heap_mb  nodes  listeners  tab_mb  graphics_mb", flush=True)
    began_s = time.monotonic()
    for minute in range(1, 61):
        for first in range(60 * minute - 60, 60 * minute, speed):
            time.sleep(max(began_s + first / speed - time.monotonic(), 0))
            for number, drone in enumerate(drones[:LIVE_DRONES]):
                steps = (divmod(second, COLUMNS) for second in range(first, first + speed))
                sent = [
                    over_cell(rng, (10 * number + row) % DRONES, column, plume=minute % 3)
                    for row, column in steps
                ]
                server.send(drone, sent)
        tab.run(CHANGES[(minute - 1) % len(CHANGES)])
        if minute % len(CHANGES) == 0:
            tab.send("HeapProfiler.collectGarbage")
            heap_mb, dom = (
                tab.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
                tab.send("Memory.getDOMCounters"),
            )
            print(
                f"{minute:6} {heap_mb:8.1f} {dom['nodes']:6} {dom['jsEventListeners']:10} "
                f"{tab.resident_mb('renderer'):7.0f} {tab.resident_mb('gpu-process'):12.0f}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speed", type=int, default=1, choices=[1, 2, 3, 4, 5, 6, 10])
    speed, rng = parser.parse_args().speed, np.random.default_rng(0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Server(folder) as server:
        _, drones = surveyed(server, rng)
        tab = Tab(folder, server.url)
        with tab.process:  # Chromium ends when its pipe is closed
            wait_for(lambda: tab.run("location.protocol === 'http:' && document.readyState === 'complete'"))
            assert tab.run(SIGN_IN % server.token)
            tab.send("Page.reload")
            wait_for(lambda: tab.run("!!document.querySelector('.link-live .layers-button')"), 300)
            fly(server, tab, drones, rng, speed)


if __name__ == "__main__":
    main()
