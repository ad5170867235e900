"""Connections and transactions, alike on SQLite and MySQL."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from downwind.storage.ledger import Transaction
from downwind.storage.upgrading import BackUp, Outcome, bring_up_to_date
from downwind_models.errors import InputError

log = logging.getLogger(__name__)

# What a database that is stopped, locked, full or out of reach raises. Worth trying again.
OUTAGES = (OperationalError, InterfaceError, PoolTimeoutError)


class Database:
    def __init__(self, url: str) -> None:
        try:
            self.url = make_url(url)
        except (ArgumentError, ValueError):
            raise InputError(
                "the database URL is not of the form mysql+pymysql://user:password@host/name"
            ) from None
        self.is_sqlite = self.url.drivername == "sqlite"
        if self.is_sqlite:
            if self.url.database in (None, "", ":memory:"):
                raise InputError(
                    "a SQLite database needs a file, as in sqlite:////var/lib/downwind/downwind.db"
                )
            options = {"timeout": 60, "isolation_level": None}  # we say BEGIN ourselves
            self.engine = create_engine(self.url, connect_args=options, pool_size=8, max_overflow=40)
            event.listen(self.engine, "connect", _set_up_sqlite)
        elif self.url.drivername == "mysql+pymysql":
            self.engine = create_engine(
                self.url,
                connect_args={
                    "connect_timeout": 3,
                    "read_timeout": 300,
                    "write_timeout": 300,
                    # Else a writer whose machine has died keeps the write lock for eight hours.
                    "init_command": "SET SESSION wait_timeout = 120",
                },
                isolation_level="REPEATABLE READ",
                pool_pre_ping=True,
                pool_size=8,
                max_overflow=40,
            )
        else:
            raise InputError(f"{self.url.drivername}:// is not supported: use sqlite:/// or mysql+pymysql://")
        # SQLite makes waiting writers poll, which would starve them behind busy ingest.
        self._turn = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view of the database."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """The only transaction that is writing, in any process. Durable once the block has ended."""
        with self._turn, self._begin() as connection:
            transaction = Transaction(connection)
            yield transaction
            transaction.finish()

    def migrate(self, back_up: BackUp | None = None, *, only_new: bool = False) -> Outcome:
        """Create the database's tables or bring them up to date, as `bring_up_to_date` tells."""
        try:
            if self.is_sqlite:
                file = Path(str(self.url.database))
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not file.exists():
                    file.touch(mode=0o600)
            self.engine.dispose()  # our own idle connections would count as another process's
            return bring_up_to_date(self.migration_engine(), back_up, only_new=only_new)
        except (DBAPIError, OSError) as error:
            raise InputError(f"cannot open the database {self.url}: {cause(error)}") from None

    def migration_engine(self) -> Engine:
        """Its connections may work or stand idle for hours, and commit as they go."""
        if not self.is_sqlite:
            return create_engine(self.url, connect_args={"connect_timeout": 3}, poolclass=NullPool)
        # The driver begins a transaction at the first change of a row after each commit.
        options = {"timeout": 0.1, "isolation_level": "IMMEDIATE"}
        engine = create_engine(self.url, connect_args=options, poolclass=NullPool)
        event.listen(engine, "connect", _set_up_sqlite)
        return engine

    def warn_unless_durable(self) -> None:
        if self.is_sqlite:
            return
        with self.read() as connection:
            flushes = connection.exec_driver_sql("SELECT @@innodb_flush_log_at_trx_commit").scalar()
        if flushes != 1:
            log.warning("innodb_flush_log_at_trx_commit is not 1: a power cut can lose acknowledged readings")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _begin(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def open_database(url: str) -> Database:
    """For a new database or a scratch copy: one of an earlier version is upgraded with no backup."""
    database = Database(url)
    database.migrate()
    return database


def cause(error: BaseException) -> str:
    """The driver's own words, without the statement that SQLAlchemy adds."""
    return str(getattr(error, "orig", None) or error)[:300]


def _set_up_sqlite(connection: Any, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "cache_size=-16000"):
        connection.execute(f"PRAGMA {pragma}")
