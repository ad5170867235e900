"""A real Redis on a free loopback port. It saves nothing, so a restart empties it."""

import shutil
import socket
import subprocess

from tests.support.ports import free_port
from tests.support.server import wait_for


class Redis:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url = f"redis://:secret@127.0.0.1:{self.port}/0"

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        assert shutil.which("redis-server"), "redis-server is not installed; `make test` installs it"
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--requirepass", "secret"]
        self.process = subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        wait_for(self._listens)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listens(self):
        assert self.process.poll() is None, "Redis did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
