"""What the server says to an HJ 212 terminal."""

import re
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from downwind.transports.hj212.frames import Frame, Header, framed

TIME_REQUEST = "1013"
REPLIES = ("9011", "9012", "9013", "9014")
_SENSOR = re.compile(rb"PolId=\w{1,16}")


def answers(frames: list[Frame], now: datetime) -> bytes:
    """The answers that are due, in order. `now` is in the terminal's time zone."""
    segments: list[str] = []
    for header, alike in groupby(frames, attrgetter("header")):
        if header.command == TIME_REQUEST:
            for frame in alike:
                segments += _exchange(frame) + _reply(header, "9013"), _clock_setting(frame, now)
        elif header.flag & 1 and header.command not in REPLIES:
            before, after = "", _reply(header, "9014")
            if header.edition == 2005:
                before, after = "ST=91;CN=9014;CP=&&", f"CN={header.command:.8}&&"
            segments += [before + _exchange(frame) + after for frame in alike]
    return framed(segments)


def _clock_setting(request: Frame, now: datetime) -> str:
    """Sets the clock of the terminal, or of the sensor that its request names."""
    sensor, header = _SENSOR.search(request.data), request.header
    stamp = f"{now:%Y%m%d%H%M%S}"
    return (
        f"QN={stamp}{now.microsecond // 1000:03};ST={header.system:.4};CN=1012;"
        f"{_credentials(header)};Flag={header.flag & ~3 | 1};"
        f"CP=&&{sensor[0].decode() + ';' if sensor else ''}SystemTime={stamp}&&"
    )


def _reply(header: Header, command: str) -> str:
    """All of a reply but its QN."""
    return f"ST=91;CN={command};{_credentials(header)};Flag={header.flag & ~3};CP=&&&&"


def _exchange(frame: Frame) -> str:
    return f"QN={frame.exchange};" if frame.exchange else ""


def _credentials(header: Header) -> str:
    return f"PW={header.password};MN={header.device_id}"
