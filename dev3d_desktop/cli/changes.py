"""Commands on a run's change."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import click

from dev3d_desktop.cli.lifecycle import with_engine
from dev3d_desktop.cli.terminal import say, warn
from dev3d_desktop.cli.watcher import EXIT_STATUS, can_ask
from dev3d_desktop.domain.changes import Applied, Conflict, NeedsApproval
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.narration import outcome_label
from dev3d_desktop.engine.api.engine import Engine

_run_argument = click.argument("run_id", metavar="RUN")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def report_applied(run_id: str, applied: Applied, tell: Callable[[str], None] = say) -> None:
    tell(f"Applied the {applied.kind} change to {', '.join(applied.files)}. To reverse it: dev3d undo {run_id}")
    for note in applied.notes:
        tell(note)
    if applied.unchecked_merge:
        tell(f"To check your files as they are now: dev3d check {run_id}")


def _in_project(project: Path, typed: str) -> str:
    """From inside the project a path is relative to where one stands; from outside, to the project's top."""
    path = Path(os.path.normpath(Path.cwd() / typed))
    return path.relative_to(project).as_posix() if path.is_relative_to(project) else typed


def report_refusal(run_id: str, refusal: UserError) -> None:
    warn(str(refusal))
    if isinstance(refusal, Conflict) and refusal.update_helps:
        warn(f"To have the run resolve it on your current files: dev3d update {run_id}")


@click.command()
@_run_argument
def copy(run_id: str) -> int:
    """Print the folder of a run's private copy. Edits made there join its diff."""

    async def locate(engine: Engine) -> None:
        say(str(await engine.changes.copy_folder(await engine.runs.find(run_id))))

    return with_engine(locate)


@click.command()
@_run_argument
def diff(run_id: str) -> int:
    """Show a run's change. Piped, it is an exact patch for `git apply`."""

    async def show(engine: Engine) -> None:
        found = await engine.runs.find(run_id)
        if not (patch := await engine.changes.patch(found)):
            ended = (await engine.runs.state(found)).status in ("done", "failed")
            warn("The run changed nothing." if ended else "No change to show yet: the run has not finished.")
        elif sys.stdout.isatty():
            for line in patch.decode(errors="replace").replace("\r\n", "\n").split("\n")[:-1]:
                say(line, _DIFF_COLOURS.get(line[:1]))
        else:
            click.echo(patch, nl=False)

    return with_engine(show)


@click.command()
@_run_argument
@click.argument("files", nargs=-1)
@click.option("--branch", metavar="NAME", help="Commit it on a new branch instead, and leave your files alone.")
def apply(run_id: str, files: tuple[str, ...], branch: str | None) -> int:
    """Merge a run's change, or just FILES of it, into your folder. On a conflict nothing is written."""
    if branch and files:
        raise click.UsageError("--branch takes the whole change; leave out FILES.")

    async def write(engine: Engine) -> int:
        found = await engine.runs.find(run_id)
        try:
            if branch:
                applied = await engine.changes.apply_as_branch(found, branch)
                say(f"Committed the {applied.kind} change on the branch {branch}.")
                say("".join(f"{note}\n" for note in applied.notes), newline=False)
            else:
                project = Path((await engine.runs.state(found)).project)
                report_applied(found, await engine.changes.apply(found, [_in_project(project, f) for f in files]))
        except Conflict as conflict:
            report_refusal(found, conflict)
            return 1
        return 0

    return with_engine(write)


@click.command()
@_run_argument
def undo(run_id: str) -> int:
    """Reverse an apply, keeping the edits that you made since."""

    async def reverse(engine: Engine) -> int:
        try:
            say(f"Undid the change to {', '.join(await engine.changes.undo(await engine.runs.find(run_id)))}.")
        except Conflict as conflict:
            warn(str(conflict))
            return 1
        return 0

    return with_engine(reverse)


@click.command()
@_run_argument
def discard(run_id: str) -> int:
    """Delete a run's copies and its change. What you applied stays, and can no longer be undone."""

    async def delete(engine: Engine) -> None:
        found = await engine.runs.find(run_id)
        await engine.changes.discard(found)
        say(f"Discarded {found}.")

    return with_engine(delete)


@click.command()
@_run_argument
def accept(run_id: str) -> int:
    """Accept a run's edits to existing tests or check settings. The rest of its evidence then decides."""

    async def accept_edits(engine: Engine) -> None:
        found = await engine.runs.find(run_id)
        result = await engine.changes.accept_test_edits(found)
        say(f"{outcome_label(result.status, result).capitalize()}. {result.summary}")
        say(f"Next: dev3d apply {found}", dim=True)

    return with_engine(accept_edits)


@click.command()
@_run_argument
@click.option("--approve", type=click.Choice(["ask", "all"]), default="ask", help="`all` allows it with no sandbox.")
def check(run_id: str, approve: str) -> int:
    """Run a run's checks on your files as they are now, in a private copy."""

    async def run_checks(engine: Engine) -> int:
        found = await engine.runs.find(run_id)
        try:
            results = await engine.changes.check_project(found, approved=approve == "all")
        except NeedsApproval as request:
            warn(str(request))
            if not can_ask():
                warn(f"To allow it: dev3d check {found} --approve all")
                return EXIT_STATUS["paused"]
            click.confirm("Run it?", abort=True, err=True)
            results = await engine.changes.check_project(found, approved=True)
        for result in results:
            say("" if result.passed else f"{result.output}\n", newline=False)
            say(f"{'Passes' if result.passed else 'Fails'}: {result.check}", "green" if result.passed else "red")
        if not results:
            warn("There is no check to run.")
        return 0 if results and all(result.passed for result in results) else 1

    return with_engine(run_checks)


COMMANDS = (copy, diff, apply, undo, discard, accept, check)
