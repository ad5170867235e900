"""Connections and transactions, alike on SQLite and MySQL."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from sqlalchemy import Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from downwind.base.database import mysql, sqlite
from downwind.base.database.ledger import LeaseLostError, Transaction, check_lease
from downwind.base.database.suspending import staying_awake
from downwind.base.database.upgrading import BackUp, Outcome, bring_up_to_date
from downwind.base.errors import CommandError

# What a database that is stopped, locked, full or out of reach raises, and is worth trying again. A server
# that has lost its lease gets the same treatment, in the moment before it stops.
OUTAGES = (OperationalError, InterfaceError, PoolTimeoutError, LeaseLostError)

_LOCK_WAITS = 60 // mysql.LOCK_WAIT_S  # a minute in all, as on SQLite
_PAUSES = 5


class Database:
    def __init__(self, url: str) -> None:
        try:
            self.url = make_url(url)
        except (ArgumentError, ValueError):
            raise CommandError(
                "the database URL is not of the form mysql+pymysql://user:password@host/name"
            ) from None
        self.is_sqlite = self.url.drivername == "sqlite"
        self.mysql: mysql.Engines | None = None
        if self.is_sqlite:
            if self.url.database in (None, "", ":memory:"):
                raise CommandError(
                    "a SQLite database needs a file, as in sqlite:////var/lib/downwind/downwind.db"
                )
            self.engine = self._writer = sqlite.shared_engine(self.url)
            self._log = sqlite.file_of(self.url, "-wal")
        elif self.url.drivername == "mysql+pymysql":
            self.mysql = mysql.Engines(self.url)
            self.engine, self._writer = self.mysql.for_reading(), self.mysql.for_writing()
        else:
            raise CommandError(
                f"{self.url.drivername}:// is not supported: use sqlite:/// or mysql+pymysql://"
            )
        # SQLite makes waiting writers poll, which would starve them behind busy ingest.
        self._turn, self._wrote_s = threading.Lock(), -inf
        self._lease: str | None = None
        self._on_lost: Callable[[], None] = lambda: None

    def fence(self, lease: str, on_lost: Callable[[], None]) -> None:
        """From now on, refuse every transaction unless the ledger names this holder of the lease."""
        self._lease, self._on_lost = lease, on_lost

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view of the database."""
        with self._telling_of_loss(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            if self._lease:  # a server that has lost it must not deliver, show or delete by what it reads
                check_lease(connection, self._lease)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """The only transaction that is writing, in any process. Durable once the block has ended."""
        with self._turn, staying_awake(), self._telling_of_loss(), self._writer.begin() as connection:
            transaction = self._begin(connection)
            yield transaction
            transaction.finish()
        self._wrote_s = time.monotonic()

    @contextmanager
    def write_step(self) -> Iterator[Transaction]:
        """As `write`, for one of a long job's many transactions. It then leaves the lock to the others.

        They may have it for as long as the step took. Only the server can tell that ingest needs it no more.
        """
        with self.write() as transaction:
            began_s = time.monotonic()
            yield transaction
        taken_s = time.monotonic() - began_s
        for _ in range(_PAUSES):
            paused_s = time.monotonic()
            time.sleep(taken_s / _PAUSES)
            if self._lease and not self._turn.locked() and self._wrote_s < paused_s:
                return

    def migrate(self, back_up: BackUp | None = None, *, only_new: bool = False) -> Outcome:
        """Create the database's tables or bring them up to date, as `bring_up_to_date` tells."""
        try:
            if self.is_sqlite:
                file = sqlite.file_of(self.url)
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not file.exists():
                    file.touch(mode=0o600)
            self.close()  # our own idle connections would count as another process's
            return bring_up_to_date(self.migration_engine(), back_up, only_new=only_new)
        except (DBAPIError, OSError) as error:
            raise CommandError(f"cannot open the database {self.url}: {cause(error)}") from None

    def migration_engine(self) -> Engine:
        """An engine whose connections may work or stand idle for hours, and commit as they go."""
        return self.mysql.for_migration() if self.mysql else sqlite.migration_engine(self.url)

    def check_settings(self) -> None:
        """Refuse, or warn of, the database's settings that a server cannot rely on."""
        if self.mysql:
            with self.read() as connection:
                self.mysql.check_settings(connection)

    def close(self) -> None:
        self.engine.dispose()
        self._writer.dispose()

    def _begin(self, connection: Connection) -> Transaction:
        if self.is_sqlite:
            sqlite.begin_writing(connection, self._log)
        for _ in range(_LOCK_WAITS - 1):
            try:
                return Transaction(connection, self._lease)
            except OperationalError as error:
                if not mysql.is_lock_wait(error):
                    raise
        return Transaction(connection, self._lease)

    @contextmanager
    def _telling_of_loss(self) -> Iterator[None]:
        try:
            yield
        except LeaseLostError:
            self._on_lost()
            raise


def open_database(url: str) -> Database:
    """Open a new database or a scratch copy. One of an earlier version is upgraded with no backup."""
    database = Database(url)
    database.migrate()
    return database


def cause(error: BaseException) -> str:
    """The driver's own words, without the statement that SQLAlchemy adds."""
    words = str(getattr(error, "orig", None) or error)[:300]
    if "CERTIFICATE_VERIFY_FAILED" in words:
        return f"{words}. Name the host as its certificate does, and give its authority as ssl_ca=FILE"
    return words
