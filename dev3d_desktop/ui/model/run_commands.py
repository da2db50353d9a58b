"""What can be done to the run on show. Menus, buttons and the palette all ask here."""

from collections.abc import Coroutine, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from dev3d_desktop.domain.changes import Conflict, FileDiff
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.settings import NO_OPTIONS, RunOptions
from dev3d_desktop.ui.model.workbench import News, Workbench

Result = TypeVar("Result")


class RunCommands:
    """Which commands the run allows at this moment, and the commands themselves."""

    def __init__(self, bench: Workbench, run: RunState) -> None:
        self._bench = bench
        self._engine = bench.engine
        self.run = run
        opened = bench.current if not bench.replay else None
        self.live = bool(opened and run.id in opened.live)
        self.can_resume = bool(opened and opened.can_resume(run))
        at_rest = bool(opened and not opened.status_of(run).startswith("running"))
        self.can_discard = self.can_follow_up = at_rest and run.last_move != "discarded"
        self.has_copy = self.can_discard and bool(run.base)
        self.can_undo = self.can_discard and bool(run.applies)
        self.can_apply = self.has_copy and run.head != (run.applies[-1].source if run.applies else run.base)
        self.can_update = self.can_apply and not run.applies
        self.can_branch = self.has_copy and run.head != run.base
        self.can_check = self.has_copy and bool(run.check and run.check.checks)
        self.can_accept = self.can_discard and bool(run.result and run.result.altered_checks)

    @classmethod
    def of(cls, bench: Workbench) -> "RunCommands | None":
        return cls(bench, bench.run) if bench.run else None

    @property
    def applied_files(self) -> set[str]:
        """Those whose change is in the user's folder as the run now has it."""
        is_whole = self.run.last_move == "applied"
        up_to_date = [each for each in self.run.applies if is_whole or each.at >= self.run.head_changed_at]
        return {file for each in up_to_date for file in each.files}

    async def pause(self) -> None:
        await self._engine.conversations.pause(self.run.id)

    async def cancel(self) -> None:
        await self._engine.conversations.cancel(self.run.id)

    async def resume(self, options: RunOptions = NO_OPTIONS) -> None:
        await self._in_turn(self._engine.runs.resume(self.run.id, options))

    async def diff(self) -> list[FileDiff]:
        return await self._in_turn(self._engine.changes.diff(self.run.id))

    async def copy_folder(self) -> Path:
        return await self._in_turn(self._engine.changes.copy_folder(self.run.id))

    async def tell(self, text: str) -> None:
        """Steers a run at work, resumes a stopped one with a note, or sends an ended one back."""
        if self.live:
            await self._engine.runs.steer(self.run.id, text)
        elif self.can_resume:
            await self._in_turn(self._engine.runs.resume(self.run.id, note=text))
        else:
            await self._in_turn(self._engine.runs.follow_up(self.run.id, text))

    async def apply(self, files: Sequence[str] = ()) -> None:
        try:
            applied = await self._in_turn(self._engine.changes.apply(self.run.id, files))
        except Conflict as conflict:
            self._bench.told.emit(News(str(conflict), "bad", "update" if conflict.update_helps else ""))
            return
        said = [f"Applied the {applied.kind} change to {counted(len(applied.files), 'file')}.", *applied.notes]
        news = News(" ".join(said), "warn", "check") if applied.unchecked_merge else News(" ".join(said))
        self._bench.told.emit(news)

    async def apply_as_branch(self, branch: str) -> None:
        applied = await self._in_turn(self._engine.changes.apply_as_branch(self.run.id, branch))
        said = f"Committed the {applied.kind} change on the branch {branch}."
        self._bench.told.emit(News(" ".join([said, *applied.notes])))

    async def check_project(self, *, approved: bool = False) -> None:
        self._bench.told.emit(News("Running the check on a copy of your files…", "info"))
        results = await self._in_turn(self._engine.changes.check_project(self.run.id, approved=approved))
        if failed := next((each for each in results if not each.passed), None):
            cause = failed.obstacle or ", ".join(failed.failures or ()) or failed.output.strip()[-300:]
            self._bench.told.emit(News(f"`{failed.check}` fails on your files: {cause}", "bad"))
        elif results:
            self._bench.told.emit(News("The check passes on your files."))
        else:
            self._bench.told.emit(News("There is no check to run.", "warn"))

    async def undo(self) -> None:
        files = await self._in_turn(self._engine.changes.undo(self.run.id))
        self._bench.told.emit(News(f"Took the change back out of {counted(len(files), 'file')}."))

    async def discard(self) -> None:
        await self._in_turn(self._engine.changes.discard(self.run.id))

    async def update(self) -> None:
        await self._in_turn(self._engine.runs.update(self.run.id))

    async def accept_test_edits(self) -> None:
        await self._in_turn(self._engine.changes.accept_test_edits(self.run.id))

    async def _in_turn(self, command: Coroutine[Any, Any, Result]) -> Result:
        """The engine refuses a run that is held, even if only by this window reading its diff."""
        with closing(command):
            async with self._bench.turnstiles[self.run.id]:
                return await command
