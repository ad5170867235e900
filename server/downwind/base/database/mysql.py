"""Engines for MySQL and MariaDB, and what their settings must be."""

import inspect
import logging
from typing import Any

import pymysql
from pymysql.constants import ER
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event
from sqlalchemy.exc import OperationalError

from downwind.base.database.mysql_ahead import WritingSession
from downwind.base.database.mysql_session import Session, Watched
from downwind.base.database.mysql_tls import Mode, tls_of
from downwind.base.database.sizes import STATEMENT_BYTES
from downwind.base.errors import CommandError

log = logging.getLogger(__name__)

# A writer waits for the ledger's row only this long at a time. Else the row could pass from one frozen
# process to the next, and each would keep it until MySQL ended its session.
LOCK_WAIT_S = 2
_SHORT_WAITS = f"SET SESSION innodb_lock_wait_timeout = {LOCK_WAIT_S}"
_THIS_MACHINE = (None, "localhost", "127.0.0.1", "::1")


class Engines:
    def __init__(self, url: URL) -> None:
        self._tls = tls_of(url)
        known = inspect.signature(pymysql.Connection).parameters
        if unknown := [name for name in self._tls.url.query if name not in known]:
            raise CommandError(
                f"the database URL has the unknown option {unknown[0]}. TLS is set by ssl-mode and ssl_ca"
            )

    def for_reading(self) -> Engine:
        # An old view makes MySQL keep old rows, and by default a dead client's lasts eight hours.
        timeout = "SET SESSION wait_timeout = 120"
        return self._pooled(Session, timeout, pool_size=8, max_overflow=40)

    def for_writing(self) -> Engine:
        return self._pooled(WritingSession, _SHORT_WAITS, pool_size=1)

    def for_lease(self) -> Engine:
        """Each statement commits by itself, so a process that freezes between two holds no row."""
        return self._engine(Watched, _SHORT_WAITS, poolclass=NullPool, isolation_level="AUTOCOMMIT")

    def for_migration(self) -> Engine:
        return self._engine(Session, None, poolclass=NullPool)

    def check_settings(self, connection: Connection) -> None:
        flushes, packet_bytes = connection.exec_driver_sql(
            "SELECT @@innodb_flush_log_at_trx_commit, @@max_allowed_packet"
        ).one()
        if packet_bytes <= STATEMENT_BYTES:
            raise CommandError(f"MySQL's max_allowed_packet is {packet_bytes:,} bytes; set it to 1M or more")
        if flushes != 1:
            log.warning("innodb_flush_log_at_trx_commit is not 1: a power cut can lose acknowledged readings")
        mode = self._tls.mode
        if mode == Mode.REQUIRED or (mode == Mode.PREFERRED and self._tls.url.host not in _THIS_MACHINE):
            _, cipher = connection.exec_driver_sql("SHOW SESSION STATUS LIKE 'Ssl_cipher'").one()
            log.warning(
                "The connection to MySQL %s. To verify it, add ssl_ca=FILE to the database URL",
                "is encrypted, but its certificate is not checked" if cipher else "is not encrypted",
            )

    def _pooled(self, kind: type[Session], first: str, **options: Any) -> Engine:
        return self._engine(kind, first, isolation_level="REPEATABLE READ", pool_pre_ping=True, **options)

    def _engine(self, kind: type[Session], first: str | None, **options: Any) -> Engine:
        arguments = {"connect_timeout": 3, "init_command": first, **self._tls.arguments}
        # A statement's parameters may hold a secret, which must not reach the log with its error.
        engine = create_engine(self._tls.url, connect_args=arguments, hide_parameters=True, **options)
        event.listen(engine, "do_connect", lambda _dialect, _record, _, named: kind(**named))
        return engine


def is_lock_wait(error: OperationalError) -> bool:
    return isinstance(error.orig, pymysql.Error) and error.orig.args[0] == ER.LOCK_WAIT_TIMEOUT
