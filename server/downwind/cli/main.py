"""The list of commands, and how their errors end."""

import sys

import typer

from downwind_models.errors import InputError

app = typer.Typer(
    help="Downwind turns drone gas readings into a live hazard map.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"downwind: {error}", file=sys.stderr)
        sys.exit(2)
