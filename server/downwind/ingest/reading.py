"""The one shape that every transport decodes to."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from math import nan
from typing import Annotated, NamedTuple

import msgspec

MAX_MESSAGE_BYTES = 4 * 1024 * 1024
MAX_READINGS_A_MESSAGE = 10_000


class Way(IntEnum):
    """How a reading came. The numbers are stored."""

    HTTP = 0
    MQTT = 1
    BRIDGE = 2
    HJ212 = 3
    FILE = 4


class Reading(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """Values as sent; NaN where there was none. Make one with `decode.read_fields` or `decode.read_json`."""

    time: float | Annotated[datetime, msgspec.Meta(tz=True)] = nan


class Problem(NamedTuple):
    """Why a message, or the reading at `position` in it, could not be used in whole."""

    reason: str
    message: bytes
    position: int | None = None
    stored: bool = False


@dataclass(slots=True)
class Decoded:
    """What some messages held. A transport fills one for each read of its socket."""

    readings: list[Reading] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
