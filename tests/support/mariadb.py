"""A real MariaDB on a free loopback port. With TEST_MYSQLD set to MySQL's `mysqld`, that instead."""

import getpass
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pymysql
from pymysql.constants import CLIENT

from tests.support.ports import free_port
from tests.support.server import wait_for


def _program(name):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    assert found, f"{name} is not installed; `make test` installs it"
    return found


class MariaDb:
    def __init__(self, *options):
        # Not under pytest's folder, whose path is too long for a socket.
        self._folder = tempfile.TemporaryDirectory(prefix="mariadb-")
        self.folder = Path(self._folder.name)
        self.port = free_port()
        self.process = None
        common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={self.folder / 'data'}"]
        if mysqld := os.environ.get("TEST_MYSQLD"):
            install = [mysqld, *common, "--initialize-insecure"]
            self._command = [mysqld, *common, "--mysqlx=OFF"]
        else:
            install = [_program("mariadb-install-db"), *common, "--auth-root-authentication-method=normal"]
            self._command = [_program("mariadbd"), *common]
        self._command += [f"--port={self.port}", "--bind-address=127.0.0.1", f"--socket={self.folder / 's'}"]
        self._command += [f"--tmpdir={self.folder}", *options]
        subprocess.run([*install, f"--tmpdir={self.folder}"], check=True, capture_output=True)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log)

        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            try:
                return self.query("SELECT 1")
            except pymysql.OperationalError:
                return False

        wait_for(answers, 120)
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def query(self, statement):
        with pymysql.connect(host="127.0.0.1", port=self.port, user="root", autocommit=True) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall()

    def load(self, url, dump):
        """Runs the statements of a dump in that database."""
        options = {"database": url.rpartition("/")[2], "client_flag": CLIENT.MULTI_STATEMENTS}
        with pymysql.connect(host="127.0.0.1", port=self.port, user="root", **options) as connection:
            cursor = connection.cursor()
            cursor.execute(dump)
            while cursor.nextset():
                pass
            connection.commit()

    def new_database(self):
        """Answers its URL."""
        name = f"d{uuid.uuid4().hex[:12]}"
        self.query(f"CREATE DATABASE {name}")
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/{name}"
