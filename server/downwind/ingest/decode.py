"""JSON messages and loose fields to readings.

A message in Downwind's exact form is decoded in one call. Any other is taken field by field, so that
one bad value costs neither its reading nor its neighbours.
"""

import re
from datetime import datetime
from functools import lru_cache
from math import inf, isfinite, isnan, nan
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

import msgspec
from pydantic_core import from_json

from downwind.devices.terminal import SideKey, Terminal
from downwind.ingest.reading import MAX_READINGS_A_MESSAGE, Decoded, Problem, Reading, SentStatus
from downwind_models.gas.gases import GAS_IDS, UNITS, GasId

GAS_KEYS = tuple(f"{gas}_{unit}" for unit in UNITS for gas in GAS_IDS)
STATUS_KEYS = tuple(f"{gas}_status" for gas in GAS_IDS)
SIDE_KEYS: tuple[str, ...] = get_args(SideKey)

_STATUSES: tuple[str, ...] = get_args(SentStatus)
_ALIASES = {"ts": "time", "timestamp": "time", "latitude": "lat", "longitude": "lon", "lng": "lon"}
_NAMES_A_GAS = re.compile(f"({'|'.join(GAS_IDS)})(?![a-z0-9])")
_ALL_OK = ("ok",) * len(GAS_IDS)

_decode_exact = msgspec.json.Decoder(Reading | list[Reading]).decode
_gases = attrgetter(*GAS_KEYS)
_statuses = attrgetter(*STATUS_KEYS)


def read_json(payload: bytes, terminal: Terminal, into: Decoded, *, thingsboard: bool = False) -> None:
    """Append a message's readings and problems. Never raises.

    Pass `thingsboard` for its topic, where `[{"a": 1}, {"b": 2}]` is one reading and not two.
    """
    try:
        exact = _decode_exact(payload)
    except (msgspec.DecodeError, ValueError):
        pass
    else:
        if isinstance(exact, Reading):
            if exact.so2_ppm == exact.so2_ppm or _says_something(exact):
                into.readings.append(exact)
                return
        elif not thingsboard and len(exact) <= MAX_READINGS_A_MESSAGE and all(map(_says_something, exact)):
            into.readings.extend(exact)
            return
    _read_loosely(payload, terminal, into, thingsboard)


def read_fields(
    fields: dict[str, object], terminal: Terminal, into: Decoded, message: bytes, position: int | None = None
) -> None:
    """Append the reading that `fields` hold, and a problem if any of them could not be used."""
    taken: dict[str, Any] = {}
    faults: list[str] = []
    unusable: dict[GasId, str] = {}
    for name, value in fields.items():
        key = _meaning(terminal, name)
        if key is None or value is None:
            continue
        try:
            if key.kind == "number":
                taken[key.field] = _finite(value)
            elif key.kind == "status":
                taken[key.field] = _status(value)
            elif key.kind == "time":
                taken["time"] = _time(value, terminal)
            elif key.kind == "landed":
                taken["landed"] = str(value).lower() in ("true", "1", "1.0")
            elif key.gas:
                unusable[key.gas] = name
        except (ValueError, OverflowError) as error:
            faults.append(f"{name}: {error}")
            if key.kind == "time":
                taken["time"] = 0.0  # as from a clock that was never set
            elif key.gas:
                unusable[key.gas] = ""
                if value == inf:
                    taken[f"{key.gas}_status"] = "over_range"

    usable = _says_something(Reading(**taken)) if unusable else True
    for gas, name in unusable.items():
        if any(f"{gas}_{unit}" in taken for unit in UNITS) and name:
            continue  # a second key about a gas that did arrive, such as its raw voltage
        if name:
            faults.append(
                f"{name} has no unit: send it as {gas}_ppm, _ppb, _mg_m3 or _ug_m3, "
                f"or map the key and set the {gas} channel's unit on the device"
            )
        # Whatever that sensor saw, the other gases must not make the reading safe.
        if taken.get(f"{gas}_status", "ok") == "ok":
            taken[f"{gas}_status"] = "fault"

    reading = Reading(**taken)
    stored = usable and _says_something(reading)
    if stored:
        into.readings.append(reading)
    elif not faults:
        faults.append(
            f"no gas among the keys {', '.join(list(fields)[:12]) or '(none)'}; send such as so2_ppm"
        )
    if faults:
        into.problems.append(Problem("; ".join(faults[:6]), message, position, stored))


