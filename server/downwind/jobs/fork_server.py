"""A process that forks one child for each job, so that libraries are imported once and not for every job.

It computes nothing itself: the thread pools of Polars and torch do not survive a fork once they run. What
cannot be imported before a fork, the next job's child imports while it waits for its order.

It reads an order a line from its input, and writes lines of `pid`, `progress` and `ended`. When its input
closes, the worker is gone, and it kills the job.
"""

import gc
import json
import os
import select
import shutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, NoReturn

from downwind.jobs.work import perform

# These can be forked once imported. Polars starts threads on import, and any other code might.
_LIBRARIES = {
    *("numpy", "scipy", "sklearn", "torch", "sqlalchemy", "pydantic", "jinja2"),
    *("PIL", "rasterio", "pyproj", "shapely", "chardet"),
}
_OWN = {"polars", "downwind", "downwind_models"}
NICE = 10
_PROGRESS_S = 0.25


class _Child(NamedTuple):
    """A job's process that awaits its order. It ends by itself if the pipe closes."""

    pid: int
    orders: BinaryIO

    def discard(self) -> None:
        kill_group(self.pid)
        os.waitpid(self.pid, 0)
        self.orders.close()


class _ForkServer:
    def __init__(self) -> None:
        self._orders, self._reports = os.fdopen(os.dup(0), "rb"), os.dup(1)
        # What a job prints goes to the log.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def serve(self) -> None:
        libraries: list[str] = []
        own: list[str] = []
        spare, kind = None, None
        while True:
            _import_until_called(libraries, self._orders)
            child = spare or self._fork(own)
            if not (line := self._orders.readline()):
                return child.discard()
            order = json.loads(line)
            if libraries and order["kind"] == kind:  # it needs the rest of them anyway
                child.discard()
                _import_until_called(libraries, self._orders)
                child = self._fork(own)
            kind = order["kind"]
            with tempfile.TemporaryDirectory(prefix="downwind-job-", ignore_cleanup_errors=True) as scratch:
                order["scratch"] = scratch
                with suppress(BrokenPipeError), child.orders:  # `_await` finds that it has died
                    child.orders.write(json.dumps(order).encode())
                spare = self._fork(own)  # now, as the next job may follow at once
                outcome = self._await(child.pid, order)
            loaded = outcome.pop("modules", [])[::-1]
            libraries += [name for name in loaded if name.partition(".")[0] in _LIBRARIES]
            more = [name for name in loaded if name.partition(".")[0] in _OWN and name not in own]
            if libraries or more:
                spare.discard()
                spare, own = None, more + own
            self._say(ended=outcome)

    def _fork(self, modules: list[str]) -> _Child:
        gc.freeze()  # else the child's collector would copy every page that it shares with this process
        reading, writing = os.pipe()
        if (pid := os.fork()) == 0:
            os.close(writing)
            self._be_child(os.fdopen(reading, "rb"), modules)
        os.close(reading)
        with suppress(OSError):  # both do this, since either may be first
            os.setpgid(pid, pid)
        return _Child(pid, os.fdopen(writing, "wb"))

    def _await(self, pid: int, order: dict[str, Any]) -> dict[str, Any]:
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            if _is_called(self._orders, 0.02):
                kill_group(pid)
                shutil.rmtree(order["folder"], ignore_errors=True)
                sys.exit()
        kill_group(pid)
        if status := os.waitstatus_to_exitcode(ended[1]):
            how = signal.strsignal(-status) if status < 0 else f"status {status}"
            return {"interrupted": f"Its process ended early ({how})"}
        with suppress(FileNotFoundError):
            return dict(json.loads(Path(order["scratch"], "outcome").read_text()))
        return {"interrupted": "Its process ended early"}

    def _be_child(self, orders: BinaryIO, modules: list[str]) -> NoReturn:
        status, known = 1, set(sys.modules)
        latest = 0.0, "Starting"

        def progress(share: float, message: str) -> None:
            nonlocal latest
            latest = share, message

        def tell() -> None:
            try:
                while True:
                    time.sleep(_PROGRESS_S)
                    self._say(progress=(float(latest[0]), str(latest[1])[:200]))
            except BrokenPipeError:
                kill_group(os.getpid())

        try:
            os.setpgid(0, 0)
            _import_until_called(modules, orders)
            order = json.load(orders)
            self._say(pid=os.getpid())
            # For the group, since on Linux `nice` would leave out the threads that imports have started.
            os.setpriority(os.PRIO_PGRP, 0, os.nice(0) + order["nice"] - NICE)
            with suppress(OSError):  # when memory runs out, Linux is to kill the job and not the server
                Path("/proc/self/oom_score_adj").write_text("1000")
            tempfile.tempdir = os.environ["TMPDIR"] = order["scratch"]
            threading.Thread(target=tell, daemon=True).start()
            outcome = perform(order, progress)
            outcome["modules"] = [name for name in list(sys.modules) if name not in known]
            Path(order["scratch"], "outcome").write_text(json.dumps(outcome))
            status = 0
            sys.stdout.flush()
        finally:
            os._exit(status)

    def _say(self, **report: object) -> None:
        # The child's lines are short enough to be written whole, even as it is killed.
        os.write(self._reports, json.dumps(report).encode() + b"\n")


def _import_until_called(modules: list[str], orders: BinaryIO) -> None:
    """Takes them from the end of the list."""
    while modules and not _is_called(orders, 0):
        with suppress(Exception):  # a library may register modules that cannot be imported by name
            import_module(modules.pop())


def _is_called(orders: BinaryIO, timeout_s: float) -> bool:
    return bool(select.select([orders], [], [], timeout_s)[0])


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as the commands do
    os.nice(NICE)
    with suppress(BrokenPipeError):
        _ForkServer().serve()
