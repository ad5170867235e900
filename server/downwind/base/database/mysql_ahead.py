"""Lets the writer go on working while MySQL carries out statements whose results it does not need.

Such statements are held, and sent as one command when something needs them done, at the latest with the
commit. Only one command is ever unanswered, so proxies see the usual turns of the protocol. MySQL stops a
command at its first error. After that, every statement and the commit fail too, until a rollback.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf
from typing import Any

import pymysql
from pymysql.connections import MySQLResult
from pymysql.constants import CLIENT, COMMAND
from sqlalchemy import Connection

from downwind.base.database.mysql_session import Watched
from downwind.base.database.sizes import STATEMENT_BYTES

_FRESH_S = 0.01
# What MariaDB, MySQL and ProxySQL answer when LOAD DATA LOCAL is switched off. The transaction goes on.
_LOADING_REFUSED = (1047, 1148, 3948, 4166)


class WritingSession(Watched):
    _result: MySQLResult | None

    def __init__(self, **options: Any) -> None:
        self.waits, self.sends_at_once, self.may_load, self._committed_s = True, False, True, -inf
        self.to_load: tuple[Iterable[bytes], int] | None = None
        self._held: list[bytes] = []
        self._held_bytes, self._answers_due, self._has_just_committed = 0, 0, False
        self._rows_loading: int | None = None
        self._failure: pymysql.Error | None = None
        # The driver's own `local_infile` stays off, so no server can make it send a file.
        flags = options.pop("client_flag", 0) | CLIENT.MULTI_STATEMENTS | CLIENT.LOCAL_FILES
        super().__init__(**options, client_flag=flags)

    def query(self, sql: str | bytes, unbuffered: bool = False) -> int:
        with self._turn:
            if self.to_load:
                self._load(sql, *self.to_load)
            elif self.waits:
                return super().query(sql, unbuffered)
            else:
                self._hold(self.encoded(sql))
                if self.sends_at_once:
                    self._send_held()
            self._result = MySQLResult(self)
            self._result.affected_rows = 0
            return 0

    def ping(self, reconnect: bool = False) -> None:
        """The pool asks before each transaction, but a commit just now is answer enough."""
        if not self.open or time.monotonic() - self._committed_s > _FRESH_S:
            super().ping(reconnect)

    def commit(self) -> None:
        with self._turn:
            self._hold(b"COMMIT")
            self._catch_up()
            self._has_just_committed, self._committed_s = True, time.monotonic()

    def rollback(self) -> None:
        with self._turn:
            if self._has_just_committed and not self._held:
                return  # The pool asks after each transaction.
            self._read_answers()
            self._held, self._held_bytes, self._failure = [], 0, None
            super().rollback()

    def show_life(self) -> bool:
        with self._turn:
            self._read_answers()
            return super().show_life()

    def _send_held(self) -> None:
        """It first waits for the answers to the command before."""
        self._has_just_committed = False
        self._read_answers()
        if self._failure:
            raise self._failure
        if held := self._held:
            self._held, self._held_bytes = [], 0
            super()._execute_command(COMMAND.COM_QUERY, b";".join(held))
            self._answers_due = len(held)

    def _hold(self, statement: bytes) -> None:
        if self._held_bytes + len(statement) > STATEMENT_BYTES:
            self._send_held()
        self._held.append(statement)
        self._held_bytes += len(statement) + 1

    def _catch_up(self) -> None:
        self._send_held()
        self._read_answers()
        if self._failure:
            raise self._failure

    def _execute_command(self, command: int, sql: str | bytes) -> None:
        self._catch_up()
        super()._execute_command(command, sql)

    def _load(self, statement: str | bytes, texts: Iterable[bytes], rows: int) -> None:
        self._execute_command(COMMAND.COM_QUERY, statement)
        try:
            self._read_packet()  # It asks for the file.
        except pymysql.Error as error:
            if error.args[0] not in _LOADING_REFUSED:
                self._failure = error
                raise
            self.may_load = False
        else:
            for text in texts:
                for start in range(0, len(text), STATEMENT_BYTES):
                    self.write_packet(text[start : start + STATEMENT_BYTES])
            self.write_packet(b"")
            self._answers_due, self._rows_loading = 1, rows

    def _read_answers(self) -> None:
        due, rows_loading = self._answers_due, self._rows_loading
        self._answers_due, self._rows_loading = 0, None
        try:
            for left in reversed(range(due)):
                answer = self._read_ok_packet()
                if bool(answer.has_next) != bool(left):  # The commit may be among those that were left out.
                    self._force_close()
                    raise pymysql.OperationalError(
                        0, "the database, or its proxy, takes one statement at a time"
                    )
                # LOAD DATA LOCAL only warns of a row that it skips or alters, where INSERT fails.
                if rows_loading and (answer.affected_rows != rows_loading or answer.warning_count):
                    self.may_load = False  # A second try then gets INSERT's own verdict.
                    raise pymysql.IntegrityError(0, f"rows were skipped or altered: {answer.message!r}")
        except pymysql.Error as error:
            self._failure = error


def _session_of(connection: Connection) -> WritingSession | None:
    session = connection.connection.dbapi_connection
    return session if isinstance(session, WritingSession) else None


@contextmanager
def without_waiting(connection: Connection, *, at_once: bool = False) -> Iterator[None]:
    """Statements in this block give no result, and their errors may be raised by a later one.

    They are held, unless they are so long that MySQL should begin them `at_once`.
    """
    if not (session := _session_of(connection)):
        yield
        return
    session.waits, session.sends_at_once = False, at_once
    try:
        yield
    finally:
        session.waits = True


def load(connection: Connection, statement: str, texts: Iterable[bytes], rows: int) -> bool:
    """Sends the `texts` to a LOAD DATA LOCAL, and does not wait. Returns False if MySQL allows none."""
    if not (session := _session_of(connection)) or not session.may_load:
        return False
    session.to_load = texts, rows
    try:
        connection.exec_driver_sql(statement)
    finally:
        session.to_load = None
    return session.may_load
