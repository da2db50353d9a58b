"""What can be done with a run's change: read it, apply it, undo that, or throw it away."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.changes import Applied, FileDiff, NeedsApproval
from dev3d_desktop.domain.checks import CheckResult
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.proof import listed
from dev3d_desktop.engine.api.conversations import Conversations
from dev3d_desktop.engine.api.floors import Floors
from dev3d_desktop.engine.api.runs import Runs
from dev3d_desktop.engine.checks.checker import Checker
from dev3d_desktop.engine.checks.outcome import concluded
from dev3d_desktop.engine.core import locks
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.run.saving import save_copy, with_totals
from dev3d_desktop.engine.run.tidying import free_old_snapshots
from dev3d_desktop.engine.stages.authors import authors
from dev3d_desktop.engine.turn.rating import rate
from dev3d_desktop.home import project_digest
from dev3d_desktop.workspace import apply
from dev3d_desktop.workspace.branch import commit_on_new_branch
from dev3d_desktop.workspace.folders import remove_folder
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.trees import Change
from dev3d_desktop.workspace.writer import NotWritten, Writer, attributes_at

log = logging.getLogger(__name__)


class Changes:
    """Every command first takes in any edits that the user has made in the run's copy."""

    def __init__(self, services: Services, floors: Floors, conversations: Conversations, runs: Runs) -> None:
        self._services = services
        self._floors = floors
        self._conversations = conversations
        self._runs = runs

    async def diff(self, run_id: str) -> list[FileDiff]:
        run = await self._current(run_id)
        return (
            await asyncio.to_thread(lambda: run.copies.trees.diff(run.state.base, run.state.head))
            if run.state.base
            else []
        )

    async def patch(self, run_id: str) -> bytes:
        """Exact bytes, fit for `git apply`."""
        run = await self._current(run_id)
        state = run.state
        return (
            await asyncio.to_thread(lambda: run.copies.trees.patch(state.base, state.head, "--binary"))
            if state.base
            else b""
        )

    async def copy_folder(self, run_id: str) -> Path:
        """The run's private copy, for an editor or terminal. Edits there join the diff, and make it unverified."""
        async with self._holding(run_id) as run:
            if not run.state.base:
                raise UserError(f"Run {run_id} stopped before it had a copy.")
            await asyncio.to_thread(lambda: run.copies.main.ensure(run.state.head))
            return run.copies.main.root

    async def apply(self, run_id: str, files: Sequence[str] = ()) -> Applied:
        """All of the change, or just `files`. Raises `Conflict`, having written nothing, if later edits collide."""
        async with self._writing(run_id) as run:
            state = run.state
            done = state.applies[-1].source if state.applies else state.base
            changes = await self._pending(run, done, files)
            source = await asyncio.to_thread(run.copies.trees.with_changes, done, changes) if files else state.head
            await asyncio.to_thread(apply.refuse_markers, run.copies.trees, done, source)
            current = await asyncio.to_thread(apply.snapshot_for, run.copies.trees, run.project, done, source)
            merged = await asyncio.to_thread(
                apply.merge_onto, run.copies.trees, run.project.root, current, done, source
            )
            paths = tuple(printable(change.path) for change in changes)
            intent = ev.ChangeMoved(action="applying", files=paths, before=current, after=merged, source=source)
            await self._move(run, intent)
            await _rate_builders(run)
            unchecked = merged != state.head
            cause = "Only part of the change is applied" if source != state.head else "Your files changed meanwhile"
            notes = [f"{cause}, so the result as it now stands has not been checked."] if unchecked else []
            return Applied(paths, state.result, (*notes, *_dependency_notes(run)), unchecked)

    async def apply_as_branch(self, run_id: str, branch: str) -> Applied:
        async with self._holding(run_id) as run:
            changes = await self._pending(run, run.state.base, ())
            brief = run.state.brief
            message = brief if len(brief) <= 72 else f"{brief.splitlines()[0][:72]}\n\n{brief}"
            trees = (run.copies.trees, run.state.base, run.state.head)
            notes = await asyncio.to_thread(commit_on_new_branch, run.project, *trees, branch, message)
            paths = tuple(printable(change.path) for change in changes)
            await run.record(ev.ChangeMoved(action="branched", files=paths, branch=printable(branch)))
            await _rate_builders(run)
            return Applied(paths, run.state.result, (*notes, *_dependency_notes(run)))

    async def undo(self, run_id: str) -> tuple[str, ...]:
        """Reverses the newest apply, and keeps the edits made since."""
        async with self._writing(run_id) as run:
            if not run.state.applies:
                raise UserError(f"Run {run_id} is not applied, so there is nothing to undo.")
            last = run.state.applies[-1]
            current = await asyncio.to_thread(
                apply.snapshot_for, run.copies.trees, run.project, last.after, last.before
            )
            merged = await asyncio.to_thread(
                apply.merge_onto, run.copies.trees, run.project.root, current, last.after, last.before
            )
            await self._move(run, ev.ChangeMoved(action="undoing", files=last.files, before=current, after=merged))
            return last.files

    async def accept_test_edits(self, run_id: str) -> ev.RunFinished:
        """The user has read the edits in `RunFinished.altered_checks`. The rest of the evidence then decides."""
        async with self._holding(run_id) as run:
            state = run.state
            if not state.result or not state.result.altered_checks:
                raise UserError(f"Run {run_id} is not waiting for edits to its tests to be accepted.")
            accepted = f"You accepted the changes to {listed(state.result.altered_checks)}."
            if state.proof:
                result = ev.RunFinished.of(concluded(state.proof.model_copy(update={"changed_tests": {}})), [accepted])
            else:  # it ended before verdicts were stored, when a passing check was all that was asked
                result = ev.RunFinished(status="done", verified=True, summary=f"The check passes. {accepted}")
            result = await with_totals(run, result, state.head)
            await run.record(ev.WorkSaved(key="accepted", tree=state.head), result)
            return result

    async def check_project(self, run_id: str, *, approved: bool = False) -> list[CheckResult]:
        """Runs the run's checks on the user's files as they are now, in a private copy.

        With no sandbox it raises `NeedsApproval`, whatever was allowed for the run: these are other files.
        """
        async with self._holding(run_id) as run:
            if self._conversations.is_running(run_id):
                raise UserError(f"Run {run_id} is still at work.")
            floor = await self._floors.open(run.project.root)
            tree = await asyncio.to_thread(run.project.snapshot)
            await run.prepare([tree])
            checker = Checker(run)
            chosen = await checker.choose()
            unapproved = [str(each) for each in chosen.checks if f"run/{each}" not in floor.settings.always_allow]
            if run.commands.unconfined_because and unapproved and not (approved or floor.demo):
                title = f"Run the check on your files with no sandbox ({run.commands.unconfined_because})"
                raise NeedsApproval(title, "\n".join(unapproved))
            try:
                return [await checker.run_once(check, tree) for check in chosen.checks]
            finally:
                await checker.free_copies()

    async def discard(self, run_id: str) -> None:
        """Deletes the run's copies and its change. Its history stays, and so does anything already applied."""
        await self._conversations.cancel(run_id)
        async with self._runs.holding(run_id) as run:
            await run.record(ev.ChangeMoved(action="discarded"))
            await asyncio.to_thread(remove_folder, run.copies.folder)
            await free_old_snapshots(run, at_once=True)

    async def recover(self, run_id: str) -> None:
        """Finishes an apply or an undo that a crash interrupted."""
        try:
            async with self._writing(run_id):
                pass
        except (UserError, OSError) as error:  # the next apply or undo of this run tries again, and reports it
            log.warning("The interrupted apply of %s could not be finished: %s", run_id, error)

    @asynccontextmanager
    async def _writing(self, run_id: str) -> AsyncIterator[RunContext]:
        """The run, with nobody else writing to its project, and with no apply or undo of its own half done."""
        home = self._services.home
        async with self._holding(run_id) as run, locks.queued(home, f"project-{project_digest(run.project.root)}"):
            if run.state.moves and run.state.moves[-1].action in ("applying", "undoing"):
                await self._write(run, run.state.moves[-1], fresh=False)
            yield run

    async def _move(self, run: RunContext, intent: ev.ChangeMoved) -> None:
        changes = await asyncio.to_thread(run.copies.trees.changes, intent.before, intent.after)
        renames = await asyncio.to_thread(run.copies.trees.renames, run.state.base, run.state.head)
        found = await asyncio.to_thread(attributes_at, run.project.root, changes, renames)
        intent = intent.model_copy(update={"found": found})
        await run.record(intent)
        await asyncio.shield(self._write(run, intent, fresh=True))

    async def _write(self, run: RunContext, intent: ev.ChangeMoved, *, fresh: bool) -> None:
        is_undo = intent.action == "undoing"
        earlier = run.state.applies[-1].found if is_undo else {}

        def write() -> None:
            Writer(run.copies.trees, run.project.root, intent.before, intent.after, earlier).write(
                intent.found, fresh=fresh
            )

        try:
            await asyncio.to_thread(write)
        except NotWritten:
            await run.record(ev.ChangeMoved(action="abandoned"))
            raise
        await run.record(intent.model_copy(update={"action": "undone" if is_undo else "applied"}))

    async def _pending(self, run: RunContext, since: str, files: Sequence[str]) -> list[Change]:
        changes = await asyncio.to_thread(lambda: run.copies.trees.changes(since, run.state.head))
        if not changes:
            raise UserError(f"Run {run.state.id} {'is already applied' if run.state.applies else 'changed nothing'}.")
        wanted = {Path(file).as_posix() for file in files}
        if unknown := wanted - {printable(change.path) for change in changes}:
            raise UserError(f"The run has no unapplied change to {', '.join(sorted(unknown))}.")
        return [change for change in changes if not files or printable(change.path) in wanted]

    async def _current(self, run_id: str) -> RunContext:
        try:
            async with self._holding(run_id) as run:
                return run
        except locks.Busy:
            return RunContext.of(self._services, await self._runs.state(run_id))

    @asynccontextmanager
    async def _holding(self, run_id: str) -> AsyncIterator[RunContext]:
        """The run, with any edits that the user made in its copy taken in."""
        async with self._runs.holding(run_id) as run:
            if run.state.last_move == "discarded":
                raise UserError(f"Run {run_id} was discarded.")
            if not self._conversations.is_running(run_id):
                await save_copy(run)
            yield run


async def _rate_builders(run: RunContext) -> None:
    for author in authors(run.state).values():
        turn = run.state.turns[author.last_turn]
        if turn.started.stage == "build":
            await rate(run, turn, "applied", success=True)


def _dependency_notes(run: RunContext) -> list[str]:
    commands = dict.fromkeys(arguments["command"] for arguments in run.state.arguments_of("install"))
    return [f"The change needs a dependency. Run: {command}" for command in commands]
