"""Copying a whole database into another, of either kind."""

import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from sqlalchemy import Connection, Double, Integer, LargeBinary, Table, delete, func, insert, select

from downwind.errors import ConflictError
from downwind.storage import bulk, schema
from downwind.storage.database import Database
from downwind_models.errors import InputError

Progress = Callable[[int, int], None]


def copy(source: Database, target: Database, progress: Progress) -> int:
    """All of one moment of `source` into an unused `target`, or nothing. Answers the number of readings."""
    if source.url == target.url:
        raise InputError("the source and the target are the same database")
    refuse_used(target)
    with source.read() as reading:
        total = int(reading.scalar(select(func.sum(schema.track_parts.c.readings))) or 0)
        if source.is_sqlite and target.is_sqlite:
            with target.engine.connect() as writing:
                _sqlite_of(reading).backup(_sqlite_of(writing))
        else:
            with target.write() as transaction:
                _copy_rows(reading, transaction.connection, lambda done: progress(done, total))
    return total


def refuse_used(target: Database) -> None:
    with target.read() as connection:
        for table in (schema.sites, schema.users, schema.tokens, schema.audit):
            if connection.execute(select(table).limit(1)).first():
                raise ConflictError(
                    f"{target.url} already has {table.name}; give a new database or data folder"
                )


def _sqlite_of(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _copy_rows(reading: Connection, writing: Connection, progress: Callable[[int], None]) -> None:
    done = 0
    writing.execute(delete(schema.ledger))
    for table in schema.metadata.sorted_tables:
        size = 8 if any(isinstance(column.type, LargeBinary) for column in table.c) else 10_000
        for rows in reading.execute(select(table).execution_options(yield_per=size)).partitions():
            _insert(writing, table, rows)
            done += len(rows) * (table is schema.readings)
            progress(done)


def _insert(connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
    names = table.c.keys()
    if not all(isinstance(column.type, Integer | Double) for column in table.c):
        connection.execute(insert(table), [dict(zip(names, row, strict=True)) for row in rows])
        return
    columns = {
        column.name: np.array(values, float if column.nullable else np.int64)
        for column, values in zip(table.c, zip(*rows, strict=True), strict=True)
    }
    bulk.insert(connection, table, columns)
