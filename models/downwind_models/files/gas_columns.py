"""The gas columns of a table: values, units and statuses."""

from dataclasses import dataclass
from math import nan

import numpy as np
from numpy.typing import NDArray

from downwind_models.errors import InputError
from downwind_models.files.headers import Meaning
from downwind_models.files.status_columns import gas_status, row_status, worsen
from downwind_models.files.table import Table
from downwind_models.gas.gases import GASES, UNITS, Gas, Unit
from downwind_models.gas.grades import Status
from downwind_models.gas.quality.channels import ERROR_CODES_FROM
from downwind_models.gas.quality.words import gas_cell, of_each_gas

PPM_PER = np.array([[gas.ppm_per(unit) for unit in UNITS] for gas in GASES])

_NO_UNIT = -1


@dataclass(frozen=True)
class _Channel:
    values: NDArray[np.float64]
    units: NDArray[np.int8]
    status: NDArray[np.int8]


def read_gases(
    table: Table, meanings: dict[int, Meaning], given: dict[str, Unit], notes: list[str]
) -> tuple[NDArray[np.float64], NDArray[np.int8], NDArray[np.int8], set[int]]:
    """Values, units and statuses, a column a gas, and the table's columns that they came from."""
    shape = (len(GASES), len(table.line))
    values, units, status = np.full(shape, nan), np.zeros(shape, np.int8), np.zeros(shape, np.int8)
    used: set[int] = set()
    unitless: dict[str, str] = {}
    for at, gas in enumerate(GASES):
        columns = columns_of(gas, meanings)
        used.update(columns)
        for column in columns:
            unit = _unit_of(table.names[column], meanings[column], given)
            channel = _read_channel(table, column, unit, notes)
            if (np.isfinite(channel.values) & (channel.units == _NO_UNIT)).any():
                unitless[gas.id] = table.names[column]
            channel.units[channel.units == _NO_UNIT] = 0
            higher: NDArray[np.bool_] | slice = slice(None)
            if column != columns[0]:
                ppm = channel.values * PPM_PER[at, channel.units]
                higher = (ppm > values[at] * PPM_PER[at, units[at]]) | np.isnan(values[at])
            values[at, higher], units[at, higher] = channel.values[higher], channel.units[higher]
            worsen(status[at], channel.status)
        if len(columns) > 1:
            # One sensor's fault must not hide what another measured.
            status[at, np.isfinite(values[at]) & (status[at] != Status.OVER_RANGE)] = Status.OK
            names = ", ".join(table.names[column] for column in columns)
            notes.append(f"{gas.label} is in several columns ({names}); each row takes the highest.")
        for column, each in meanings.items():
            if (each.kind, each.name) == ("status", gas.id):
                used.add(column)
                worsen(status[at], gas_status(table, column, each, notes))
    for column, each in meanings.items():
        if (each.kind, each.name) == ("role", "status"):
            used.add(column)
            told = np.array([of_each_gas(one) for one in Status], np.int8)[row_status(table, column, each)]
            worsen(status, told * np.isfinite(values))
    if unitless:
        example = ",".join(f"{gas}=UNIT" for gas in unitless)
        raise InputError(
            f"No unit is given for {', '.join(map(repr, unitless.values()))}. Give it with "
            f"--units {example}, where UNIT is ppm, ppb, mg/m3 or ug/m3, or in the header, as in so2_ppm."
        )
    return values.T, units.T, status.T, used


def columns_of(gas: Gas, meanings: dict[int, Meaning]) -> list[int]:
    """Those with a unit; failing that, those that are plainly the gas; failing that, any that may be."""
    ranks = {
        column: 0 if each.other_unit else 3 if each.gas_units else 2 if each.plain else 1
        for column, each in meanings.items()
        if (each.kind, each.name) == ("gas", gas.id)
    }
    return [column for column, rank in ranks.items() if rank == max(ranks.values())]


def _unit_of(name: str, meaning: Meaning, given: dict[str, Unit]) -> Unit | None:
    if meaning.other_unit:
        raise InputError(f"The unit of {name!r} is not ppm, ppb, mg/m3 or ug/m3. Convert the column to one.")
    if len(meaning.gas_units) > 1:
        raise InputError(f"The column {name!r} names two units. Leave the right one.")
    stated = next(iter(meaning.gas_units), None)
    if stated and given.get(meaning.name, stated) != stated:
        raise InputError(
            f"--units gives {given[meaning.name]} for {meaning.name}, but its column is {name!r}. "
            "Leave it out of --units, or correct the header."
        )
    return stated or given.get(meaning.name) or given.get("")


def _read_channel(table: Table, column: int, unit: Unit | None, notes: list[str]) -> _Channel:
    numbers = table.numbers(column)
    values = numbers.values
    units = np.full(len(values), _NO_UNIT if unit is None else UNITS.index(unit), np.int8)
    status = np.zeros(len(values), np.int8)
    below = np.zeros(len(values), np.bool_)
    for form, rows, found in numbers.worded:
        cell = gas_cell(form)
        status[rows], below[rows] = cell.status, cell.below_detection
        if cell.has_number:
            values[rows] = found
        elif cell.below_detection:
            values[rows], units[rows] = 0, np.maximum(units[rows], 0)
        if cell.unit:
            units[rows] = UNITS.index(cell.unit)
    status[(table.width <= column) | (values <= ERROR_CODES_FROM)] = Status.FAULT
    table.note(notes, column, status == Status.FAULT, "unreadable or cut off, taken as a fault")
    table.note(notes, column, status == Status.OVER_RANGE, "over the sensor's range")
    table.note(notes, column, below, "below detection, taken at the stated bound or else at zero")
    return _Channel(values, units, status)
