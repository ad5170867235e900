"""Where a terminal sends, and what it needs of a connection whatever the protocol."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from downwind_sim.errors import SimulatorError
from downwind_sim.sampler import Reading

CONNECT_TIMEOUT_S = 5.0


@dataclass(frozen=True)
class Credentials:
    device: str
    token: str = field(repr=False)
    hj212_password: str = field(repr=False)


@dataclass(frozen=True)
class Broker:
    """An MQTT broker between the terminals and the server."""

    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = False


@dataclass(frozen=True)
class Endpoint:
    """The server. With a `broker`, MQTT goes there instead; `ca_file` vouches for either."""

    host: str
    mqtt_port: int
    hj212_port: int
    tls: bool = False
    ca_file: str | Path | None = None
    broker: Broker | None = None


class Message(NamedTuple):
    """A reading as it lies in flash, the same bytes at every resend. Its acknowledgement names `key`."""

    key: int
    payload: bytes


class Link(Protocol):
    """Raises OSError for what a new connection may mend, and SimulatorError for what it will not."""

    address: str
    refuses_silently: bool  # whether a server may meet wrong credentials with no answer at all

    def encode(self, reading: Reading) -> Message: ...

    def open(self) -> None: ...

    def send(self, message: Message) -> None: ...

    def acknowledged(self, wait_s: float) -> list[int]:
        """The keys that the server has confirmed since the last call, waiting up to `wait_s` for news."""

    def close(self, *, politely: bool) -> None: ...


def tls_context(ca_file: str | Path | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise SimulatorError(f"Cannot use {ca_file} as a CA certificate: {error.strerror}") from error
