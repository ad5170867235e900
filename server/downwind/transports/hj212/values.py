"""From the codes, flags and times of an HJ 212 frame to a reading."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from math import isfinite, isnan, nan
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from downwind.pipeline.reading import Decoded, Problem, Reading
from downwind.registry.devices import Terminal
from downwind.transports.hj212.answers import REPLIES, TIME_REQUEST
from downwind.transports.hj212.codes import GasItems, Layout, layout
from downwind.transports.hj212.frames import Frame, is_encrypted
from downwind.transports.hj212.minute_data import MinuteData
from downwind.transports.json.fields import (
    GasValue,
    GasValues,
    not_a_number,
    note_unused,
    plain_readings,
    read_fields,
    worded_gas_value,
)
from downwind_models.gas.catalogue import Catalogue
from downwind_models.gas.gases import Gas
from downwind_models.gas.grades import STATUS_NAMES, Status
from downwind_models.gas.quality.time_limits import TOLERANCE_MS
from downwind_models.gas.quality.words import status_word, worst
from downwind_models.messages import clauses, tr

_REAL_TIME_DATA, _MINUTE_DATA = "2011", "2051"
_LIVE_DATA = (_REAL_TIME_DATA, _MINUTE_DATA)
_AVERAGES = ("2061", "2031")
_NO_DATA = (*REPLIES, TIME_REQUEST, "2081", "2021", "2041", "9015")  # also boot, running state, heartbeat

_FLAGS = {
    "n": Status.OK,
    "t": Status.OVER_RANGE,
    "m": Status.WARMING,
    "c": Status.CALIBRATING,
    "s": Status.UNVOUCHED,
    **dict.fromkeys(["d", "f", "b", "p", ""], Status.FAULT),
}
# An air station's flags in the 2005 edition. 1 marks weather data, which says nothing for a gas's sensor.
_FLAGS_2005 = _FLAGS | {"0": Status.CALIBRATING, "1": Status.UNVOUCHED, "2": Status.FAULT, "3": Status.OK}
# The later editions have no digits. A maker who kept the 3 may mean "normal" by it, so a hazard stands.
_FLAGS_LATER = _FLAGS | {"3": Status.UNVOUCHED}
_NOT_SEPARATORS = bytes(set(range(256)) - set(b",="))
_decode_numbers = msgspec.json.Decoder(list[float]).decode
_STAMP = re.compile(r"(\d{12})([0-5]\d|60)(\d{3})?")


def read_frames(
    frames: list[Frame], terminal: Terminal, now_s: float, into: Decoded, minute_data: MinuteData
) -> None:
    """Append the reading that each frame holds, or why it holds none. Never raises.

    `minute_data` is what the same device's earlier frames have shown.
    """
    for _, group in groupby(frames, lambda frame: (frame.header, frame.data.count(b"="))):
        alike = list(group)
        if readings := _read_together(alike, terminal, now_s):
            into.readings += readings
        else:
            for frame in alike:
                read_frame(frame, terminal, now_s, into, minute_data)


def _read_together(frames: list[Frame], terminal: Terminal, now_s: float) -> list[Reading] | None:
    """Reads frames of one header and size column by column. Returns None if any needs a closer look."""
    header, data = frames[0].header, [frame.data.rstrip(b",;") for frame in frames]
    if header.command != _REAL_TIME_DATA or any(is_encrypted(header, frame.data) for frame in frames):
        return None
    keys, texts, is_regular = _items(b",".join(data))
    width = len(keys) // len(frames)
    if not is_regular or keys != keys[:width] * len(frames):
        return None
    plan = _layout_of(terminal, keys[:width])
    if (
        plan.time is None
        or not plan.gases
        or plan.named
        or plan.frame_flags
        or plan.other_gases
        or plan.unused
    ):
        return None
    if (columns := _all_normal(plan, texts, width)) is None:
        return None
    try:
        columns["time"] = [_unix_s(stamp, terminal.timezone, now_s) for stamp in texts[plan.time :: width]]
    except (ValueError, OverflowError):
        return None
    return plain_readings(columns)


def read_frame(
    frame: Frame, terminal: Terminal, now_s: float, into: Decoded, minute_data: MinuteData | None = None
) -> None:
    """As `read_frames`, for one frame of any kind."""
    command = frame.header.command
    if command not in _LIVE_DATA and command not in _AVERAGES:
        if command not in _NO_DATA:
            reason = tr(
                "CN={command:.8} is not read; readings come as 2011, 2051, 2061 or 2031", command=command
            )
            into.problems.append(Problem(reason, frame.data))
        return
    if is_encrypted(frame.header, frame.data):
        reason = tr("the data is encrypted (HJ 212-2025, SM4), which is not read: turn encryption off")
        into.problems.append(Problem(reason, frame.data))
        return
    keys, texts, _ = _items(frame.data)
    plan = _layout_of(terminal, keys)
    time_at = plan.time
    averaged = command in _AVERAGES
    flags = _FLAGS_2005 if frame.header.edition == 2005 else _FLAGS_LATER
    damaged: list[int] = []
    fields: dict[str, Any]
    if not averaged and (columns := _all_normal(plan, texts, len(texts))):
        fields = {name: values[0] for name, values in columns.items()}
    else:
        fields = _one_by_one(plan, terminal.catalogue, texts, flags, averaged, damaged)
    for code, at in plan.named:
        fields.setdefault(code, texts[at])
    if plan.frame_flags:
        fields["flag"] = STATUS_NAMES[worst(*(_flag(texts[at], flags) for at in plan.frame_flags))]
    if plan.unused:
        note_unused(plan.unused, into)
    has_wind = any(side.field in ("wind_from_deg", "wind_speed_ms") for side in plan.sides)
    if not (plan.gases or plan.other_gases or has_wind or fields.get("landed")):
        if not frame.header.split:
            sent = ", ".join(list(dict.fromkeys(key.partition("-")[0] for key in keys if "-" in key))[:12])
            reason = tr(
                "no gas among the codes {codes:.200}; map the terminal's own in its keys",
                codes=sent or tr("(none)"),
            )
            into.problems.append(Problem(reason, frame.data))
        return

    faults = [not_a_number(keys[at][:70], texts[at]) for at in damaged[:6]] if damaged else []
    if time_at is not None or frame.exchange:
        stamp = frame.exchange if time_at is None else texts[time_at]
        try:
            fields["time"] = _unix_s(stamp.strip(), terminal.timezone, now_s)
        except (ValueError, OverflowError):
            fields["time"] = 0.0  # as from a clock that was never set
            faults.append(tr("the time {stamp!r:.40} is not YYYYMMDDhhmmss", stamp=stamp))
    place = len(into.readings)
    read_fields(fields, terminal, into, frame.data, other_gases=plan.other_gases)
    if command == _MINUTE_DATA and time_at is not None and fields["time"] and place < len(into.readings):
        sent_s = _sent_s(frame, terminal, now_s)
        into.intervals_s[place] = (minute_data or MinuteData()).length_s(fields["time"], sent_s)
    if faults:
        into.problems.append(Problem(clauses(*faults), frame.data, stored=True))


def _sent_s(frame: Frame, terminal: Terminal, now_s: float) -> float:
    """When the frame was sent: by the terminal's clock if that can be believed, or else its arrival."""
    with suppress(ValueError, OverflowError):
        if (sent_s := _unix_s(frame.exchange, terminal.timezone, now_s)) <= now_s + TOLERANCE_MS / 1000:
            return sent_s
    return now_s


