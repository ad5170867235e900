"""Keeps a Python process, and those that it starts, from reaching anything but loopback.

The chat plugins have their services' real hosts built in, so a slip in a test would write to one.
pytest-socket guards `connect` in the test process while a test runs. It does not see name look-ups,
datagrams, uvloop or other processes, and this module does. It imports little, since every process loads it.
"""

import ipaddress
import os
import socket
import sys
from importlib.machinery import PathFinder

FOLDER = os.path.dirname(__file__)  # noqa: PTH120
# The guard's own tests narrow this, to see a listener of their own refused.
NARROWED_TO = "TEST_ONLY_ADDRESS"
REFUSAL = "the tests reach only loopback"


class Refused(socket.gaierror):
    """What libraries already expect where there is no network."""


def check_host(host):
    """Refuses to connect or send to that host."""
    host = os.fsdecode(host or "")
    address = _address("127.0.0.1" if host == "localhost" else host)
    only = os.environ.get(NARROWED_TO)
    if address is None or not address.is_loopback or (only and str(address) != only):
        raise Refused(socket.EAI_NONAME, f"{REFUSAL}, not {host}")


def check_look_up(host):
    """An address in figures asks no name server, and a listener may bind to any."""
    if host and _address(os.fsdecode(host)) is None:
        check_host(host)


def install():
    # A proxy on loopback would carry a request anywhere.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ["no_proxy"] = "*"  # nor the proxy of the system's settings
    _hand_on(os.environ)
    sys.addaudithook(_audit)
    # These look a name up before they raise their audit event.
    for method in ("connect", "connect_ex", "sendto"):
        _guard(socket.socket, method, lambda *arguments: _check_address(arguments[-1]))
    if "uvloop" in sys.modules:
        _guard_uvloop(sys.modules["uvloop"])
    else:
        sys.meta_path.insert(0, _UvloopFinder)


def _address(host):
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _check_address(address):
    if isinstance(address, tuple):  # else a Unix socket, or one that is connected already
        check_host(address[0])


def _hand_on(environment):
    paths = [path for path in environment.get("PYTHONPATH", "").split(os.pathsep) if path]
    if FOLDER not in paths:
        environment["PYTHONPATH"] = os.pathsep.join([*paths, FOLDER])


def _refuse_reverse_look_up(host):
    raise Refused(socket.EAI_NONAME, f"{REFUSAL}, and ask for no name of {host}")


_CHECKS = {
    "socket.connect": lambda _, address: _check_address(address),
    "socket.sendto": lambda _, address: _check_address(address),
    "socket.sendmsg": lambda _, address: _check_address(address),
    "socket.getaddrinfo": lambda host, *_: check_look_up(host),
    "socket.gethostbyname": check_look_up,
    "socket.gethostbyaddr": _refuse_reverse_look_up,
    "socket.getnameinfo": _refuse_reverse_look_up,
    # A child that is given a PYTHONPATH of its own keeps the guard.
    "subprocess.Popen": lambda *given: given[-1] is None or _hand_on(given[-1]),
}


def _audit(event, arguments):
    if event in _CHECKS:
        _CHECKS[event](*arguments)


def _guard(owner, name, check):
    method = getattr(owner, name)

    def guarded(self, *arguments, **options):
        check(*arguments, **options)
        return method(self, *arguments, **options)

    setattr(owner, name, guarded)


def _guard_uvloop(uvloop):
    """It connects and looks names up in C, and raises no audit event."""

    def connecting(protocol_factory, host=None, *_, **options):
        if options.get("sock") is None:
            check_host(host)

    def no_datagrams(*_, **__):
        raise Refused(socket.EAI_NONAME, f"{REFUSAL}, and uvloop's datagrams cannot be checked")

    _guard(uvloop.Loop, "create_connection", connecting)
    _guard(uvloop.Loop, "create_server", lambda protocol_factory, host=None, *_, **__: check_look_up(host))
    _guard(uvloop.Loop, "create_datagram_endpoint", no_datagrams)
    _guard(uvloop.Loop, "sock_connect", lambda sock, address: _check_address(address))
    _guard(uvloop.Loop, "getaddrinfo", lambda host, *_, **__: check_look_up(host))
    _guard(uvloop.Loop, "getnameinfo", lambda sockaddr, *_, **__: _refuse_reverse_look_up(sockaddr))


class _UvloopFinder:
    """Guards uvloop when it is imported, which most commands never do."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name == "uvloop" else None
        if spec:
            load = spec.loader.exec_module

            def load_and_guard(module):
                load(module)
                _guard_uvloop(module)

            spec.loader.exec_module = load_and_guard
        return spec
