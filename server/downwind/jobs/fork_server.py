"""A process that forks one child for each job, so that libraries are imported once and not for every job.

It computes nothing itself: the thread pools of Polars and torch do not survive a fork once they run. It reads
an order a line from its input, and writes lines of `pid`, `progress` and `ended`. When its input closes, the
worker is gone, and it kills the job.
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
from typing import Any, NoReturn

from downwind.jobs.work import perform

# These can be forked once imported. Polars starts threads on import, and any other code might.
_LIBRARIES = {
    *("numpy", "scipy", "sklearn", "torch", "sqlalchemy", "pydantic", "jinja2"),
    *("matplotlib", "PIL", "rasterio", "pyproj", "shapely", "chardet"),
}
NICE = 10
_PROGRESS_S = 0.25


class _ForkServer:
    def __init__(self) -> None:
        self._orders, self._reports = os.fdopen(os.dup(0), "rb"), os.dup(1)
        # What a job prints goes to the log.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def serve(self) -> None:
        wanted: list[str] = []
        while True:
            while wanted and not self._is_called(0):
                with suppress(Exception):  # a library may register modules that cannot be imported by name
                    import_module(wanted.pop())
            if not (line := self._orders.readline()):
                return
            with tempfile.TemporaryDirectory(prefix="downwind-job-", ignore_cleanup_errors=True) as scratch:
                outcome = self._run(json.loads(line), Path(scratch))
            wanted += reversed(outcome.pop("modules", []))
            self._say(ended=outcome)

    def _run(self, order: dict[str, Any], scratch: Path) -> dict[str, Any]:
        gc.freeze()  # else the child's collector would copy every page that it shares with this process
        if (pid := os.fork()) == 0:
            self._be_child(order, scratch)
        with suppress(OSError):  # both do this, since either may be first
            os.setpgid(pid, pid)
        while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
            if self._is_called(0.02):
                kill_group(pid)
                shutil.rmtree(order["folder"], ignore_errors=True)
                sys.exit()
        kill_group(pid)
        if status := os.waitstatus_to_exitcode(ended[1]):
            how = signal.strsignal(-status) if status < 0 else f"status {status}"
            return {"interrupted": f"Its process ended early ({how})"}
        with suppress(FileNotFoundError):
            return dict(json.loads((scratch / "outcome").read_text()))
        return {"interrupted": "Its process ended early"}

    def _be_child(self, order: dict[str, Any], scratch: Path) -> NoReturn:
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
            self._say(pid=os.getpid())
            os.nice(order["nice"] - NICE)
            with suppress(OSError):  # when memory runs out, Linux is to kill the job and not the server
                Path("/proc/self/oom_score_adj").write_text("1000")
            tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)
            threading.Thread(target=tell, daemon=True).start()
            outcome = perform(order, progress)
            new = [name for name in list(sys.modules) if name not in known]
            outcome["modules"] = [name for name in new if name.partition(".")[0] in _LIBRARIES]
            (scratch / "outcome").write_text(json.dumps(outcome))
            status = 0
            sys.stdout.flush()
        finally:
            os._exit(status)

    def _is_called(self, timeout_s: float) -> bool:
        return bool(select.select([self._orders], [], [], timeout_s)[0])

    def _say(self, **report: object) -> None:
        # The child's lines are short enough to be written whole, even as it is killed.
        os.write(self._reports, json.dumps(report).encode() + b"\n")


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


if __name__ == "__main__":
    os.nice(NICE)
    with suppress(BrokenPipeError):
        _ForkServer().serve()
