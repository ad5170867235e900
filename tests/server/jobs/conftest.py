import pytest

from tests.server.jobs.rig import JobServer, are_gone, family
from tests.support.server import wait_for


@pytest.fixture(scope="session")
def jobs(tmp_path_factory):
    """A server with its own worker, which must leave no process behind when it stops."""
    with JobServer(tmp_path_factory.mktemp("jobs"), estimates=True) as server:
        yield server
        everyone = family(server.process)
        assert server.stop() == 0
        wait_for(lambda: are_gone(everyone))
