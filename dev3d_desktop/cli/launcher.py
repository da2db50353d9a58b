"""`dev3d desktop`: a launcher entry for an install from a wheel."""

import re
import sys
from pathlib import Path

import click
import platformdirs

from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.cli.terminal import say
from dev3d_desktop.domain.errors import UserError

ENTRY = "applications/dev3d.desktop"
ICON = "icons/hicolor/scalable/apps/dev3d.svg"


@click.group()
def desktop() -> None:
    """Add dev3d to your applications menu, or remove it (Linux)."""
    if sys.platform != "linux":
        raise UserError("Launcher entries are for Linux desktops. Elsewhere, use the bundled app.")


@desktop.command()
def install() -> None:
    """Add a launcher entry that starts this installation."""
    shared = platformdirs.user_data_path()
    entry = (RESOURCES / "dev3d.desktop").read_text("utf-8")
    command = f"Exec={_quoted(Path(sys.argv[0]).absolute())}"
    write_atomically(shared / ICON, (RESOURCES / "icons" / "dev3d.svg").read_bytes())
    write_atomically(shared / ENTRY, entry.replace("Exec=dev3d", command).encode())
    say(f"Added {shared / ENTRY}")


@desktop.command()
def uninstall() -> None:
    """Remove the launcher entry. Settings and history stay."""
    for name in (ENTRY, ICON):
        (platformdirs.user_data_path() / name).unlink(missing_ok=True)
    say("Removed the launcher entry.")


def _quoted(program: Path) -> str:
    """An argument is escaped once for the command line, and again as a value of the file."""
    escaped = re.sub(r'(["`$\\])', r"\\\1", str(program))
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'
