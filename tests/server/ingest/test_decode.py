"""JSON as terminals really send it."""

import json
import math
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from downwind.devices.terminal import DeviceSettings, Terminal
from downwind.ingest.decode import GAS_KEYS, SIDE_KEYS, STATUS_KEYS, read_json
from downwind.ingest.reading import MAX_READINGS_A_MESSAGE, Decoded
from downwind.storage import schema
from tests.support.world import World


def decode(message, thingsboard=False, **settings):
    terminal = Terminal(1, "a", 1, ZoneInfo("Asia/Shanghai"), DeviceSettings(**settings), None, None)
    decoded = Decoded()
    payload = message if isinstance(message, bytes) else json.dumps(message).encode()
    read_json(payload, terminal, decoded, thingsboard=thingsboard)
    return decoded


@pytest.mark.parametrize(
    "message",
    [
        b'{"so2_ppm": 1.5}',
        b'\xef\xbb\xbf[{"SO2_PPM": "1.5", "battery": {"volts": 12}, "co2_ppm": 400, "co_ppm": null}]\0',
        b'{"ts": 1800000000000, "values": {"so2_ppm": 1.5, "so2_mv": 310}}',
    ],
)
def test_usual_forms(message):
    decoded = decode(message)
    assert ([(one.so2_ppm, one.so2_status) for one in decoded.readings], decoded.problems) == (
        [(1.5, "ok")],
        [],
    )


def test_thingsboards_forms_with_a_key_map():
    settings = {"keys": {"Sulfur": "so2", "y": "lat"}, "channels": {"so2": {"unit": "ug_m3"}}}
    values = {"sulfur": 26, "y": 39.1}
    for message in (values, [{"sulfur": 26}, {"y": 39.1}], [{"ts": 1_800_000_000_000, "values": values}]):
        (one,) = decode(message, thingsboard=True, **settings).readings
        assert (one.so2_ug_m3, one.lat) == (26, 39.1)
    assert one.time == 1_800_000_000_000


def test_a_time_without_an_offset_is_in_the_devices_zone():
    (one,) = decode({"time": "2027-01-05 08:00:00", "co_ppm": 1}).readings
    assert one.time == datetime(2027, 1, 5, tzinfo=UTC)


def test_a_unit_is_never_guessed_and_the_other_gases_cannot_make_it_safe():
    alone, beside = decode({"so2": 50}), decode({"so2": 50, "co_ppm": 1})
    assert alone.readings == []
    assert "so2 has no unit" in alone.problems[0].reason
    assert (beside.readings[0].so2_status, beside.problems[0].stored) == ("fault", True)


@pytest.mark.parametrize(
    ("value", "status"),
    [(b'"ERR"', "fault"), (b"NaN", "fault"), (b"true", "fault"), (b"1e999", "over_range")],
)
def test_an_unreadable_gas_is_never_clean(value, status):
    (one,) = decode(b'{"co_ppm": 1, "h2s_ppm": %b}' % value).readings
    assert (one.h2s_status, math.isnan(one.h2s_ppm)) == (status, True)


def test_one_bad_reading_does_not_sink_its_batch():
    decoded = decode([{"co_ppm": 1}, {"lat": 3}, 7, {"co_ppm": 2, "lat": "north"}])
    assert [one.co_ppm for one in decoded.readings] == [1, 2]
    assert [(problem.position, problem.stored) for problem in decoded.problems] == [
        (1, False),
        (2, False),
        (3, True),
    ]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (b"[" * 100_000, "recursion"),
        (b"\xff{", "not JSON"),
        ([{"co_ppm": 1}] * (MAX_READINGS_A_MESSAGE + 1), "limit"),
    ],
    ids=["deep", "binary", "long"],
)
def test_limits(message, words):
    decoded = decode(message)
    assert decoded.readings == []
    assert words in decoded.problems[0].reason


@given(st.binary(max_size=200))
def test_any_bytes_give_readings_or_a_reason(payload):
    decoded = decode(payload)
    assert decoded.readings or decoded.problems or json.loads(payload.rstrip(b"\0")) == []


_KEYS = st.sampled_from(
    [*GAS_KEYS[:8], *STATUS_KEYS[:2], *SIDE_KEYS, "time", "time", "landed", "so2", "values"]
)
_VALUES = st.one_of(
    st.floats(),
    st.floats(-200, 200),
    st.integers(),
    st.booleans(),
    st.none(),
    st.text(max_size=5),
    st.sampled_from(
        ["fault", "over_range", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59", 1_800_000_000]
    ),
)


@pytest.fixture(scope="module")
def lasting_world(tmp_path_factory):
    return World(f"sqlite:///{tmp_path_factory.mktemp('fuzz') / 'world.db'}")


@given(st.lists(st.dictionaries(_KEYS, _VALUES, max_size=12), min_size=1, max_size=6))
def test_whatever_decodes_can_be_stored_and_drawn(lasting_world, message):
    world = lasting_world
    usable = [one for one in message if decode(one).readings]
    if usable:
        before = len(world.rows(schema.readings))
        stored = world.send(usable)
        assert len(world.rows(schema.readings)) == before + stored
        world.wait(40)
        assert all(zone["reason"] for zone in world.zones())
