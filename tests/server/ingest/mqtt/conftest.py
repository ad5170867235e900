import pytest

from downwind.ingest.mqtt.endpoint import MqttEndpoint
from tests.server.ingest.mqtt.harness import Rig


@pytest.fixture
def rig():
    with Rig() as rig:
        rig.listen(MqttEndpoint)
        yield rig
