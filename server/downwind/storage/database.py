"""Connections and transactions, alike on SQLite and MySQL."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from downwind.storage.ledger import Transaction
from downwind.storage.schema import REVISION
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
            self.engine = create_engine(self.url, connect_args={"timeout": 60}, pool_size=8, max_overflow=40)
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

    def migrate(self) -> None:
        """Create the database's tables or bring them up to date."""
        try:
            if self.is_sqlite:
                file = Path(str(self.url.database))
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not file.exists():
                    file.touch(mode=0o600)
            with self._begin() as connection, self._migration_lock(connection):
                if _revision(connection) != REVISION:
                    self._upgrade(connection)
        except (DBAPIError, OSError) as error:
            raise InputError(f"cannot open the database {self.url}: {cause(error)}") from None

    def close(self) -> None:
        self.engine.dispose()

    def _upgrade(self, connection: Connection) -> None:
        from alembic import command  # a sixth of a short command's time
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(files("downwind_migrations")).replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise InputError(f"the database {self.url} was made by a newer Downwind: {error}") from None

    @contextmanager
    def _begin(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _migration_lock(self, connection: Connection) -> Iterator[None]:
        """MySQL commits at each DDL statement, so a transaction does not keep a second process out."""
        if self.is_sqlite:
            yield
            return
        if connection.exec_driver_sql("SELECT @@innodb_flush_log_at_trx_commit").scalar() != 1:
            log.warning("innodb_flush_log_at_trx_commit is not 1: a power cut can lose acknowledged readings")
        connection.exec_driver_sql("SELECT GET_LOCK(MD5(CONCAT('downwind ', DATABASE())), 280)")
        try:
            yield
            connection.exec_driver_sql("COMMIT")
        finally:
            connection.exec_driver_sql("SELECT RELEASE_ALL_LOCKS()")


def open_database(url: str) -> Database:
    database = Database(url)
    database.migrate()
    return database


def cause(error: BaseException) -> str:
    """The driver's own words, without the statement that SQLAlchemy adds."""
    return str(getattr(error, "orig", None) or error)[:300]


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _set_up_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "cache_size=-16000"):
        connection.execute(f"PRAGMA {pragma}")
