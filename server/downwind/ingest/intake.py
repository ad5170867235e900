"""What a transport may ask of the server. Every call is made on the event loop, and none blocks."""

from collections.abc import Callable
from typing import Protocol

from downwind.devices.terminal import Terminal
from downwind.ingest.reading import Decoded, Way


class Intake(Protocol):
    def terminal(self, device_id: str) -> Terminal | None:
        """The device's present record, or None if it is unknown or revoked."""

    def terminal_by_token(self, token: str) -> Terminal | None:
        """The device that holds this token."""

    def terminal_by_hj212_password(self, device_id: str, password: str) -> Terminal | None:
        """The device, if this is its HJ 212 password."""

    def on_revoked(self, listener: Callable[[str], None]) -> None:
        """Call `listener(device_id)` whenever a device's credentials are rotated or revoked."""

    def submit(self, terminal: Terminal, way: Way, decoded: Decoded, committed: Callable[[], None]) -> None:
        """Store readings and problems, then call `committed`, on the loop and in the order of submission.

        Nothing is refused: while the database is away the call back just waits. `decoded` may be
        empty, which serves to order an answer behind earlier ones.
        """

    def note(self, device_id: str, way: Way, reason: str, message: bytes = b"") -> None:
        """Show a failed sign-in or a broken frame on that device's page. Unknown devices are only logged."""

    @property
    def full(self) -> bool:
        """Whether the queue before the writer is full, so that sockets should not be read."""

    def on_room(self, resume: Callable[[], None]) -> None:
        """Call `resume` once, when the queue has room again."""
