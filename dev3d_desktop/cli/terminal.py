"""What every command shares: an engine, and output in which text stays text."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dev3d_desktop.cli.hints import hinted
from dev3d_desktop.domain.base import UserError
from dev3d_desktop.domain.remedies import Remediable

if TYPE_CHECKING:
    from dev3d_desktop.domain.floor import Floor
    from dev3d_desktop.engine.facade import Engine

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


def with_engine(command: "Callable[[Engine], Awaitable[int | None]]", *, attended: bool = False) -> int:
    from dev3d_desktop.engine.facade import Engine

    async def main() -> int:
        engine = Engine(attended=attended)
        logging.basicConfig(handlers=[_LogFile(engine.log_folder)], format="%(asctime)s %(name)s %(message)s")
        try:
            await engine.start()
            return await command(engine) or 0
        except Remediable as error:
            raise UserError(hinted(str(error), error.remedy)) from error
        finally:
            await engine.aclose()

    return asyncio.run(main())


def on_floor(project: Path, command: "Callable[[Engine, Floor], Awaitable[object]]", done: str = "") -> int:
    async def work(engine: "Engine") -> None:
        await command(engine, await engine.floors.open(project))
        if done:
            say(done)

    return with_engine(work)


def only_lists(context: click.Context) -> bool:
    """For a group that lists things when it is given no subcommand."""
    if context.invoked_subcommand and any(context.params.values()):
        raise click.UsageError(f"Put options after `{context.invoked_subcommand}`.")
    return not context.invoked_subcommand


class _LogFile(logging.FileHandler):
    """Makes its folder only once there is something to write."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "commands.log", encoding="utf-8", delay=True)
        self._folder = folder

    def emit(self, record: logging.LogRecord) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        super().emit(record)
