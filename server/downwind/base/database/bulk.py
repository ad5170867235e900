"""Inserting many rows of numbers at once.

PyMySQL escapes each value in Python, which costs more than the database's own work. Numbers need no
escaping, so for MySQL they are rendered in one go. Nothing but numbers and bytes can come this way.
"""

from binascii import hexlify
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection, Table

from downwind.base.database.mysql_ahead import without_waiting
from downwind.base.database.sizes import STATEMENT_BYTES

Columns = Mapping[str, NDArray[Any]]


def insert(connection: Connection, table: Table, columns: Columns, *, replace: bool = False) -> None:
    """NaN becomes NULL; infinities are refused. A column of objects must hold `bytes` or None.

    In a writer's transaction on MySQL, an error may be raised by the next statement or by the commit.
    """
    whole = [name for name, values in columns.items() if values.dtype.kind in "iu"]
    real = [name for name, values in columns.items() if values.dtype.kind == "f"]
    binary = {name: values.tolist() for name, values in columns.items() if values.dtype.kind == "O"}
    if len(whole) + len(real) + len(binary) < len(columns) or not set(columns) <= set(table.c.keys()):
        raise TypeError(f"not all of {', '.join(columns)} are columns of numbers in {table.name}")
    blocks = [
        np.stack([columns[name] for name in own], dtype=kind)
        for own, kind in ((whole, np.int64), (real, np.float64))
        if own
    ]
    if real and np.isinf(blocks[-1]).any():
        raise ValueError(f"an infinity cannot be stored in {table.name}")
    count = blocks[0].shape[1]
    names = "`,`".join([*whole, *real, *binary])
    head = f"{'REPLACE' if replace else 'INSERT'} INTO {table.name} (`{names}`) VALUES"
    if not count:
        return
    if connection.dialect.name == "sqlite":  # it binds values far faster than it parses them
        rows = list(
            zip(*(column for block in blocks for column in block.tolist()), *binary.values(), strict=True)
        )
        connection.exec_driver_sql(f"{head} ({','.join('?' * len(columns))})", rows)
        return
    with without_waiting(connection):
        for values in _rendered(blocks, list(binary.values()), STATEMENT_BYTES - len(head)):
            connection.exec_driver_sql(f"{head} ({values})", execution_options={"no_parameters": True})


def _rendered(blocks: list[NDArray[Any]], binary: list[list[bytes | None]], most_bytes: int) -> Iterator[str]:
    """As many whole rows as fit one statement. JSON writes numbers as SQL does, and NaN as null."""
    texts = (orjson.dumps(block.T.copy(), option=orjson.OPT_SERIALIZE_NUMPY) for block in blocks)
    literals = ([b"x'%b'" % hexlify(data) if data else b"NULL" for data in column] for column in binary)
    rows = map(b",".join, zip(*(text[2:-2].split(b"],[") for text in texts), *literals, strict=True))
    values, start = b"),(".join(rows).decode(), 0
    while len(values) - start > most_bytes:
        end = values.rindex("),(", start, start + most_bytes)
        yield values[start:end]
        start = end + len("),(")
    yield values[start:]
