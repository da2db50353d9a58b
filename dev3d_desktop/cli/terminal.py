"""What commands share: options, and output in which text stays text."""

import re
from collections.abc import Sequence
from pathlib import Path

import click

USAGE = 2
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
project_option = click.option("--project", type=FOLDER, default=Path(), help="The project. [default: this folder]")
project_if_any_option = click.option("--project", type=FOLDER, help="The project. [default: this folder]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

# Control codes, and the marks that reorder text on the screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: str, colour: str | None = None, *, dim: bool = False, newline: bool = True) -> None:
    click.secho(harmless(text), fg=colour, dim=dim or None, nl=newline)


def say_json(text: str) -> None:
    click.echo(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode())


def warn(text: str) -> None:
    click.echo(harmless(text), err=True)


def table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    for at, row in enumerate(rows):
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(), dim=at == 0)


def only_lists(context: click.Context) -> bool:
    """For a group that lists things when it is given no subcommand."""
    if context.invoked_subcommand and any(context.params.values()):
        raise click.UsageError(f"Put options after `{context.invoked_subcommand}`.")
    return not context.invoked_subcommand
