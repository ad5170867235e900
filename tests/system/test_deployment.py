"""docker-compose.yml without Docker: its commands, settings and health checks run as local processes."""

import getpass
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.mariadb import MariaDb
from tests.support.ports import free_port
from tests.support.server import clean_environment, wait_for

ROOT = Path(__file__).parents[2]
COMPOSE = (ROOT / "docker-compose.yml").read_text()


def make_env(folder):
    shutil.copytree(ROOT / "deploy", folder / "deploy", dirs_exist_ok=True)
    subprocess.run([folder / "deploy" / "make-env"], check=True, capture_output=True)
    return dict(line.split("=") for line in (folder / ".env").read_text().split())


def services(variables):
    """With variables filled in as Compose does it."""

    def fill(found):
        return "$" if found[0] == "$$" else variables[found[1]] if found[2] == "?" else found[3]

    return yaml.safe_load(re.sub(r"\$\$|\$\{(\w+):([?-])([^}]*)\}", fill, COMPOSE))["services"]


def test_passwords_are_made_once_kept_private_and_nowhere_else(tmp_path):
    (tmp_path / ".env").write_text("DOWNWIND_PUBLIC_HOST=example.org")
    made = make_env(tmp_path)
    assert (made["DOWNWIND_PUBLIC_HOST"], len(set(made.values()))) == ("example.org", 4)
    assert (make_env(tmp_path), (tmp_path / ".env").stat().st_mode & 0o777) == (made, 0o600)
    assert set(re.findall(r"\$\{\w+PASSWORD(..)", COMPOSE)) == {":?"}
    for name, service in services(made).items():
        assert ("ports" in service) == (name in ("server", "mosquitto"))
        assert "healthcheck" in service or "profiles" in service


@pytest.fixture
def compose():
    for command in (["docker-compose"], ["docker", "compose"]):
        if (
            shutil.which(command[0])
            and subprocess.run([*command, "version"], capture_output=True).returncode == 0
        ):
            return command
    return pytest.skip("Docker Compose is not installed")


