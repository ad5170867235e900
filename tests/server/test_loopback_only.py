"""The tests, and what they start, reach only loopback. No test here aims at anything but its own listener."""

import os
import select
import socket
import subprocess
import sys

import pytest
from pytest_socket import SocketConnectBlockedError

from tests.support.air import ago, reading
from tests.support.server import Server, wait_for
from tests.support.startup.loopback_only import NARROWED_TO, REFUSAL


@pytest.fixture
def forbidden():
    """A listener that counts as outside once the guard is narrowed to 127.0.0.1."""
    with socket.create_server(("127.0.0.2", 0)) as listener:
        yield listener


def was_reached(listener):
    return bool(select.select([listener], [], [], 0)[0])


@pytest.mark.parametrize(
    "event",
    [
        ("socket.connect", None, ("192.0.2.1", 443)),
        ("socket.connect", None, ("2001:db8::1", 443, 0, 0)),
        ("socket.sendto", None, ("192.0.2.1", 53)),
        ("socket.sendmsg", None, ("192.0.2.1", 53)),
        ("socket.getaddrinfo", "chat.example", 443, 0, 0, 0),
        ("socket.getaddrinfo", b"localhost.example", 443, 0, 0, 0),
        ("socket.gethostbyname", "chat.example"),
        ("socket.gethostbyaddr", "192.0.2.1"),
        ("socket.getnameinfo", ("192.0.2.1", 443)),
    ],
)
def test_other_addresses_and_names_are_refused(event):
    """Only the audit event is raised, with the address as data."""
    with pytest.raises(OSError, match=REFUSAL):
        sys.audit(*event)


@pytest.mark.allow_hosts(["127.0.0.1"])
@pytest.mark.filterwarnings("ignore:A test tried")
def test_pytest_socket_guards_the_test_process(forbidden, pytestconfig):
    assert pytestconfig.getoption("--allow-hosts") == "127.0.0.0/8,::1,localhost"
    with pytest.raises(SocketConnectBlockedError):
        socket.create_connection(forbidden.getsockname())
    assert not was_reached(forbidden)


@pytest.mark.parametrize(
    "attempt",
    [
        "import socket; socket.create_connection(ADDRESS)",
        "import socket; socket.socket().connect_ex(ADDRESS)",
        "import asyncio; asyncio.run(asyncio.open_connection(*ADDRESS))",
        "import asyncio, uvloop; uvloop.run(asyncio.open_connection(*ADDRESS))",
    ],
)
def test_a_child_is_guarded_even_with_a_path_of_its_own(forbidden, attempt, tmp_path):
    def run(**environment):
        command = [sys.executable, "-c", attempt.replace("ADDRESS", repr(forbidden.getsockname()))]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)} | environment
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert REFUSAL in run(**{NARROWED_TO: "127.0.0.1"}).stderr
    assert not was_reached(forbidden)
    assert run().returncode == 0
    assert was_reached(forbidden)


def test_a_child_has_no_proxy():
    script = "import urllib.request; print(urllib.request.getproxies())"
    proxies = dict.fromkeys(("HTTPS_PROXY", "http_proxy", "ALL_PROXY"), "http://127.0.0.1:9")
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | proxies, text=True)
    assert printed.strip() == "{'no': '*'}"


def test_a_server_is_guarded_in_its_threads_and_on_its_event_loop(forbidden, tmp_path):
    address = "{}:{}".format(*forbidden.getsockname())
    server = Server(
        tmp_path, broker_url=f"mqtt://{address}", webhook_url=f"http://{address}", webhook_secret="s" * 16
    )
    server.env[NARROWED_TO] = "127.0.0.1"
    with server:
        server.send(server.add_device(server.add_site()), reading(ago(1), so2_ppm=50, landed=True))
        wait_for(lambda: "by webhook failed" in server.log and REFUSAL in server.log.partition("broker")[2])
    assert not was_reached(forbidden)
