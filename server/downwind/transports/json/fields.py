"""The keys and values of one reading, taken one by one, so that a bad value costs nothing but itself."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from itertools import repeat
from math import inf, isfinite, isnan, nan
from operator import attrgetter
from typing import Any, NamedTuple, get_args

from downwind.pipeline.reading import GAS_KEYS, STATUS_KEYS, Decoded, Problem, Reading, SentGas, SentStatus
from downwind.registry.devices import Terminal
from downwind.transports.json.keys import OWN_KEYS, Key, key_of
from downwind_models.errors import InputError
from downwind_models.files.numbers import read_cell
from downwind_models.gas.catalogue import PAPER_GAS_IDS
from downwind_models.gas.gases import UNITS, Gas
from downwind_models.gas.grades import STATUS_NAMES, Status
from downwind_models.gas.quality.conversion import Conversion, conversion, is_worse, may_poison
from downwind_models.gas.quality.other_gases import as_listed
from downwind_models.gas.quality.spelling import WrittenUnit
from downwind_models.gas.quality.words import YES_OR_NO, denies_fix, gas_cell, of_each_gas, status_word, worst
from downwind_models.messages import Message, clauses, listed, tr

MAX_UNUSED_KEYS = 100

_NUMBER_KEYS = {
    name for name, key in OWN_KEYS.items() if key.kind in ("gas", "side", "time") and key.field == name
}
_DEFAULTS = {name: repeat(getattr(Reading(), name)) for name in Reading.__struct_fields__}
_STATUSES: tuple[str, ...] = get_args(SentStatus)
_ALL_OK = ("ok",) * len(PAPER_GAS_IDS)
_gases = attrgetter(*GAS_KEYS)
_statuses = attrgetter(*STATUS_KEYS)


class GasValue(NamedTuple):
    number: float  # NaN if there is none
    status: Status = Status.OK
    unit: WrittenUnit | None = None  # if the value states its own


class GasValues(list[GasValue]):
    """Several values under one key, which have been read already, such as HJ 212's `-Avg` and `-Max`."""


def read_fields(
    fields: dict[str, Any],
    terminal: Terminal,
    into: Decoded,
    message: bytes,
    position: int | None = None,
    *,
    other_gases: Collection[str] = (),
) -> None:
    """Append the reading that `fields` hold, and a problem if any of them could not be used."""
    if not other_gases and _are_plain_numbers(fields) and says_something(plain := Reading(**fields)):
        into.readings.append(plain)
        return
    draft = _Draft(terminal, other_gases)
    taken = draft.taken
    for name, value in fields.items():
        key = key_of(terminal, name)
        if type(value) is float and key.kind in ("gas", "side") and _is_usual(key, value, taken):
            taken[key.field] = value
        elif value is not None:
            draft.take(name, key, value)
    reading = draft.finish()
    faults = draft.faults
    if reading is not None:
        into.readings.append(reading)
    elif not faults:
        sent = listed(name[:64] for name in list(fields)[:12]) or tr("(none)")
        faults.append(tr("no gas among the keys {keys}; send such as so2_ppm", keys=sent))
    if faults:
        into.problems.append(Problem(clauses(*faults[:6]), message, position, reading is not None))
    if draft.unused:
        note_unused(draft.unused, into)


def plain_readings(columns: dict[str, list[float]]) -> list[Reading] | None:
    """The readings that these finite numbers make. Returns None unless all are fields of `Reading`."""
    if not columns.keys() <= _NUMBER_KEYS:
        return None
    return list(map(Reading, *[columns.get(name) or default for name, default in _DEFAULTS.items()]))


def not_a_number(key: str, value: object) -> Message:
    return tr("{key}: {value!r:.40} is not a number", key=key, value=value)


def says_something(reading: Reading) -> bool:
    has_gas = bool(reading.more_gases) or not all(map(isnan, _gases(reading)))
    has_wind = not (isnan(reading.wind_from_deg) and isnan(reading.wind_speed_ms))
    return has_gas or has_wind or _statuses(reading) != _ALL_OK or reading.landed


def note_unused(names: Iterable[str], into: Decoded) -> None:
    for name in names:
        if len(into.unused_keys) < MAX_UNUSED_KEYS and name.strip():
            into.unused_keys.add(as_listed(name))


def gas_value(value: object, gas: Gas) -> GasValue:
    """A number, or any word that a file's cell may hold.

    A file has to write something where nothing was measured, such as NA. A terminal leaves the key out,
    so from a terminal such a mark is a fault.
    """
    if isfinite(number := _number(value)):
        return GasValue(number)
    if isinstance(value, str):
        return worded_gas_value(value, gas)
    return GasValue(nan, Status.OVER_RANGE if number == inf else Status.FAULT)


def worded_gas_value(text: str, gas: Gas) -> GasValue:
    form, number = read_cell(text, None) or ("", nan)
    cell = gas_cell(form, gas)
    return GasValue(number if cell.has_number else 0 if cell.below_detection else nan, cell.status, cell.unit)