def test_compose_needs_the_passwords_and_reads_the_file_as_these_tests_do(compose, tmp_path):
    def config():
        command = [*compose, "--profile", "simulator", "config", "--format", "json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "docker-compose.yml").write_text(COMPOSE)
    assert "run deploy/make-env first" in config().stderr
    ours, done = services(make_env(tmp_path)), config()
    assert (done.returncode, done.stderr) == (0, "")
    theirs = json.loads(done.stdout)["services"]
    assert theirs.keys() == ours.keys()
    for name, service in ours.items():
        assert theirs[name]["command"] == service["command"]
        assert theirs[name]["environment"].items() >= service["environment"].items()


def test_the_image_gets_all_that_the_wheel_is_built_from():
    allowed = set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = {package.partition("/")[0] for package in wheel["packages"]}
    assert needed | {project["project"]["readme"], wheel["hooks"]["custom"]["path"], "web"} <= allowed


class Stack(ExitStack):
    """Loopback ports stand in for the containers' addresses, and folders for their volumes."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.passwords = folder, make_env(folder)
        self.services, self.pids = services(self.passwords), {}
        self.ports = {"1883": free_port(), "6379": free_port(), "8000": free_port()}
        own = {"HTTP_PORT": self.ports["8000"], "MQTT_PORT": 0, "HJ212_PORT": 0, "DATA_DIR": folder / "files"}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
        self.env = clean_environment() | {"PATH": path} | {f"DOWNWIND_{k}": str(v) for k, v in own.items()}

    def local(self, text):
        text = re.sub(r"(?<=[@/])(mysql|redis|mosquitto|server)(?=:\d)", "127.0.0.1", text)
        text = re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: str(self.ports[port[0]]), text)
        return text.replace("/mosquitto/", f"{self.folder}/mosquitto/")

    def launch(self, name, command, **options):
        given = {key: self.local(value) for key, value in self.services[name]["environment"].items()}
        return subprocess.Popen(
            list(map(self.local, command)), env=self.env | given, cwd=self.folder, **options
        )

    def up(self, name, *more):
        service, log = self.services[name], self.folder / f"{name}.log"
        for _ in range(service.get("deploy", {}).get("replicas", 1)):
            with log.open("a") as file:
                process = self.launch(name, [*service["command"], *more], stdout=file, stderr=file)
            self.pids[name] = process.pid
            self.callback(process.wait)
            self.callback(process.kill)

        def healthy():
            assert process.poll() is None, log.read_text()
            return "healthcheck" not in service or self.is_healthy(name)

        wait_for(healthy, 120)

    def is_healthy(self, name):
        form, *test = self.services[name]["healthcheck"]["test"]
        command = ["sh", "-c", *test] if form == "CMD-SHELL" else test
        return self.launch(name, command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).wait() == 0

    def up_mysql(self):
        """Sets the database up as the image's entry point does."""
        service = self.services["mysql"]
        name, user, password = (
            service["environment"][f"MYSQL_{key}"] for key in ("DATABASE", "USER", "PASSWORD")
        )
        database = self.enter_context(MariaDb(*service["command"][1:]))
        self.ports["3306"] = database.port
        database.query("DROP USER IF EXISTS ''@'localhost'")  # MariaDB's anonymous user would hide ours
        database.query(f"CREATE DATABASE {name}")
        database.query(f"CREATE USER '{user}'@'%' IDENTIFIED BY '{password}'")
        database.query(f"GRANT ALL ON {name}.* TO '{user}'@'%'")
        assert self.is_healthy("mysql")

    def up_mosquitto(self):
        for part in ("config", "data"):
            (self.folder / "mosquitto" / part).mkdir(parents=True)
        for source, target, *_ in (volume.split(":") for volume in self.services["mosquitto"]["volumes"]):
            if source.startswith("./"):
                text = self.local((ROOT / source).read_text())
                listener = rf"user {getpass.getuser()}\n\1 127.0.0.1"
                Path(self.local(target)).write_text(re.sub(r"^(listener \d+)", listener, text, flags=re.M))
        self.up("mosquitto")


def test_the_services_work_together(tmp_path):
    with Stack(tmp_path) as stack:
        assert not any(map(stack.is_healthy, ("redis", "mosquitto", "server")))
        stack.up_mysql()
        stack.up_mosquitto()
        stack.up("redis", "--bind", "127.0.0.1")
        for name in ("server", "worker", "simulator"):
            stack.up(name)

        command = ["downwind", "token", "create", "--role", "admin"]
        token = stack.launch("server", command, stdout=subprocess.PIPE, text=True).communicate()[0].strip()
        headers = {"Authorization": f"Bearer {token}"}
        api = httpx.Client(
            base_url=stack.local("http://server:8000"), headers=headers, timeout=60, trust_env=False
        )
        stack.callback(api.close)
        wait_for(lambda: api.get("/healthz").json()["bridge"] == "up")
        [site] = wait_for(lambda: api.get("/api/v1/sites").json()["items"])
        site = f"/api/v1/sites/{site['id']}"
        wait_for(lambda: api.get(f"{site}/zones").json()["features"])

        # A terminal at the broker, added as the docs say.
        api.post(
            "/api/v1/devices", json={"id": "drone-9", "site": site.rpartition("/")[2]}
        ).raise_for_status()
        add = "mosquitto_passwd -b /mosquitto/data/passwords drone-9 pass && kill -HUP $0"
        assert stack.launch("mosquitto", ["sh", "-c", add, str(stack.pids["mosquitto"])]).wait() == 0
        send = ["mosquitto_pub", "-h", "127.0.0.1", "-p", "1883", "-u", "drone-9", "-P", "pass", "-q", "1"]
        send += ["-t", "downwind/drone-9/readings", "-m", '{"so2_ppm": 1}']
        wait_for(lambda: stack.launch("mosquitto", send).wait() == 0)
        wait_for(lambda: "drone-9" in api.get(f"{site}/readings.csv").text)

        href = api.post("/api/v1/files", files={"file": b"time,so2_ppm\n2026-01-01T00:00:00Z,1\n"}).json()[
            "href"
        ]
        job = api.post(f"{site}/imports", json={"href": href}).headers["location"]
        wait_for(lambda: api.get(job).json()["status"] not in ("accepted", "running"), 120)
        assert api.get(f"{job}/results").json()["stored"] == 1
    logs = "".join(log.read_text() for log in tmp_path.glob("*.log"))
    assert not any(text in logs for text in ("Traceback", *stack.passwords.values()))
