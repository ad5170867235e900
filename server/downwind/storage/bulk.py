"""Inserting many rows of numbers in one statement.

A driver escapes each value in Python, which costs more than the database's own work. Numbers need no
escaping, so Polars renders them all at once. Nothing but numbers can come this way.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sqlalchemy import Connection, Table

Columns = Mapping[str, NDArray[Any]]

# Keeps a statement under MariaDB's default max_allowed_packet of 16 MiB whatever the values are.
_ROWS_A_STATEMENT = 10_000


def render(table: Table, columns: Columns, *, replace: bool = False) -> list[str]:
    """Statements that insert the rows. NaN becomes NULL; infinities are refused."""
    for name, values in columns.items():
        if name not in table.c or values.dtype.kind not in "iuf":
            raise TypeError(f"{name} is not a column of numbers in {table.name}")
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise ValueError(f"{name} holds an infinity")
    head = f"{'REPLACE' if replace else 'INSERT'} INTO {table.name} (`{'`,`'.join(columns)}`) VALUES ("
    frame = pl.DataFrame(
        {name: np.ascontiguousarray(values) for name, values in columns.items()}, nan_to_null=True
    )
    return [
        head + rows.write_csv(include_header=False, null_value="NULL", line_terminator="),(")[:-2]
        for rows in frame.iter_slices(_ROWS_A_STATEMENT)
    ]


def run(connection: Connection, statements: list[str]) -> None:
    for statement in statements:
        connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
