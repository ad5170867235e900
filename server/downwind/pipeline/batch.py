"""Turns decoded readings, or a file's table, into rows that hold what was sent and nothing more."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, compress, starmap
from operator import itemgetter

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from downwind.base.arrays import Ints, Records
from downwind.base.database.schema import SIDE_COLUMNS
from downwind.pipeline.leftovers import Leftovers
from downwind.pipeline.problems import DeviceProblem
from downwind.pipeline.reading import GAS_KEYS, STATUS_KEYS, Reading, SentGas
from downwind.store.other_gases import number_of
from downwind.store.rows import row_dtype
from downwind_models.files.readings import ReadingTable
from downwind_models.files.rows import copy_readings
from downwind_models.gas.catalogue import Catalogue
from downwind_models.gas.gas_list import PAPER_GASES, GasList
from downwind_models.gas.gases import UNITS
from downwind_models.gas.grades import STATUS_NAMES
from downwind_models.gas.quality.flags import Flag, set_flag
from downwind_models.gas.quality.readings import reading_dtype

_SIDE = (*SIDE_COLUMNS, "height_above_takeoff_m")
_NUMBERS = (*_SIDE, "landed", "fix", *GAS_KEYS)
assert ("time", *_NUMBERS, *STATUS_KEYS, "more_gases", "other_gases") == Reading.__struct_fields__
# Slices of a reading's tuple, packed by C code: three times as fast as asking for its fields by name.
_time, _numbers = itemgetter(0), itemgetter(slice(1, 1 + len(_NUMBERS)))
_statuses = itemgetter(slice(1 + len(_NUMBERS), -2))
_more_gases, _other_gases = itemgetter(-2), itemgetter(-1)
_rare = itemgetter(slice(1 + len(_NUMBERS), None))
_NOTHING_RARE = _rare(astuple(Reading()))
_PAPER = slice(len(PAPER_GASES))
_pack = struct.Struct(f"{len(_NUMBERS)}d").pack

# As seconds this is the year 5138, and as milliseconds 1973.
_SECONDS_END = 1e11


@dataclass
class Batch:
    """Rows that have the columns of `gas_list`, with whatever else their messages held."""

    rows: Records
    gas_list: GasList
    leftovers: Leftovers
    problems: list[DeviceProblem] = field(default_factory=list)
    attempts: int = 0
    import_id: int | None = None  # the record of the import that brings it
    # Called from the writer's thread when rows have gone to the database, and it has little left to compute.
    on_sent: Callable[[], object] = lambda: None


def from_readings(readings: list[Reading], catalogue: Catalogue) -> Batch:
    count, fields, leftovers = len(readings), list(map(astuple, readings)), Leftovers()
    # Most readings have no status, and no gas beyond the paper's. `rare` are the others.
    is_rare = list(map(_NOTHING_RARE.__ne__, map(_rare, fields)))
    rare, rare_at = list(compress(fields, is_rare)), np.flatnonzero(is_rare)
    more = list(map(_more_gases, rare))
    gases = PAPER_GASES.extended(
        catalogue[gas] for gas in sorted({sent[0] for own in filter(None, more) for sent in own})
    )
    rows = np.zeros(count, row_dtype(len(gases)))
    numbers = np.frombuffer(b"".join(starmap(_pack, map(_numbers, fields)))).reshape(count, len(_NUMBERS))
    for column, name in enumerate(_SIDE):
        rows[name] = numbers[:, column]
    rows["hashed_height_m"] = rows["height_m"]
    set_flag(rows, Flag.LANDED, numbers[:, len(_SIDE)] != 0)
    set_flag(rows, Flag.NO_FIX, numbers[:, len(_SIDE) + 1] == 0)
    _take_gases(rows, numbers[:, -len(GAS_KEYS) :].reshape(count, len(UNITS), len(PAPER_GASES)))
    if gases is not PAPER_GASES:
        _take_more_gases(rows, gases, rare_at, more)

    times = map(_time, fields)
    sent = np.array([time.timestamp() if type(time) is datetime else time for time in times], float)
    sent = np.clip(sent, -(2**52), 2**52)
    rows["sent_ms"] = np.rint(np.where(sent < _SECONDS_END, sent * 1000, sent))

    if rare:
        statuses = list(map(_statuses, rare))
        codes = {named: [STATUS_NAMES.index(name) for name in named] for named in set(statuses)}
        order = {named: number for number, named in enumerate(codes)}
        sent_status = np.array(list(codes.values()))[list(map(order.__getitem__, statuses))]
        rows["sent_status"][rare_at, _PAPER] = rows["hashed_status"][rare_at, _PAPER] = sent_status
    if any(others := list(map(_other_gases, rare))):
        rows["other_gases"][rare_at] = list(map(number_of, others))
        leftovers.gases |= {number_of(names): names for names in set(others) if names}
    return Batch(rows, gases, leftovers)


def from_table(table: ReadingTable, which: NDArray[np.int64]) -> Batch:
    gases = table.gas_list
    rows, leftovers = np.zeros(len(which), row_dtype(len(gases))), Leftovers()
    rows["sent_ms"] = np.rint(table.time_ms[which])
    copy_readings(rows, table, which)
    for name in set(_SIDE) - set(reading_dtype(len(gases)).names or ()):
        rows[name] = table.side[name][which] if name in table.side else np.nan
    # Version 0.1.0 took a code such as -9999 for an empty cell, and the first height of either kind.
    rows["hashed_status"] = table.status[which]
    heights = [name for name in table.side if name in ("height_m", "height_above_takeoff_m")]
    rows["hashed_height_m"] = rows[heights[0]] if heights else np.nan
    if "landed" in table.side:
        set_flag(rows, Flag.LANDED, table.side["landed"][which] > 0)
    if names := sorted(table.other_gases):
        present = np.column_stack([table.other_gases[name][which] for name in names])
        cases, of_row = np.unique(present, axis=0, return_inverse=True)
        sets = [tuple(name[:64] for name in compress(names, case)) for case in cases]
        rows["other_gases"] = np.take(list(map(number_of, sets)), of_row)
        leftovers.gases |= {number_of(each): each for each in sets if each}
    return Batch(rows, gases, leftovers)


def _take_gases(rows: Records, by_unit: NDArray[np.float64]) -> None:
    """A gas that was sent in two units counts by the higher."""
    if np.isnan(by_unit[:, 1:]).all():
        rows["value"][:, _PAPER] = by_unit[:, 0]
        return
    unit = np.where(np.isnan(by_unit), -np.inf, by_unit * PAPER_GASES.ppm_per).argmax(axis=1)
    rows["unit"][:, _PAPER] = unit
    rows["value"][:, _PAPER] = np.take_along_axis(by_unit, unit[:, None], axis=1)[:, 0]


def _take_more_gases(rows: Records, gases: GasList, which: Ints, more: list[tuple[SentGas, ...]]) -> None:
    ids, values, units, statuses = zip(*chain.from_iterable(more), strict=True)
    columns = {gas: column for column, gas in enumerate(gases.ids)}
    at = np.repeat(which, list(map(len, more))), np.array(list(map(columns.__getitem__, ids)))
    rows["value"][:, _PAPER.stop :] = np.nan
    rows["value"][at], rows["unit"][at], rows["sent_status"][at] = values, units, statuses
