"""Statements whose answers the writer does not wait for, on a real MariaDB."""

import time
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from downwind.base.database import bulk
from downwind.base.database.database import OUTAGES, Database
from downwind.base.database.ledger import Kind, read_ledger
from downwind.base.database.mysql_ahead import without_waiting
from downwind.base.database.schema import aliases


@pytest.fixture
def database(mariadb, mariadb_template):
    with closing(Database(mariadb_template.copy_to(mariadb.new_database()))) as made:
        yield made


def insert(transaction, *identities):
    others = dict.fromkeys(("device", "time_ms", "twin"), np.zeros(len(identities), int))
    bulk.insert(transaction.connection, aliases, {"identity": np.array(identities), **others})


def stored(database):
    with closing(Database(database.url.render_as_string(False))) as other, other.read() as connection:
        return connection.scalars(select(aliases.c.identity).order_by("identity")).all(), read_ledger(
            connection
        )


def test_the_writer_goes_on_while_the_database_works(database):
    with database.write() as transaction:
        connection = transaction.connection
        with database.read() as other:
            other.exec_driver_sql("DO GET_LOCK(DATABASE(), 0)")
            with without_waiting(connection):
                connection.exec_driver_sql("SET @got = GET_LOCK(DATABASE(), 20)")
            other.exec_driver_sql("DO RELEASE_LOCK(DATABASE())")
        assert connection.exec_driver_sql("SELECT @got").scalar() == 1


def swallow_the_error(transaction):
    with pytest.raises(IntegrityError):
        transaction.connection.execute(select(aliases))


AFTERWARDS = {
    "the commit": lambda _: None,
    "another such statement": lambda transaction: insert(transaction, 5),
    "a query": lambda transaction: transaction.connection.execute(select(aliases)),
    "an announcement": lambda transaction: transaction.announce(1, Kind.READINGS, 0),
    "a sign of life": lambda transaction: transaction.connection.connection.dbapi_connection.show_life(),
    "a caller that swallows the error": swallow_the_error,
}


@pytest.mark.parametrize("name", AFTERWARDS)
def test_nothing_is_committed_after_one_that_failed(database, name):
    _, ledger = stored(database)

    def write():
        with database.write() as transaction:
            insert(transaction, 1)
            insert(transaction, 2, 2)
            AFTERWARDS[name](transaction)

    with pytest.raises(IntegrityError):
        write()
    with database.write() as transaction:
        insert(transaction, 3)
    assert stored(database) == ([3], ledger)


def test_a_session_that_is_ended_meanwhile_is_an_outage(database, mariadb):
    def write():
        with database.write() as transaction:
            session = transaction.connection.exec_driver_sql("SELECT CONNECTION_ID()").scalar()
            insert(transaction, 1)
            with without_waiting(transaction.connection):
                transaction.connection.exec_driver_sql("DO SLEEP(20)")
            mariadb.query(f"KILL {session}")

    with pytest.raises(OUTAGES):
        write()
    with database.write() as transaction:
        insert(transaction, 2)
    assert stored(database)[0] == [2]


def test_a_slow_writer_keeps_its_turn_in_the_protocol(database):
    with database.write() as transaction:
        insert(transaction, 1)
        time.sleep(1.3)  # long enough for the thread that keeps the session alive to ping
        assert transaction.connection.scalars(select(aliases.c.identity)).all() == [1]
    assert stored(database)[0] == [1]