def _says_something(reading: Reading) -> bool:
    return not all(map(isnan, _gases(reading))) or _statuses(reading) != _ALL_OK or reading.landed


def _read_loosely(payload: bytes, terminal: Terminal, into: Decoded, thingsboard: bool) -> None:
    try:
        # C firmware often sends a string's closing zero. The parser refuses nesting past 200.
        message = from_json(payload.removeprefix(b"\xef\xbb\xbf").rstrip(b"\0"))
    except ValueError as error:
        into.problems.append(Problem(f"not JSON: {error}", payload))
        return
    items = message if isinstance(message, list) else [message]
    if len(items) > MAX_READINGS_A_MESSAGE:
        reason = f"{len(items):,} readings in one message; the limit is {MAX_READINGS_A_MESSAGE:,}"
        into.problems.append(Problem(reason, payload))
        return
    if thingsboard:
        items = _joined(items)
    for position, item in enumerate(items):
        if not isinstance(item, dict):
            into.problems.append(Problem("a reading must be a JSON object", payload, position))
        else:
            values = item.get("values")
            read_fields(
                item | values if isinstance(values, dict) else item, terminal, into, payload, position
            )


def _joined(items: list[Any]) -> list[Any]:
    """Objects that share no key are the parts of one reading."""
    if not items or not all(isinstance(item, dict) for item in items):
        return items
    whole = {key: value for item in items for key, value in item.items()}
    return [whole] if len(whole) == sum(map(len, items)) else items


class _Key(NamedTuple):
    kind: Literal["number", "status", "time", "landed", "no unit"]
    field: str
    gas: GasId | None = None


_KNOWN = {
    "time": _Key("time", "time"),
    "landed": _Key("landed", "landed"),
    **{key: _Key("number", key) for key in SIDE_KEYS},
    **{f"{gas}_{unit}": _Key("number", f"{gas}_{unit}", gas) for gas in GAS_IDS for unit in UNITS},
    **{f"{gas}_status": _Key("status", f"{gas}_status", gas) for gas in GAS_IDS},
}


def _meaning(terminal: Terminal, name: str) -> _Key | None:
    return _KNOWN.get(name) or (_own_meaning(terminal, name) if len(name) <= 64 else None)


@lru_cache(maxsize=65_536)
def _own_meaning(terminal: Terminal, name: str) -> _Key | None:
    name = name.strip().lower()
    own = {key.lower(): meaning for key, meaning in terminal.settings.keys.items()}
    name = own.get(name) or _ALIASES.get(name, name)
    if name in _KNOWN:
        return _KNOWN[name]
    named = _NAMES_A_GAS.match(name)
    if not named:
        return None
    gas = next(gas for gas in GAS_IDS if gas == named[1])
    channel = terminal.settings.channels.get(gas)
    if name == gas and channel and channel.unit:
        return _KNOWN[f"{gas}_{channel.unit}"]
    return _Key("no unit", name, gas)


def _finite(value: object) -> float:
    number = nan
    if isinstance(value, float | int | str) and not isinstance(value, bool):
        try:
            number = float(value)
        except ValueError:
            number = nan
    if not isfinite(number):
        raise ValueError(f"{value!r:.40} is not a number")
    return number


def _status(value: object) -> str:
    status = str(value).strip().lower()
    if status not in _STATUSES:
        raise ValueError(f"{value!r:.40} is none of {', '.join(_STATUSES)}")
    return status


def _time(value: object, terminal: Terminal) -> float | datetime:
    if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
        try:
            value = datetime.fromisoformat(value.strip().upper())
        except ValueError:
            raise ValueError(f"{value!r:.40} is neither RFC 3339 nor Unix time") from None
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=terminal.timezone)
    return _finite(value)
