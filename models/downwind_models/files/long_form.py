"""Tables with one gas a row, as OpenAQ has them, turned to one reading a row."""

from dataclasses import replace

import numpy as np
import polars as pl

from downwind_models.errors import InputError
from downwind_models.files.grid import Skipped, check_size
from downwind_models.files.headers import Meaning, meaning
from downwind_models.files.status_columns import row_status
from downwind_models.files.table import Table
from downwind_models.gas.grades import STATUS_NAMES

_WHEN = {"time", "date", "year", "month", "day", "hour", "minute", "second"}
_WHERE = {"device", "place", "lat", "lon", "height_m", "height_above_takeoff_m", "altitude_m"}


def widen(table: Table, meanings: dict[int, Meaning], notes: list[str]) -> Table:
    """Rows of one time and place become one reading, on the line of the first. Other tables pass through."""
    role = {each.name: column for column, each in reversed(meanings.items()) if each.kind == "role"}
    if not {"parameter", "value"} <= role.keys() or any(each.kind == "gas" for each in meanings.values()):
        return table
    stated = " ".join(meanings[role["value"]].gas_units)
    unit = table.text(role["unit"]).fill_null(stated) if "unit" in role else stated
    heading = (table.text(role["parameter"]).fill_null("") + " " + unit).str.strip_chars()
    found = {name: meaning(name) for name in heading.unique(maintain_order=True)}
    gases = {name: each.name for name, each in found.items() if each is not None and each.kind == "gas"}
    if not gases:
        raise InputError(f"The column {table.names[role['parameter']]!r} names none of the six gases.")
    check_size(len(table.line), len(table.names) + len(gases))
    ours = heading.is_in(list(gases))
    if not ours.all():
        others = table.text(role["parameter"]).filter(~ours)
        names = ", ".join(others.fill_null("(none)").unique(maintain_order=True).head(20))
        notes.append(f"{len(others):,} rows hold other quantities and are not used: {names}.")

    cut = ours & pl.Series(table.width <= max(role["value"], role.get("unit", 0)))
    skipped = table.skipped + [Skipped(int(line), "it is cut short") for line in table.line[cut.to_numpy()]]
    columns = table.cells.columns
    rows = table.cells.with_columns(heading=heading, line=table.line)
    of_status = list(dict.fromkeys(gases.values())) if "status" in role else []
    if of_status:
        told = row_status(table, role["status"], meanings[role["status"]])
        rows = rows.with_columns(status=pl.Series(STATUS_NAMES).gather(told))
    rows = rows.filter(ours & ~cut)
    timed = any(each.name in _WHEN for each in meanings.values())
    keys = (
        [columns[at] for at, each in meanings.items() if each.name in _WHEN | _WHERE] if timed else ["line"]
    )
    # A gas that comes again at the same time and place starts another reading, so that none is lost.
    gas = pl.col("heading").replace_strict(gases)
    rows = rows.with_columns(repeat=pl.int_range(pl.len()).over(*keys, gas))
    rows = rows.with_columns(reading=pl.col("line").min().over(*keys, "repeat"))
    spread = [role.get(name) for name in ("parameter", "value", "unit", "status")]
    kept = [at for at in range(len(columns)) if at not in spread]
    value = pl.col(columns[role["value"]])
    wide = rows.group_by("reading", "repeat", maintain_order=True).agg(
        *(pl.col(columns[at]).first() for at in kept),
        *(value.filter(pl.col("heading") == name).first().alias(f"gas {name}") for name in gases),
        *(pl.col("status").filter(gas == name).first().alias(f"status {name}") for name in of_status),
    )
    headings = [table.names[at] for at in kept] + list(gases) + [f"{name} status" for name in of_status]
    return replace(
        table,
        names=headings,
        header=headings,
        cells=wide.drop("reading", "repeat"),
        line=wide["reading"].to_numpy(),
        width=np.full(wide.height, wide.width),
        skipped=sorted(skipped),
    )
