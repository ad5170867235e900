"""Copying a whole database, which is also how backups are made and restored. A backup is a SQLite file."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Connection, Double, Integer, LargeBinary, Table, delete, func, insert, select

from downwind.errors import ConflictError
from downwind.storage import bulk, schema
from downwind.storage.database import Database, open_database
from downwind_models.errors import InputError

Progress = Callable[[int, int], None]


def copy(source: Database, target: Database, progress: Progress) -> int:
    """All of one moment of `source` into an unused `target`, or nothing. Answers the number of readings."""
    if source.url == target.url:
        raise InputError("the source and the target are the same database")
    with source.read() as reading, target.write() as transaction:
        writing = transaction.connection
        for table in (schema.sites, schema.users, schema.tokens):
            if writing.execute(select(table).limit(1)).first():
                raise ConflictError(
                    f"{target.url} already has {table.name}; give a new database or data folder"
                )
        total = int(reading.scalar(select(func.sum(schema.track_parts.c.readings))) or 0)
        done = 0
        writing.execute(delete(schema.ledger))
        for table in schema.metadata.sorted_tables:
            size = 8 if any(isinstance(column.type, LargeBinary) for column in table.c) else 10_000
            for rows in reading.execute(select(table).execution_options(yield_per=size)).partitions():
                _insert(writing, table, rows)
                done += len(rows) * (table is schema.readings)
                progress(done, total)
    return done


def back_up(source: Database, file: Path, progress: Progress) -> None:
    """Safe while the server runs. The file appears only when it is whole."""
    if file.exists():
        raise ConflictError(f"{file} exists; give a new name")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            partial = Path(folder) / "backup.db"
            if source.is_sqlite:
                with source.engine.connect() as connection:
                    connection.exec_driver_sql("VACUUM INTO ?", (str(partial),))
            else:
                with closing(open_database(f"sqlite:///{partial}")) as target:
                    copy(source, target, progress)
            with closing(sqlite3.connect(partial)) as single:  # one file, flushed to the disk
                single.execute("PRAGMA journal_mode=DELETE")
                single.execute("PRAGMA user_version=0")
            partial.chmod(0o600)
            partial.rename(file)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None


def restore(file: Path, target: Database, progress: Progress) -> int:
    """The backup is left as it is: it is a copy that gets migrated, if it is from an earlier version."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            twin = shutil.copyfile(file, Path(folder) / "backup.db")
            with closing(sqlite3.connect(twin)) as check:
                check.execute("SELECT version_num FROM alembic_version, ledger")
                if (found := check.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                    raise sqlite3.DatabaseError(found)
        except OSError as error:
            raise InputError(f"cannot read {file}: {error.strerror}") from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{file} is not a whole Downwind backup: {error}") from None
        with closing(open_database(f"sqlite:///{twin}")) as source:
            return copy(source, target, progress)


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
