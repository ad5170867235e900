"""The schema, and what keeps, moves and deletes its data."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from downwind.app.maintenance import retention
from downwind.base.database import bulk, schema
from downwind.base.database.database import Database, open_database
from downwind.features.hooks import HOOKS
from downwind.pipeline.writer import Writer
from downwind_models.errors import InputError
from tests.support.air import reading
from tests.support.world import START_S as T


def test_the_migrations_make_the_schema(database_url):
    with closing(open_database(database_url)) as database, database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        assert MigrationContext.configure(connection).get_current_revision() == schema.REVISION


def test_sqlite_flushes_at_every_commit(world):
    with world.database.read() as connection:
        pragmas = [
            connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")
        ]
    assert pragmas == ["wal", 2]


def test_a_database_from_a_newer_version_is_refused(world):
    with world.database.write() as transaction:
        transaction.connection.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(InputError, match="newer Downwind"):
        world.database.migrate()


def test_rendered_sql_takes_numbers_only(any_world):
    with any_world.database.write() as transaction, pytest.raises(TypeError):
        bulk.insert(transaction.connection, schema.models, {"limits": np.array(["'); DROP TABLE sites; --"])})


def test_two_writers_store_each_reading_once(any_world):
    world, url = any_world, any_world.database.url.render_as_string(hide_password=False)
    flight = [reading(T - 500 + second, second % 5, "severe") for second in range(200)]
    batches = [[world.batch(flight[start : start + 10]) for start in range(0, 200, 10)] for _ in range(2)]

    def write(own):
        with closing(Database(url)) as database:
            writer = Writer(database, world.now_ms, HOOKS)
            return sum(int(writer.write(batch).sum()) for batch in own)

    with ThreadPoolExecutor() as threads:
        assert sum(threads.map(write, batches)) == 200
    assert (sum(zone["count"] for zone in world.zones()), len(world.alarms())) == (200, 1)


def test_retention_deletes_old_readings_from_the_map_too(any_world):
    world = any_world
    world.fly([reading(T, 0, "severe"), reading(T + 3000, 1, "light"), reading(T + 200_000, 2)])
    world.seal()
    while retention.prune_next(world.database, (T + 100_000) * 1000, world.now_ms()):
        pass
    for _ in range(2):
        assert (world.grades(), len(world.rows(schema.readings))) == (["safe"], 1)
        world.seal()
    assert len(world.alarms()) == 1


@pytest.mark.parametrize(
    ("is_server", "ingesting", "pauses"), [(True, False, 1), (True, True, 5), (False, False, 5)]
)
def test_a_long_job_pauses_for_as_long_as_ingest_may_need(world, monkeypatch, is_server, ingesting, pauses):
    database, slept = world.database, []
    if is_server:
        with database.write() as transaction:
            transaction.connection.exec_driver_sql("UPDATE ledger SET server = 'ours'")
        database.fence("ours", lambda: None)

    def sleep(seconds):
        slept.append(seconds)
        if ingesting:
            with database.write():
                pass

    monkeypatch.setattr(
        "downwind.base.database.database.time", SimpleNamespace(monotonic=time.monotonic, sleep=sleep)
    )
    with database.write_step():
        pass
    assert len(slept) == pauses
