"""The write lock, and the table of changes that tells browsers and other processes what was written.

Writers take turns on one row, so change ids are committed in order and a reader that tails them misses none.
"""

from enum import IntEnum
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from downwind.base.database.mysql_ahead import without_waiting
from downwind.base.database.schema import changes, ledger

# Changes are kept long enough for the server and its browsers to have read them.
KEPT_MS = 10 * 60_000


class Kind(IntEnum):
    READINGS = 0
    ALARMS = 1
    DEVICES = 2
    SITE = 3
    ZONES = 4
    ESTIMATE = 5
    WIND = 6
    SOURCES = 7
    PLACES = 10
    INCIDENTS = 12
    IMPORTS = 20
    REMOVED = 21


class Change(NamedTuple):
    id: int
    site: int
    kind: int
    time_ms: int
    first_minute: int | None = None
    last_minute: int | None = None
    readings: int = 0


class LeaseLostError(Exception):
    def __init__(self) -> None:
        super().__init__("this server no longer holds the lease")


_LOCK = select(ledger.c.head, ledger.c.setup).with_for_update()
_ANNOUNCE = insert(changes)
_HELD = ledger.c.server == bindparam("lease")
_LOCK_IF_HELD, _IS_HELD = _LOCK.where(_HELD), select(ledger.c.id).where(_HELD)


class Transaction:
    def __init__(self, connection: Connection, lease: str | None = None) -> None:
        """A server gives its `lease`. Commands and workers have none, and write beside any server."""
        self.connection = connection
        locked = connection.execute(_LOCK_IF_HELD, {"lease": lease}) if lease else connection.execute(_LOCK)
        if (row := locked.first()) is None:
            raise LeaseLostError
        head, setup = row
        self.head: int = head
        self.setup: int = setup
        self.change_id = self.head + 1
        self._changes: dict[tuple[int, int], Change] = {}

    @property
    def final_head(self) -> int:
        """What the next transaction will see as `head`."""
        return self.change_id if self._changes else self.head

    def next_change(self) -> None:
        """Go on under a new id, for rows that have it in their key. Announce something afterwards."""
        self.change_id += 1

    def announce(self, site: int, kind: Kind, now_ms: int, *span: int) -> None:
        """`span` is for readings: their first minute, last minute and count."""
        self._changes[site, kind] = Change(self.change_id, site, int(kind), now_ms, *span)

    def announce_setup(self, site: int, kind: Kind, now_ms: int) -> None:
        """A site's or a device's record has changed, so every `Directory` is out of date."""
        self.setup = self.change_id
        self.announce(site, kind, now_ms)

    def finish(self) -> None:
        if self._changes:
            with without_waiting(self.connection):
                self.connection.execute(_ANNOUNCE, [change._asdict() for change in self._changes.values()])
                self.connection.exec_driver_sql(
                    f"UPDATE ledger SET head = {self.change_id:d}, setup = {self.setup:d}"
                )


def check_lease(connection: Connection, lease: str) -> None:
    if connection.execute(_IS_HELD, {"lease": lease}).first() is None:
        raise LeaseLostError


def read_ledger(connection: Connection) -> tuple[int, int]:
    """The latest change, and the latest to a site or device."""
    head, setup = connection.execute(select(ledger.c.head, ledger.c.setup)).one()
    return head, setup


def installation(connection: Connection) -> str:
    return str(connection.execute(select(ledger.c.installation)).scalar_one())


def changes_after(connection: Connection, change_id: int) -> list[Change]:
    return [Change(*row) for row in connection.execute(select(changes).where(changes.c.id > change_id))]


def forget_changes(transaction: Transaction, last_id: int) -> None:
    transaction.connection.execute(delete(changes).where(changes.c.id <= last_id))