def _are_plain_numbers(fields: dict[str, Any]) -> bool:
    """Whether they are fields of `Reading` just as they are, as those of most HJ 212 frames are."""
    values = fields.values()
    return fields.keys() <= _NUMBER_KEYS and set(map(type, values)) == {float} and isfinite(sum(values))


def _is_usual(key: Key, value: float, taken: dict[str, Any]) -> bool:
    return key.plain and key.factor == 1 and -inf < value < inf and key.field not in taken and key.field != ""


class _Draft:
    """A reading while its keys are being read. `taken` holds fields of `Reading`."""

    def __init__(self, terminal: Terminal, other_gases: Iterable[str]) -> None:
        self.terminal = terminal
        self.taken: dict[str, Any] = {}
        self.further: dict[str, SentGas] = {}  # the values of the gases that have no field there
        # For each gas that a key named, the gases that its values are stored as. CH4 in %LEL is `lel`.
        self.stored_as: defaultdict[str, set[str]] = defaultdict(set)
        self.faults: list[Message] = []
        self.unused: list[str] = []
        self.unreadable: list[str] = []  # the gases whose value was no number
        self.other_gases = set(other_gases)
        self.statuses: dict[str, Status] = {}
        self.of_reading = Status.OK
        # Keys such as so2_mv or so2_b_ppm, which matter only if no surer key gives their gas.
        self.spare: list[tuple[str, Key, object]] = []
        # What a further gas's status means depends on whether that gas came too.
        self.further_statuses: list[tuple[str, Key, object]] = []

    def take(self, name: str, key: Key, value: object) -> None:
        try:
            if key.kind == "gas" and key.plain:
                self._take_gas(name, key, value)
            elif key.kind == "side":
                self.taken[key.field] = _finite(value) * key.factor
            elif key.kind == "time":
                self.taken["time"] = 0.0  # An unreadable time is as from a clock that was never set.
                self.taken["time"] = _time(value, self.terminal)
            elif key.kind in ("gas", "no unit"):
                self.spare.append((name, key, value))
            elif key.kind == "status" and key.gas and key.gas not in PAPER_GAS_IDS:
                self.further_statuses.append((name, key, value))
            elif key.kind == "status":
                self._take_status(name, key, value, key.gas)
            elif key.kind == "other gas" and key.gas and self._states_its_unit(key, value):
                self._take_gas(name, key, value)
            elif key.kind == "landed":
                self.taken["landed"] = YES_OR_NO.get(str(value).lower(), False)
            elif key.kind == "fix":
                if denies_fix(key.field, str(value)):
                    self.taken["fix"] = False
            elif key.kind == "other gas" or (
                key.kind == "other status" and status_word(str(value), key.yes_means) == Status.OVER_RANGE
            ):
                self.other_gases.add(as_listed(name))
            else:
                self.unused.append(name)
        except InputError as error:
            self.faults.append(tr("{field}: {problem}", field=name, problem=error.message))

    def finish(self) -> Reading | None:
        """Returns None if the fields say nothing about the air."""
        taken = self.taken
        unitless = self._take_spare_keys() if self.spare else ()
        for name, key, value in self.further_statuses:
            self._take_further_status(name, key, value)
        for gas in self.unreadable:  # One sensor's fault must not hide what another measured.
            if not (self.statuses.get(gas) or self._has_value(gas)):
                self.statuses[gas] = Status.FAULT
        if self.of_reading:
            for gas in (*filter(self._has_value, PAPER_GAS_IDS), *self.further):
                if self.of_reading == Status.OVER_RANGE or not self.statuses.get(gas):
                    self.statuses[gas] = of_each_gas(self.of_reading)
        for gas, status in self.statuses.items():
            # Only the server finds a sensor frozen. A terminal's word for it counts for as much.
            status = Status.UNVOUCHED if status == Status.FROZEN else status
            if gas in PAPER_GAS_IDS:
                taken[f"{gas}_status"] = STATUS_NAMES[status]
            elif status:
                self.further[gas] = self.further.get(gas, SentGas(gas, nan))._replace(status=status.value)
        if self.further:
            taken["more_gases"] = tuple(sorted(self.further.values()))
        reading = Reading(**taken, other_gases=tuple(sorted(self.other_gases)))
        if not (says_something(reading) or self.other_gases):
            return None
        for gas in unitless:  # Whatever that sensor saw, the other gases must not make the reading safe.
            if not self.statuses.get(gas):
                setattr(reading, f"{gas}_status", "fault")
        return reading

    def _take_gas(self, name: str, key: Key, value: object) -> None:
        usual = key.conversion
        if (
            usual
            and usual.gas.id == key.gas
            and usual.factor == 1
            and type(value) is float
            and isfinite(value)
        ):
            self.stored_as[key.gas].add(key.gas)
            self._keep_worse(usual, value)
            return
        gas = self.terminal.catalogue[key.gas]
        for number, status, unit in value if isinstance(value, GasValues) else [gas_value(value, gas)]:
            says_less = unit == "percent" and key.unit in ("pct", "lel")
            found = conversion(gas, unit) if unit and not says_less else key.conversion
            if found is None:
                self.other_gases.add(as_listed(name))
                continue
            self.stored_as[gas.id].add(found.gas.id)
            if status == Status.FAULT:
                self.unreadable.append(found.gas.id)
                self.faults.append(not_a_number(name, value))
            elif status:
                self._worsen(found.gas.id, status)
            if found.gas is not gas and may_poison(gas, found, number):
                self._worsen(found.gas.id, Status.UNVOUCHED)
            if not isnan(number):
                self._keep_worse(found, float(found.apply(number)))

    def _keep_worse(self, found: Conversion, number: float) -> None:
        """Of two values of one gas, the worse counts."""
        gas, unit = found.gas, UNITS[found.unit]
        if gas.id in PAPER_GAS_IDS:
            field = f"{gas.id}_{unit}"
            self.taken[field] = max(number, self.taken.get(field, number))
            return
        earlier = self.further.get(gas.id)
        if earlier is None or is_worse(
            gas, number * gas.ppm_per(unit), earlier.value * gas.ppm_per(UNITS[earlier.unit])
        ):
            self.further[gas.id] = SentGas(gas.id, number, found.unit)

    def _states_its_unit(self, key: Key, value: object) -> bool:
        return isinstance(value, str) and bool(gas_value(value, self.terminal.catalogue[key.gas]).unit)

    def _take_further_status(self, name: str, key: Key, value: object) -> None:
        """With no value of its gas, a key such as `no_fault` or `mic_status` may be about something else."""
        status, gases = status_word(str(value), key.yes_means), self.stored_as.get(key.gas)
        if gases is None and (self._is_set_aside(name) or (key.look_alike and not (key.plain and status))):
            self.take(name, Key("other status", yes_means=key.yes_means), value)
        else:
            for gas in gases or [key.gas]:
                self._take_status(name, key, value, gas)

    def _is_set_aside(self, name: str) -> bool:
        return as_listed(name) in map(as_listed, self.terminal.settings.set_aside)

    def _take_status(self, name: str, key: Key, value: object, gas: str) -> None:
        status = status_word(str(value), key.yes_means)
        if not gas:  # It may tell of the flight instead, so only a sensor's words count.
            self.of_reading = worst(self.of_reading, status or Status.OK)
        elif status is not None:
            self._worsen(gas, status)
        elif key.plain or not self._is_set_aside(name):
            # Under a maker's own key it may be the maker's code for a sound sensor, so a hazard stands.
            self._worsen(gas, Status.FAULT if key.plain else Status.UNVOUCHED)
            self.faults.append(
                tr(
                    "{key}: {value!r:.40} is none of {statuses}",
                    key=name,
                    value=value,
                    statuses=listed(_STATUSES),
                )
            )

    def _take_spare_keys(self) -> list[str]:
        """Returns the gases that came only with no unit."""
        arrived = set(filter(self._has_value, PAPER_GAS_IDS))
        for name, key, value in self.spare:
            if key.kind == "gas" and key.gas not in arrived:
                self._take_gas(name, key, value)
        unitless = []
        for name, key, _ in self.spare:
            if key.gas in arrived or (key.kind == "no unit" and self._has_value(key.gas)):
                self.unused.append(name)
            elif key.kind == "no unit":
                unitless.append(key.gas)
                self.faults.append(
                    tr(
                        "{key} has no unit: send it as {gas}_ppm, _ppb, _mg_m3 or _ug_m3, "
                        "or map the key and set the {gas} channel's unit on the device",
                        key=name,
                        gas=key.gas,
                    )
                )
        return unitless

    def _has_value(self, gas: str) -> bool:
        return gas in self.further or any(f"{gas}_{unit}" in self.taken for unit in UNITS)

    def _worsen(self, gas: str, status: Status) -> None:
        self.statuses[gas] = worst(self.statuses.get(gas, Status.OK), status)


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, float | int | str):
        return nan
    try:
        return float(value)
    except (ValueError, OverflowError):
        return nan


def _finite(value: object) -> float:
    if not isfinite(number := _number(value)):
        raise InputError(tr("{value!r:.40} is not a number", value=value))
    return number


def _time(value: object, terminal: Terminal) -> float | datetime:
    if isinstance(value, str) and not value.replace(".", "", 1).isdigit():
        try:
            value = datetime.fromisoformat(value.strip().upper())
        except ValueError:
            raise InputError(tr("{value!r:.40} is neither RFC 3339 nor Unix time", value=value)) from None
    if isinstance(value, datetime):
        return value if value.tzinfo else value.replace(tzinfo=terminal.timezone)
    return _finite(value)