def _layout_of(terminal: Terminal, keys: list[str]) -> Layout:
    joined = ",".join(keys)
    # A cache of long layouts could be made to fill the memory.
    return layout(terminal, joined) if len(joined) < 2048 else layout.__wrapped__(terminal, joined)


def _items(data: bytes) -> tuple[list[str], list[str], bool]:
    """The keys and their texts, in lower case, and whether each item is just one key and one text."""
    flat = data.lower().replace(b";", b",").rstrip(b",")
    separators = flat.translate(None, _NOT_SEPARATORS) + b","
    text = flat.decode("latin-1")
    if 2 * separators.count(b"=,") == len(separators):
        parts = text.replace("=", ",").split(",")
        return parts[::2], parts[1::2], True
    items = [item.partition("=") for item in text.split(",")]
    return [item[0] for item in items], [item[2] for item in items], False


def _all_normal(plan: Layout, texts: list[str], width: int) -> dict[str, list[float]] | None:
    """Each field's values in frames of `width` items. Returns None if anything is flagged or damaged."""
    if plan.pickers is None:
        return None
    count = len(texts) // width
    if any(texts[at::width].count("n") < count for at in plan.pickers.flags):
        return None
    values = ",".join([",".join(texts[at::width]) for at in plan.pickers.values.values()])
    try:
        numbers = _decode_numbers(f"[{values}]")
    except msgspec.DecodeError:
        return None
    columns = {name: numbers[at * count : (at + 1) * count] for at, name in enumerate(plan.pickers.values)}
    for side in plan.scaled:
        columns[side.field] = list(map(side.converted, columns[side.field]))
    return columns if numbers and isfinite(sum(map(sum, columns.values()))) else None


