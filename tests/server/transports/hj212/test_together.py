"""Frames that come together are read at once. That must give just what reading them one by one gives."""

from hypothesis import given, settings
from hypothesis import strategies as st

from downwind.pipeline.reading import Decoded
from downwind.transports.hj212 import values
from downwind.transports.hj212.crc import hj212_crcs
from downwind.transports.hj212.frames import Parser
from downwind.transports.hj212.minute_data import MinuteData
from tests.server.pipeline.held import held_by
from tests.server.transports.hj212.terminal_side import GAS, frame, segment, slow_crc, wrapped
from tests.server.transports.mqtt.harness import terminal

quick = settings(max_examples=300, deadline=None, derandomize=True)
NOW_S = 1_799_137_800


def mostly(usual, *odd):
    return st.sampled_from([usual] * (3 * len(odd)) + list(odd))


def frames_in(stream, step):
    parser, found = Parser(), []
    for at in range(0, len(stream), step):
        parser.feed(stream[at : at + step])
        found += iter(parser.next_frame, None)
    return found


def read(frames):
    decoded = Decoded()
    values.read_frames(frames, terminal(), NOW_S, decoded, MinuteData())
    return decoded


@quick
@given(st.lists(st.binary(max_size=40), max_size=6))
def test_check_sums(segments):
    assert hj212_crcs(segments) == list(map(slow_crc, segments))


ODD_FRAMES = [
    *(wrapped(segment(), crc=b"0000"), wrapped(segment(), end=b""), wrapped(segment())[:60], b"\xfe#"),
    *(
        frame(f"{GAS};x=##12a"),
        frame(f"{GAS};x=a&b"),
        frame(f"{GAS};cp="),
        frame(mn="d2"),
        frame("", time=""),
    ),
]


@quick
@given(st.lists(mostly(frame(), *ODD_FRAMES), min_size=1, max_size=6).map(b"".join), st.integers(2, 900))
def test_framing(stream, step):
    assert frames_in(stream, step) == frames_in(stream, 1)


data = st.builds(
    "DataTime={};{}-Rtd={},a21026-Flag={};a01006-Rtd={};lat-Rtd=39.2{}".format,
    mostly("20270105163000", "20270105163001250", "0", " 20270105163000", "20271305163000"),
    mostly("a21026", "a21005", "a21022", "zz"),
    st.floats(0, 1e4).map(str) | mostly("7", "007.5", ".5", "+1", "1_0", "nan", "1e999", "", "9]", ">100"),
    mostly("N", "T", "D", ""),
    mostly("101.27", "1e308", "x"),
    mostly("", ";", ";landed-Rtd=1", ";fix-Rtd=0", ";a=1=2", ";b"),
)


@quick
@given(st.lists(data, min_size=1, max_size=4), mostly(2011, 2061))
def test_values(items, command):
    frames = frames_in(b"".join(frame(each, cn=command, time="") for each in items), 9999)
    together, apart = read(frames), Decoded()
    for one in frames:
        values.read_frame(one, terminal(), NOW_S, apart)
    assert list(map(held_by, together.readings)) == list(map(held_by, apart.readings))
    assert (together.problems, together.unused_keys) == (apart.problems, apart.unused_keys)


def test_usual_frames_are_not_read_one_by_one(monkeypatch):
    monkeypatch.delattr(values, "read_frame")
    frames = frames_in(b"".join(frame(f"a21026-Rtd={value},a21026-Flag=N") for value in (1, 2.5, 40)), 9999)
    assert [reading.so2_mg_m3 for reading in read(frames).readings] == [1, 2.5, 40]
