"""Inserting many rows of numbers at once.

PyMySQL escapes each value in Python, which costs more than the database's own work. Numbers need no
escaping, so for MySQL they are rendered in one go. Nothing but numbers and bytes can come this way.
Many new rows go as the text of a LOAD DATA, which MySQL stores in two thirds of an INSERT's time.
"""

from binascii import hexlify
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection, Table

from downwind.base.database.mysql_ahead import load, without_waiting
from downwind.base.database.sizes import STATEMENT_BYTES

Columns = Mapping[str, NDArray[Any]]

# For fewer rows, LOAD DATA's second round trip costs more than it saves.
_LOADED_FROM_ROWS = 300
_FIRST_LINES = 150
# Where values may be enclosed, the bare word NULL is read as in SQL, though only in capitals.
_AS_TEXT = "CHARACTER SET ascii FIELDS TERMINATED BY ',' ENCLOSED BY '\"'"


def insert(connection: Connection, table: Table, columns: Columns, *, replace: bool = False) -> None:
    """NaN becomes NULL; infinities are refused. A column of objects must hold `bytes` or None.

    In a writer's transaction on MySQL, an error may be raised by a later statement or by the commit.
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
    if not replace and count >= _LOADED_FROM_ROWS:
        statement = _load_statement(table, [*whole, *real], list(binary))
        if load(connection, statement, _lines(blocks, binary.values()), count):
            return
    text = b"),(".join(_rendered(blocks, binary.values(), b"x'%b'"))
    with without_waiting(connection, at_once=not replace):
        for piece in _pieces(text, STATEMENT_BYTES - len(head)):
            connection.exec_driver_sql(
                f"{head} ({piece.decode()})", execution_options={"no_parameters": True}
            )


def _load_statement(table: Table, numbers: list[str], binary: list[str]) -> str:
    fields = ",".join([*(f"`{name}`" for name in numbers), *(f"@{name}" for name in binary)])
    statement = f"LOAD DATA LOCAL INFILE '-' INTO TABLE {table.name} {_AS_TEXT} ({fields})"
    decoded = ",".join(f"`{name}` = UNHEX(@{name})" for name in binary)
    return f"{statement} SET {decoded}" if binary else statement


def _lines(blocks: list[NDArray[Any]], binary: Collection[list[bytes | None]]) -> Iterator[bytes]:
    """A few lines at a time, so that MySQL stores the first ones while the others are rendered."""
    start, count = 0, _FIRST_LINES
    while start < blocks[0].shape[1]:
        some = slice(start, start + count)
        rows = _rendered([block[:, some] for block in blocks], [column[some] for column in binary], b"%b")
        yield b"\n".join([*rows, b""]).upper()
        start, count = start + count, 4 * count


def _rendered(
    blocks: list[NDArray[Any]], binary: Iterable[list[bytes | None]], literal: bytes
) -> Iterator[bytes]:
    """Each row, with commas between its values. JSON writes numbers as SQL does, and NaN as null."""
    texts = (orjson.dumps(block.T.copy(), option=orjson.OPT_SERIALIZE_NUMPY) for block in blocks)
    literals = ([literal % hexlify(data) if data else b"null" for data in column] for column in binary)
    return map(b",".join, zip(*(text[2:-2].split(b"],[") for text in texts), *literals, strict=True))


def _pieces(text: bytes, most_bytes: int) -> Iterator[bytes]:
    """As many whole rows at a time as fit."""
    start = 0
    while len(text) - start > most_bytes:
        end = text.rindex(b"),(", start, start + most_bytes)
        yield text[start:end]
        start = end + len(b"),(")
    yield text[start:]
