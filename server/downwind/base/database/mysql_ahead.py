"""Lets the writer go on working while MySQL carries out a statement whose result it does not need.

Only one statement is ever unanswered, so proxies see the usual turns of the protocol. Its answer is read
before the next one is sent. If it failed, so does every later statement, and the commit, until a rollback.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Any

import pymysql
from pymysql.connections import MySQLResult
from sqlalchemy import Connection

from downwind.base.database.mysql_session import Watched

_FRESH_S = 0.01


@contextmanager
def without_waiting(connection: Connection) -> Iterator[None]:
    """Statements in this block give no result, and their errors may be raised by a later one."""
    session = connection.connection.dbapi_connection
    if not isinstance(session, WritingSession):
        yield
        return
    session.waits = False
    try:
        yield
    finally:
        session.waits = True


class WritingSession(Watched):
    _result: MySQLResult | None

    def __init__(self, **options: Any) -> None:
        self.waits, self._is_unanswered, self._committed_s = True, False, -inf
        self._failure: pymysql.Error | None = None
        super().__init__(**options)

    def ping(self, reconnect: bool = False) -> None:
        """The pool asks before each transaction, but a commit just now is answer enough."""
        if not self.open or time.monotonic() - self._committed_s > _FRESH_S:
            super().ping(reconnect)

    def commit(self) -> None:
        super().commit()
        self._committed_s = time.monotonic()

    def rollback(self) -> None:
        with self._turn:
            self._read_answer()
            self._failure = None
            super().rollback()

    def show_life(self) -> bool:
        with self._turn:
            self._read_answer()
            return super().show_life()

    def _execute_command(self, command: int, sql: str | bytes) -> None:
        self._read_answer()
        if self._failure:
            raise self._failure
        super()._execute_command(command, sql)

    def _read_query_result(self, unbuffered: bool = False) -> int:
        if self.waits:
            return int(super()._read_query_result(unbuffered))
        self._is_unanswered, self._result = True, MySQLResult(self)
        self._result.affected_rows = 0
        return 0

    def _read_answer(self) -> None:
        if self._is_unanswered:
            self._is_unanswered = False
            try:
                self._read_ok_packet()
            except pymysql.Error as error:
                self._failure = error
