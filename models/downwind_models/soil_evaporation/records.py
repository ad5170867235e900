"""A table of daily records, brought to arrays in the order of its days."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from downwind_models.errors import InputError
from downwind_models.files.grid import Skipped
from downwind_models.files.headers import Meaning, knows, meanings_of
from downwind_models.files.options import FileOptions
from downwind_models.files.table import Table, read_table
from downwind_models.files.time_columns import read_time_columns
from downwind_models.files.times import DAY_MS, read_times
from downwind_models.soil_evaporation.series import Floats

MOST_ROWS = 100_000
# Accountants write negative numbers so, while hydrologists put doubtful ones in brackets.
SIGN_IN_DOUBT = ("(#)", "#-")

_LIKE_A_DATE = r"^\d{1,4}[-/.年]\d\d?[-/.月]\d{1,4}"
_OFFSET = r"(:\d\d(?:\.\d+)?)\s*(?:Z|[-+]\d\d(?::?\d\d)?)$"
_TRACE = re.compile(r"t|tr|trace|微量|<#")
# Weather services mark a gap with these too. Each may also be a real value, such as 999.9 hPa.
_HIGH_CODES = (999, 999.9, 9999, 9999.9, 99999, 999999, 32744, 32766, 32767)
_TRACE_CODE = 32700
_LARGEST = 1e30


@dataclass(frozen=True)
class Records:
    """`rows` are the table's rows that have a day, in order. Without dates, `day` counts the rows."""

    table: Table
    rows: NDArray[np.intp]
    day: Floats
    dated: bool
    date_columns: set[int]
    skipped: list[Skipped]
    notes: list[str] = field(default_factory=list)

    def values(self, column: int, *, precipitation: bool = False) -> Floats:
        """A column by day, with NaN for whatever is no number. Notes the words that it met."""
        numbers, name = self.table.numbers(column), self.table.names[column]
        values = numbers.values
        units = [each for each in numbers.worded if each.form.startswith("#")]
        # One unit in every cell changes nothing. Mixed units are not guessed at.
        unit = units[0] if len(units) == 1 and not np.isfinite(values).any() else None
        for each in numbers.worded:
            if each.form in SIGN_IN_DOUBT:
                raise InputError(
                    f"{self._first_cell(column, each.rows)} may be negative. "
                    "Write it as a plain number, with any minus sign in front."
                )
            if each is unit:
                values[each.rows] = each.values
                continue
            trace = precipitation and _TRACE.fullmatch(each.form)
            values[each.rows] = 0 if trace else np.nan
            self._note(column, each.rows, "a trace, read as 0" if trace else "no number, and read as a gap")
        if precipitation and (traces := np.flatnonzero(values == _TRACE_CODE)).size:
            values[traces] = 0
            self._note(column, traces, "a trace, read as 0")
        coded = np.isin(values, _HIGH_CODES)
        if (plain := np.abs(values[np.isfinite(values) & ~coded])).size:
            coded &= values > 5 * np.percentile(plain, 99)
        if (gaps := np.flatnonzero(coded)).size:
            values[gaps] = np.nan
            self._note(column, gaps, "a code for a gap")
        if (huge := np.flatnonzero(np.abs(values) > _LARGEST)).size:
            raise InputError(f"Line {self.table.line[huge[0]]}: {name!r} is too large to be a measurement.")
        return values[self.rows]

    def _note(self, column: int, rows: NDArray[np.int64], what: str) -> None:
        more = f", as {'are' if len(rows) > 2 else 'is'} {len(rows) - 1:,} more" if len(rows) > 1 else ""
        self.notes.append(f"{self._first_cell(column, rows)} is {what}{more}.")

    def _first_cell(self, column: int, rows: NDArray[np.int64]) -> str:
        cell, name = self.table.text(column)[int(rows[0])][:40], self.table.names[column]
        return f"Line {self.table.line[rows[0]]}: {cell!r} in {name!r}"


def read_records(path: Path, options: FileOptions, expected: list[str]) -> Records:
    """`expected` are column names, which help to find the header."""
    table = read_table(path, options, lambda name: name in expected or knows(name))
    if not 0 < len(table.line) <= MOST_ROWS:
        raise InputError(f"The table has {len(table.line):,} rows; it needs 1 to {MOST_ROWS:,}.")
    day, date_columns = _days(table, replace(options, timezone="UTC"))
    if day is None:
        rows = np.arange(len(table.line))
        note = "No column holds dates, so the rows are taken as one day after another."
        return Records(table, rows, rows.astype(float), False, set(), table.skipped, [note])
    undated = [Skipped(int(line), "it has no date that can be read") for line in table.line[np.isnan(day)]]
    rows = np.argsort(day, kind="stable")[: len(day) - len(undated)]
    if (twice := np.flatnonzero(np.diff(day[rows]) == 0)).size:
        first, second = table.line[rows[twice[0] :][:2]]
        raise InputError(
            f"Lines {first} and {second} are both of {np.datetime64(int(day[rows[twice[0]]]), 'D')}. "
            "Give one row a day, from one site."
        )
    return Records(table, rows, day[rows], True, date_columns, table.skipped + undated)


def _days(table: Table, options: FileOptions) -> tuple[Floats | None, set[int]]:
    """Each row's day since 1970 as written, whatever its zone, and the columns that tell it."""
    meanings = {at: replace(found, zone=None) for at, found in meanings_of(table.names).items()}
    for at in range(len(table.names)):
        if (table.text(at).head(100).str.contains(_LIKE_A_DATE).sum() or 0) * 2 > min(len(table.line), 100):
            meanings[at] = Meaning("role", "date")
    times, text, columns = read_time_columns(table, meanings, options)
    if text is None or text.null_count() == len(text):
        return None, set()
    if text.str.contains(_OFFSET).any():
        times = read_times(text.str.replace(_OFFSET, "$1"), options)
    if times.open_question and "--date " not in times.open_question:
        raise InputError(times.open_question)
    if np.isnan(times.unix_ms).all():
        raise InputError(f"{text.drop_nulls()[0][:40]!r} is not a date. Write dates as in 2027-01-15.")
    return np.floor(times.unix_ms / DAY_MS), columns
