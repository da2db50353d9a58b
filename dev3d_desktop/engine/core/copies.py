"""The snapshots and private copies of one run or thread, off the event loop."""

import asyncio
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from dev3d_desktop.domain.conversation_state import ConversationState
from dev3d_desktop.domain.steps import MAIN_COPY
from dev3d_desktop.engine.core.tasks import BackgroundTasks
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import Files
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.project import Project
from dev3d_desktop.workspace.trees import Trees


class Copies:
    """Makes, snapshots and frees copies by name. Making and freeing go on beside the work, in the order asked."""

    def __init__(self, project: Project, folder: Path, state: ConversationState, tasks: BackgroundTasks) -> None:
        self.folder = folder
        self._project = project
        self._state = state
        self._tasks = tasks
        self._by_name: dict[str, Copy] = {}
        self._being_made: dict[Copy, asyncio.Task[None]] = {}
        self._being_freed: dict[Copy, asyncio.Task[None]] = {}
        self._listings: dict[str, list[str]] = {}

    @cached_property
    def trees(self) -> Trees:
        """The first use blocks, since it creates the store."""
        return self._project.trees(self.folder)

    @property
    def main(self) -> Copy:
        return self.named(MAIN_COPY)

    def named(self, name: str) -> Copy:
        if name not in self._by_name:
            self._by_name[name] = self._project.copy(self.trees, self.folder, name)
        return self._by_name[name]

    async def start_making(self, copy: Copy, tree: str) -> None:
        """Has the copy made from the tree if it does not exist. One that exists may hold work, and is left alone."""
        if freeing := self._being_freed.pop(copy, None):
            await asyncio.shield(freeing)
        self._being_made[copy] = self._tasks.start_in_thread(partial(copy.ensure, tree))

    def start_freeing(self, copy: Copy) -> None:
        self._being_freed[copy] = self._tasks.start_in_thread(copy.free)

    async def ready(self, copy: Copy) -> Copy:
        if making := self._being_made.get(copy):
            await asyncio.shield(making)
        return copy

    async def snapshot(self, copy: Copy) -> str | None:
        """The copy's files as they stand. None if it was never made, or has been freed."""
        await asyncio.gather(self.ready(copy), return_exceptions=True)
        return await asyncio.to_thread(lambda: copy.save(self.written_by_tools(copy)) if copy.exists() else None)

    def written_by_tools(self, copy: Copy) -> list[str]:
        """Blocks. These files were made on purpose, so they count even where an ignore rule would hide them."""
        files = Files(copy.root, self._project.root)
        written = []
        for arguments in self._state.arguments_of("write_file"):
            with suppress(ToolError):
                written.append(files.locate(str(arguments["path"])))
        return written

    async def files_of(self, tree: str) -> list[str]:
        if tree not in self._listings:
            self._listings[tree] = await asyncio.to_thread(lambda: self.trees.files(tree))
        return self._listings[tree]

    async def changed_files(self, old: str, new: str) -> list[str]:
        if old == new:
            return []
        return [change.path for change in await asyncio.to_thread(lambda: self.trees.changes(old, new))]

    async def changed_names(self, old: str, new: str) -> tuple[str, ...]:
        """The same paths, fit to be stored and shown."""
        return tuple(map(printable, await self.changed_files(old, new)))
