"""Looking up a few stretches of time must cost little, and heed the query's other conditions."""

import pytest
from sqlalchemy import select

from downwind.base.database.schema import readings
from downwind.store import neighbours
from tests.support.air import reading
from tests.support.world import START_S as T


def stretches(world, count):
    device, starts_ms = world.device().number, (1000 * (T - 2000 + 400 * each) for each in range(count))
    return [neighbours.Stretch(device, start_ms, start_ms + 2000) for start_ms in starts_ms]


@pytest.fixture
def flown(world):
    world.send([reading(T - 2000 + second, seq=second) for second in range(2000)])
    return world


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_sqlite_does_not_read_the_whole_site(flown, count):
    steps = []
    with flown.database.read() as connection:
        connection.connection.dbapi_connection.set_progress_handler(lambda: steps.append(100), 100)
        assert len(neighbours.within(connection, flown.site, stretches(flown, count))) == 3 * count
    assert sum(steps) < 2000


def test_a_condition_holds_for_every_stretch(flown):
    with flown.database.read() as connection:
        query = select(readings.c.seq).where(readings.c.seq % 400 == 1)
        assert sorted(neighbours.fetch(connection, flown.site, stretches(flown, 3), query)) == [
            (1,),
            (401,),
            (801,),
        ]
