"""A PyMySQL connection that notices when it has gone silent, and sends no statement that is too large.

After a fail-over, or when a firewall forgets a connection, nothing answers and nothing is refused. A fixed
timeout cannot tell that from a long statement, so a connection that waits asks MySQL what its session does.
PyMySQL has no hook for this, so its buffered reader and its method for sending are replaced.
"""

import io
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pymysql
from pymysql.constants import COMMAND
from pymysql.cursors import Cursor

from downwind.base.database.sizes import STATEMENT_BYTES
from downwind_models.errors import InputError
from downwind_models.messages import tr

# MySQL ends a `Watched` session, and frees its locks, when it has heard nothing from it for this long.
DEAD_AFTER_S = 6

_HANDSHAKE_S = 4
_ASK_EVERY_S = 2
# How long a statement may go on while MySQL cannot be asked about it.
_UNCONFIRMED_S = 300
# MySQL calls a session idle until its statement has arrived whole, which on a slow link takes a while.
_SLOWEST_BYTES_A_SECOND = 100_000
_SENDING = ("Writing to net", "Sending to client")  # in MariaDB's words and MySQL's


class _Cursor(Cursor):  # type: ignore[misc]
    max_stmt_length = STATEMENT_BYTES  # the driver cuts an insert of many rows to this size


class _Reader(io.RawIOBase):
    def __init__(self, session: "Session") -> None:
        self._session = weakref.proxy(session)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._session.patiently(self._session._sock.recv_into, buffer))


class Session(pymysql.Connection):  # type: ignore[misc]
    _rfile: io.BufferedReader

    def __init__(self, **options: Any) -> None:
        self._options = options | {"read_timeout": _HANDSHAKE_S, "write_timeout": _HANDSHAKE_S}
        self._is_ready, self._sent_bytes = False, 0
        self.packet_bytes = STATEMENT_BYTES
        super().__init__(**self._options, cursorclass=_Cursor)
        self._rfile.close()
        self._rfile = io.BufferedReader(_Reader(self))
        self._read_timeout = self._write_timeout = _ASK_EVERY_S
        with self.cursor() as cursor:
            cursor.execute("SELECT @@max_allowed_packet, CONNECTION_ID()")
            self.packet_bytes, self._id = cursor.fetchone()
        self._is_ready = True

    def query(self, sql: str | bytes, unbuffered: bool = False) -> int:
        return int(super().query(self.encoded(sql), unbuffered))

    def encoded(self, sql: str | bytes) -> bytes:
        """MySQL would answer too large a statement by hanging up, which looks like an outage."""
        sql = sql.encode(self.encoding) if isinstance(sql, str) else sql
        if len(sql) + 2 > self.packet_bytes:
            raise InputError(
                tr(
                    "this is too large for the database: it takes a statement of {size:,} bytes, "
                    "and MySQL's max_allowed_packet is {limit:,}. Raise that setting",
                    size=len(sql),
                    limit=self.packet_bytes,
                )
            )
        return sql

    def patiently(self, transfer: Callable[[Any], int], data: Any) -> int:
        """Send or receive, for as long as MySQL is working for this session."""
        idle_s = unconfirmed_s = 0
        while True:
            try:
                return transfer(data)
            except TimeoutError:
                if not self._is_ready:
                    raise
            asked_s = time.monotonic()
            try:
                is_working = self._is_working()
            except pymysql.Error:
                unconfirmed_s += _ASK_EVERY_S + round(time.monotonic() - asked_s)
            else:
                # Once is not enough: the answer may have been on its way while we asked.
                idle_s, unconfirmed_s = 0 if is_working else idle_s + _ASK_EVERY_S, 0
                if is_working is None:
                    self._sent_bytes = 0
            arrived_s = self._sent_bytes // _SLOWEST_BYTES_A_SECOND
            if idle_s > _ASK_EVERY_S + arrived_s or unconfirmed_s > _UNCONFIRMED_S:
                raise TimeoutError("the connection has gone silent")

    def _is_working(self) -> bool | None:
        """Returns None if MySQL has no such session. Every user may see its own sessions."""
        options = self._options | {"database": None, "init_command": None}
        with pymysql.connect(**options) as other, other.cursor() as cursor:
            cursor.execute(
                "SELECT command, state FROM information_schema.processlist"
                " WHERE id = %s AND id <> CONNECTION_ID()",
                (self._id,),
            )
            found = cursor.fetchone()
        return found and found[0] == "Query" and found[1] not in _SENDING

    def _write_bytes(self, data: bytes) -> None:
        self._sent_bytes, left = len(data), memoryview(data)
        try:
            while left:
                left = left[self.patiently(self._sock.send, left) :]
        except OSError as error:
            self._force_close()
            raise pymysql.OperationalError(2006, f"MySQL server has gone away ({error})") from None


class Watched(Session):
    """A session that takes locks. MySQL ends it soon after its process is frozen, dead or cut off.

    A process that is only busy keeps it, since a thread pings MySQL while the session is idle.
    """

    def __init__(self, **options: Any) -> None:
        self._turn = threading.RLock()
        super().__init__(**options)
        timeouts = ("wait_timeout", "net_read_timeout", "net_write_timeout")
        self.query(f"SET SESSION {', '.join(f'{name} = {DEAD_AFTER_S}' for name in timeouts)}")
        threading.Thread(target=_keep_alive, args=(weakref.ref(self),), daemon=True).start()

    def query(self, sql: str | bytes, unbuffered: bool = False) -> int:
        with self._turn:
            return super().query(sql, unbuffered)

    def commit(self) -> None:
        with self._turn:
            super().commit()

    def rollback(self) -> None:
        with self._turn:
            super().rollback()

    def ping(self, reconnect: bool = False) -> None:
        with self._turn:
            super().ping(reconnect)

    def autocommit(self, value: bool) -> None:
        with self._turn:
            super().autocommit(value)

    def set_character_set(self, charset: str, collation: str | None = None) -> None:
        with self._turn:
            super().set_character_set(charset, collation)

    def close(self) -> None:
        with self._turn:
            super().close()

    def show_life(self) -> bool:
        """Returns whether it is open. Unlike `ping`, this leaves the last result for its cursor to take."""
        with self._turn, suppress(pymysql.Error):
            if self.open and not (self._result and self._result.unbuffered_active):
                self._next_seq_id = 0
                self.write_packet(bytes([COMMAND.COM_PING]))
                self._read_packet()
        return bool(self.open)


def _keep_alive(session: "weakref.ref[Watched]") -> None:
    while True:
        time.sleep(1)
        if not ((alive := session()) and alive.show_life()):
            return
        del alive
