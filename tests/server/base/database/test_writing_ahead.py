"""Statements whose answers the writer does not wait for, on a real MariaDB."""

import time
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import Column, MetaData, Table, select, types
from sqlalchemy.exc import DBAPIError, IntegrityError

from downwind.base.database import bulk
from downwind.base.database.database import OUTAGES, Database
from downwind.base.database.ledger import Kind, read_ledger
from downwind.base.database.mysql_ahead import without_waiting
from downwind.base.database.mysql_session import Session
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
            with without_waiting(connection, at_once=True):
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


def fail_while_held(transaction):
    with without_waiting(transaction.connection):
        for identity in (2, 2, 4):
            transaction.connection.execute(aliases.insert(), dict.fromkeys(aliases.c.keys(), identity))


FAILURES = {
    "an insert": lambda transaction: insert(transaction, 2, 2),
    "a held statement": fail_while_held,
    "a load, which only warns": lambda transaction: insert(transaction, *range(2, 1000), 500),
}


@pytest.mark.parametrize("failure", FAILURES)
@pytest.mark.parametrize("name", AFTERWARDS)
def test_nothing_is_committed_after_one_that_failed(database, name, failure):
    _, ledger = stored(database)

    def write():
        with database.write() as transaction:
            insert(transaction, 1)
            FAILURES[failure](transaction)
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


def test_held_statements_keep_their_order_past_the_size_of_one_command(database):
    padding = "x" * 400_000
    with database.write() as transaction:
        connection = transaction.connection
        with without_waiting(connection):
            for number in range(7):
                connection.exec_driver_sql(
                    f"SET @seen = CONCAT_WS('', @seen, {number}), @padding = '{padding}'"
                )
        assert connection.exec_driver_sql("SELECT CAST(@seen AS CHAR)").scalar() == "0123456"


VALUES = Table(
    "some_values",
    MetaData(),
    Column("id", types.Integer, primary_key=True),
    Column("whole", types.BigInteger),
    Column("whole_or_null", types.BigInteger),
    Column("real", types.Double(asdecimal=False)),
    Column("data", types.LargeBinary),
)


def loads_so_far(connection):
    return int(connection.exec_driver_sql("SHOW SESSION STATUS LIKE 'Com_load'").one()[1])


@pytest.fixture
def allow_loading(mariadb):
    [(before,)] = mariadb.query("SELECT @@local_infile")
    yield lambda allowed: mariadb.query(f"SET GLOBAL local_infile = {allowed:d}")
    mariadb.query(f"SET GLOBAL local_infile = {before}")


@pytest.mark.parametrize("allowed", [True, False])
def test_many_rows_are_stored_exactly_whether_or_not_the_database_allows_loading(
    database, allow_loading, allowed
):
    allow_loading(allowed)
    VALUES.create(database.engine)
    rng, count = np.random.default_rng(0), 20_000
    real = rng.normal(size=count) * 10.0 ** rng.integers(-30, 30, count)
    real[:4] = np.nan, 0, 5e-324, 1.7e308
    columns = {
        "id": np.arange(1, count + 1),
        "whole": rng.integers(-(2**63), 2**63 - 1, count, endpoint=True),
        "whole_or_null": np.where(rng.random(count) < 0.5, rng.integers(-(2**52), 2**52, count), np.nan),
        "real": real,
        "data": np.array([rng.bytes(size) or None for size in rng.integers(40, size=count)], object),
    }
    with database.write() as transaction:
        insert(transaction, 1)
        bulk.insert(transaction.connection, VALUES, columns)
        assert loads_so_far(transaction.connection) >= allowed
        assert transaction.connection.connection.dbapi_connection.may_load == allowed
    with database.read() as connection:
        found = connection.execute(select(VALUES).order_by("id")).all()
    for (name, given), kept in zip(columns.items(), zip(*found, strict=True), strict=True):
        np.testing.assert_array_equal(np.array(kept, given.dtype), given, name)
    assert stored(database)[0] == [1]


def test_a_value_that_loading_would_alter_is_refused(database, allow_loading):
    allow_loading(True)
    columns = dict.fromkeys(aliases.c.keys(), np.arange(1000)) | {"device": np.arange(1000) << 31}
    for _ in range(2):  # The second time it goes by INSERT.
        with pytest.raises(DBAPIError), database.write() as transaction:
            bulk.insert(transaction.connection, aliases, columns)
    assert stored(database)[0] == []


def test_the_database_is_never_sent_a_file_that_it_asks_for(database, allow_loading, tmp_path):
    allow_loading(True)
    (tmp_path / "rows").write_text("1\t1\t1\t1\n")
    with closing(database.mysql.for_writing().raw_connection()) as session:
        session.detach()
        with pytest.raises(RuntimeError, match="local_infile option is false"):
            session.dbapi_connection.query(f"LOAD DATA LOCAL INFILE '{tmp_path}/rows' INTO TABLE aliases")
        session.invalidate()
    assert stored(database)[0] == []


def test_a_commit_that_a_proxy_leaves_out_is_not_taken_for_done(database, monkeypatch):
    send = Session._execute_command

    def first_statement_only(session, command, sql):
        send(session, command, sql.partition(b";")[0] if isinstance(sql, bytes) else sql)

    def write():
        with database.write() as transaction:
            insert(transaction, 1)
            transaction.announce(1, Kind.READINGS, 0)

    monkeypatch.setattr(Session, "_execute_command", first_statement_only)
    with pytest.raises(OUTAGES, match="one statement at a time"):
        write()
    assert stored(database)[0] == []
