from contextlib import closing

import pytest

from tests.support.world import World


@pytest.fixture
def world(tmp_path):
    made = World(f"sqlite:///{tmp_path / 'world.db'}")
    with closing(made.database):
        yield made


@pytest.fixture
def any_world(database_url):
    """On each kind of database in turn."""
    made = World(database_url)
    with closing(made.database):
        yield made
