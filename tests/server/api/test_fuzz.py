"""Requests that Schemathesis makes from the OpenAPI description meet no fault in the server.

It takes a seeded sample of the routes. FUZZ_EXAMPLES=50 takes them all, with that many requests of each kind.
"""

import os
import random
from contextlib import suppress
from unittest import SkipTest

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.support.air import ago, reading
from tests.support.server import Server

IS_LONG = "FUZZ_EXAMPLES" in os.environ
EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 4))
SAMPLED_ROUTES = 10


@pytest.fixture
def own_server(tmp_path):
    """Not the shared one, since anything may be changed or deleted."""
    with Server(tmp_path) as server:
        yield server


@pytest.mark.timeout(60 * EXAMPLES)
def test_no_request_is_answered_with_a_500(own_server):
    server = own_server
    site = server.add_site()
    device = server.add_device(site)
    server.send(device, [reading(ago(9 - cell), cell, grade="severe") for cell in range(5)])
    server.post("users", name="someone", role="viewer", password="a long pass phrase")
    known = {"site": site, "device": device["id"], "name": "someone", "alarm": 1, "process": "gas-grade"}
    schema = schemathesis.openapi.from_dict(server.get(f"{server.url}/openapi.json"))
    faults, statuses = {}, set()

    def fuzz(operation, mode):
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode), st.integers(0, 3))
        def send(case, dice):
            # Made-up ids would stop nearly every request at a 404.
            if dice < 3 and case.path_parameters:
                case.path_parameters |= {name: known[name] for name in known.keys() & case.path_parameters}
            token = device["token"] if operation.path == "/api/v1/readings" else server.token
            response = case.call(server.url, headers={"Authorization": f"Bearer {token}"}, timeout=60)
            statuses.add(response.status_code)
            if response.status_code >= 500:
                faults[operation.label] = (case.path_parameters, case.query, case.body)

        with suppress(Unsatisfiable, SkipTest):  # nothing about this route can be made wrong
            send()

    operations = [found.ok() for found in schema.get_all_operations()]
    # One never ends, and the other would revoke the token in use.
    operations = [each for each in operations if not each.path.endswith(("/stream", "/tokens/{token_id}"))]
    for operation in operations if IS_LONG else random.Random(0).sample(operations, SAMPLED_ROUTES):
        for mode in GenerationMode:
            fuzz(operation, mode)
    assert faults == {}, server.log
    assert {200, 422} <= statuses
