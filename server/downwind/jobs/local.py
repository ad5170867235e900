"""The worker that `downwind serve` starts beside itself."""

import json
import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from downwind.jobs.forks import start_module
from downwind.jobs.setup import Setup
from downwind.jobs.worker import STOP_S

log = logging.getLogger(__name__)


@contextmanager
def local_worker(setup: Setup) -> Iterator[None]:
    """Keeps one running for the length of the block."""
    stop = threading.Event()
    keeper = threading.Thread(target=_keep, args=(setup, stop), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stop.set()
        keeper.join()


def _keep(setup: Setup, stop: threading.Event) -> None:
    if sys.platform == "win32":
        log.warning("Jobs do not run on Windows, which has no fork. Use WSL or Docker for them")
    while setup.at_once and sys.platform != "win32":
        try:
            status = _run(setup, stop)
        except OSError as error:
            log.warning("Cannot start the job worker: %s", error)
        else:
            if not stop.is_set():
                log.warning("The job worker ended with status %d, and is started again", status)
        if stop.wait(2):
            return


def _run(setup: Setup, stop: threading.Event) -> int:
    with start_module("downwind.jobs.worker", bufsize=0) as process:
        assert process.stdin
        # Not by the environment, where flags are missing and the demo must not look.
        process.stdin.write(json.dumps([log.getEffectiveLevel(), setup]).encode() + b"\n")
        while process.poll() is None and not stop.wait(0.5):
            pass
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_S + 2)
        process.kill()
    return process.returncode
