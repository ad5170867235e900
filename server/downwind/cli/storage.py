"""`downwind backup`, `restore` and `db copy`."""

from pathlib import Path
from typing import Annotated

import typer

from downwind.cli.options import DatabaseUrl, DataDir, database_of, progress_bar

db = typer.Typer(help="Moving between databases.", no_args_is_help=True, rich_markup_mode=None)


def backup(file: Path, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Write the whole database to one new file, also while the server runs."""
    from downwind.storage import copying

    with (
        database_of(data_dir, database_url, must_exist=True) as source,
        progress_bar("Backing up") as progress,
    ):
        copying.back_up(source, file, progress)
    typer.echo(f"Wrote {file}.")


def restore(file: Path, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Load a backup into a new database or data folder."""
    from downwind.storage import copying

    with database_of(data_dir, database_url) as target, progress_bar("Restoring") as progress:
        readings = copying.restore(file, target, progress)
    typer.echo(f"Restored {readings:,} readings into {target.url}.")


@db.command()
def copy(
    target: Annotated[str, typer.Argument(metavar="TARGET_URL", help="A new database: mysql+pymysql://...")],
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Copy the configured database into another. Stop the server first: later readings are not copied."""
    from downwind.storage import copying

    with (
        database_of(data_dir, database_url, must_exist=True) as source,
        database_of(None, target) as destination,
        progress_bar("Copying") as progress,
    ):
        readings = copying.copy(source, destination, progress)
    typer.echo(f"Copied {readings:,} readings. Now set DOWNWIND_DATABASE_URL to {destination.url}.")
