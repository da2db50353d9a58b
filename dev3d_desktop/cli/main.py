"""The `dev3d` command. With no subcommand it opens the window."""

import gc
import io
import os
import sys
import threading
from pathlib import Path

import click

from dev3d_desktop.cli import changes, extensions, launcher, memory, queries, runs
from dev3d_desktop.cli.environment import adopt_login_path, keep_bundle_from_children
from dev3d_desktop.cli.preflight import check_desktop
from dev3d_desktop.cli.terminal import FOLDER, USAGE, warn
from dev3d_desktop.domain.errors import UserError


@click.group(
    commands=[
        *runs.COMMANDS,
        *changes.COMMANDS,
        *queries.COMMANDS,
        extensions.extensions,
        memory.memory,
        launcher.desktop,
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--project", type=FOLDER, help="The folder to open in the window. [default: the last one]")
@click.option("--demo", is_flag=True, help="Open the window on the demo, which needs no model.")
@click.version_option(package_name="dev3d-desktop", prog_name="dev3d")
@click.pass_context
def dev3d(context: click.Context, project: Path | None, demo: bool) -> int | None:
    """A company of LLM agents that plans, builds, reviews and tests a change.

    With no command, opens the window. Exit status: 0 done, 1 failed, 2 bad usage or settings, 3 paused, 130 cancelled.
    """
    if context.invoked_subcommand:
        if project or demo:
            raise click.UsageError(f"Put {'--demo' if demo else '--project'} after `{context.invoked_subcommand}`.")
        return None
    gc.disable()  # the window collects on a schedule of its own, and loading leaves no garbage to find
    check_desktop()
    if not (sys.stdin and sys.stdin.isatty()):
        threading.Thread(target=adopt_login_path, daemon=True).start()
    from dev3d_desktop.ui.main import run_window  # a command in a terminal never loads Qt

    return run_window(project, demo)


def _stand_in_for_closed_streams() -> None:
    """In this order each gets its own number, which the database or a socket would otherwise take."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115 (it stays open until the process ends)


def main() -> None:
    keep_bundle_from_children()
    _stand_in_for_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = dev3d.main(prog_name="dev3d", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = USAGE
    except click.Abort:
        status = 130
    except UserError as error:
        warn(f"Error: {error}")
        status = USAGE
    except UnicodeError:
        warn("Error: an argument, or the name of a folder, is not valid UTF-8.")
        status = USAGE
    except OSError as error:
        warn(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error.strerror or error}")
        status = 1
    sys.exit(status)
