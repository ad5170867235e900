"""The worker's side of its fork servers."""

import json
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from downwind.jobs.fork_server import kill_group

# After this long without a job, the libraries that a fork server holds are let go.
WARM_S = 600


def start_module(name: str, **options: Any) -> "subprocess.Popen[bytes]":
    """In a process group of its own, so that Ctrl-C reaches only its parent, which ends it in good order.

    Not in a session of its own: Linux shares the CPU evenly between sessions, however nice they are.
    """
    return subprocess.Popen(
        [sys.executable, "-P", "-m", name], stdin=subprocess.PIPE, process_group=0, **options
    )


class Fork:
    """One fork server, and the job that it is running."""

    def __init__(self) -> None:
        self._process = start_module("downwind.jobs.fork_server", stdout=subprocess.PIPE)
        assert self._process.stdin
        assert self._process.stdout
        self._orders, self._reports = self._process.stdin, self._process.stdout
        self._unread = b""
        self._pid: int | None = None
        self.progress = 0.0, "Starting"
        self.outcome: dict[str, Any] | None = {}
        self.used_s: float | None = None

    @property
    def is_ready(self) -> bool:
        return self.outcome is not None and self._process.poll() is None

    def start(self, order: dict[str, Any]) -> None:
        self.progress, self.outcome = (0.0, "Starting"), None
        with suppress(BrokenPipeError):  # `listen` finds that it has died
            self._orders.write(json.dumps(order).encode() + b"\n")
            self._orders.flush()

    def listen(self, timeout_s: float) -> None:
        if select.select([self._reports], [], [], timeout_s)[0]:
            *lines, self._unread = (self._unread + os.read(self._reports.fileno(), 1 << 16)).split(b"\n")
            for report in map(json.loads, lines):
                self._pid = report.get("pid", self._pid)
                self.progress = report.get("progress", self.progress)
                if "ended" in report:
                    self._pid, self.outcome = None, report["ended"]
        if self.outcome is None and self._process.poll() is not None:
            self.close()
            self.outcome = {"interrupted": "Its worker was killed"}

    def memory_bytes(self) -> int:
        """Resident in the job's process and its descendants."""
        total = 0
        with suppress(psutil.Error):
            if self._pid:
                child = psutil.Process(self._pid)
                for process in (child, *child.children(recursive=True)):
                    total += process.memory_info().rss
        return total

    def close(self) -> None:
        """Kills the job, if there is one."""
        if self._pid:
            with suppress(psutil.Error):
                for process in psutil.Process(self._pid).children(recursive=True):
                    with suppress(psutil.Error):
                        process.kill()  # it may have left the group
            kill_group(self._pid)
            self._pid = None
        with suppress(BrokenPipeError):
            self._orders.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._process.kill()
        self._process.wait()
        self._reports.close()


class Forks:
    """As many as jobs run at once. The one used last is taken first, as it has the most imported."""

    def __init__(self) -> None:
        self._idle = [Fork()]
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[Fork]:
        """A job that still runs at the end of the block is killed."""
        with self._lock:
            while self._idle and not self._idle[-1].is_ready:
                self._idle.pop().close()
            fork = self._idle.pop() if self._idle else Fork()
        try:
            yield fork
        finally:
            if fork.is_ready:
                fork.used_s = time.monotonic()
                with self._lock:
                    self._idle.append(fork)
            else:
                fork.close()

    def shrink(self, now_s: float) -> None:
        """Closes those that were long unused, and keeps a fresh one, which is small."""
        with self._lock:
            stale = [fork for fork in self._idle if fork.used_s is not None and now_s - fork.used_s > WARM_S]
            self._idle = [fork for fork in self._idle if fork not in stale] or [Fork()]
        for fork in stale:
            fork.close()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()
