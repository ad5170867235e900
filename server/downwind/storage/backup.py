"""A backup is one ZIP file: the database as SQLite, and under files/ what the data folder holds for it."""

import os
import shutil
import sqlite3
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from downwind.errors import ConflictError
from downwind.jobs.files import Files
from downwind.jobs.work import flush
from downwind.storage import schema
from downwind.storage.copying import Progress, copy, refuse_used
from downwind.storage.database import Database, open_database
from downwind_models.errors import InputError

_DATABASE, _FILES = "downwind.db", "files"


def back_up(source: Database, data_dir: Path, file: Path, progress: Progress) -> None:
    """Safe while the server runs. The file appears only when it is whole."""
    if file.exists():
        raise ConflictError(f"{file} exists; give a new name")
    files = _files_of(source, data_dir)
    try:
        with TemporaryDirectory(dir=file.parent) as folder:
            database, partial = Path(folder, _DATABASE), Path(folder, "backup.zip")
            _snapshot(source, database, progress)
            # After the database, since a file is written before the row that names it, and never changed.
            paths = [path for kept in files.kept for path in sorted(kept.rglob("*"))]
            with zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
                archive.write(database, _DATABASE)
                for done, path in enumerate(paths):
                    with suppress(FileNotFoundError):  # somebody has deleted it since
                        archive.write(path, _FILES / path.relative_to(files.root))
                    progress(done, len(paths))
            database.unlink()
            partial.chmod(0o600)
            flush(Path(folder))
            partial.rename(file)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None


def restore(file: Path, target: Database, data_dir: Path, progress: Progress) -> int:
    """Answers the number of readings. A backup from an earlier version is brought up to date on the way."""
    refuse_used(target)
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=data_dir) as folder:
            unpacked = _unpacked(file, Path(folder))
            with closing(open_database(f"sqlite:///{unpacked / _DATABASE}")) as source:
                _move_in(unpacked / _FILES, Files.of_database(source, data_dir).root)
                return copy(source, target, progress)
    except OSError as error:
        raise InputError(f"cannot restore {file} into {data_dir}: {error.strerror}") from None


def _files_of(source: Database, data_dir: Path) -> Files:
    """With MySQL nothing else would show that the data folder is the wrong one."""
    files = Files.of_database(source, data_dir)
    with source.read() as connection:
        has_files = any(connection.scalar(select(t.c.id).limit(1)) for t in (schema.jobs, schema.base_maps))
    if has_files and not files.root.is_dir():
        raise InputError(
            f"this database's uploads, results and base maps are not in {data_dir}; "
            "set DOWNWIND_DATA_DIR or --data-dir to the server's"
        )
    return files


def _snapshot(source: Database, path: Path, progress: Progress) -> None:
    with closing(open_database(f"sqlite:///{path}")) as target:
        copy(source, target, progress)


def _unpacked(file: Path, folder: Path) -> Path:
    """Each member's check sum is tested as it is read."""
    try:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)
        with closing(sqlite3.connect(folder / _DATABASE)) as check:
            check.execute("SELECT version_num FROM alembic_version, ledger")
    except (zipfile.BadZipFile, EOFError, NotImplementedError, sqlite3.DatabaseError) as error:
        raise InputError(f"{file} is not a whole Downwind backup: {error}") from None
    return folder


def _move_in(unpacked: Path, root: Path) -> None:
    """The data folder may have outlived its database. A file that is there already is the same file."""
    unpacked.mkdir(exist_ok=True)
    unpacked.chmod(0o700)  # which `root` takes from it
    shutil.copytree(unpacked, root, copy_function=shutil.move, dirs_exist_ok=True)
    for folder, _, _ in os.walk(root):
        flush(Path(folder))