def _one_by_one(
    plan: Layout,
    catalogue: Catalogue,
    texts: list[str],
    flags: dict[str, Status],
    averaged: bool,
    damaged: list[int],
) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    statuses: dict[str, Status] = {}
    for gas in plan.gases:
        status = worst(
            statuses.get(gas.id, Status.OK),
            _take_values(gas, catalogue, texts, fields, damaged),
            _flagged(gas, texts, _FLAGS_2005 if gas.old_code else flags),
            Status.UNVOUCHED if averaged or gas.only_minimum else Status.OK,
        )
        # A flag that finds no fault is no value.
        statuses[gas.id] = Status.FAULT if status == Status.UNVOUCHED and not gas.values else status
    fields |= {f"{gas}_status": STATUS_NAMES[status] for gas, status in statuses.items() if status}
    for side in plan.sides:
        if side.flag is None or _flag(texts[side.flag], flags) in (Status.OK, Status.UNVOUCHED):
            if isfinite(number := _number(texts[side.value])):
                fields[side.field] = side.converted(number)
            else:
                damaged.append(side.value)
    return fields


def _take_values(
    gas: GasItems, catalogue: Catalogue, texts: list[str], fields: dict[str, Any], damaged: list[int]
) -> Status:
    """Returns the worst status that the gas's values themselves give."""
    statuses = [Status.OK]
    for at in gas.values:
        value = _gas_value(texts[at], catalogue[gas.id])
        statuses.append(value.status)
        if not isnan(value.number):
            fields.setdefault(gas.field, GasValues()).append(value)
        elif value.status == Status.FAULT:
            damaged.append(at)
    return worst(*statuses)


def _gas_value(text: str, gas: Gas) -> GasValue:
    if isfinite(number := _number(text)):
        return GasValue(number)
    # A frame is ASCII, so any other byte is damage, however much it looks like a digit.
    return worded_gas_value(text, gas) if text.isascii() else GasValue(nan, Status.FAULT)


def _flagged(gas: GasItems, texts: list[str], flags: dict[str, Status]) -> Status:
    doubted = any(_flag(texts[at], flags) for at in gas.stray_flags)
    return worst(Status.UNVOUCHED if doubted else Status.OK, *(_flag(texts[at], flags) for at in gas.flags))


def _flag(text: str, flags: dict[str, Status]) -> Status:
    status = flags[text.strip()] if text.strip() in flags else status_word(text)
    return Status.FAULT if status is None else status


def _number(text: str) -> float:
    try:
        return nan if "_" in text else float(text)
    except ValueError:
        return nan


def _unix_s(stamp: str, zone: ZoneInfo, now_s: float) -> float:
    parts = _STAMP.fullmatch(stamp)
    if parts is None:
        raise ValueError(stamp)
    first_s, second_s = _minute_s(parts[1], zone)
    # When summer time ends an hour comes twice. Only a live frame is taken to be of the second.
    minute_s = second_s if abs(second_s - now_s) < 600 else first_s
    return minute_s + int(parts[2]) + int(parts[3] or 0) / 1000


@lru_cache(maxsize=4096)
def _minute_s(minute: str, zone: ZoneInfo) -> tuple[float, float]:
    local = datetime.fromisoformat(f"{minute[:8]}T{minute[8:]}").replace(tzinfo=zone)
    return local.timestamp(), local.replace(fold=1).timestamp()
