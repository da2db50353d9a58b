"""One run in hand: its log, its snapshots and its copies.

A resumed run goes through its pipeline again from the top. Each step has a key, and a step whose result is in the log
returns that result at once, so nothing is done, or paid for, twice.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.engine import locks
from dev3d_desktop.engine.code_search import CodeSearch
from dev3d_desktop.engine.journal import Journal
from dev3d_desktop.engine.services import Services
from dev3d_desktop.engine.user import User
from dev3d_desktop.home import project_digest
from dev3d_desktop.workspace import sandbox
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.dependencies import Dependencies
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import Files
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.processes import Finished
from dev3d_desktop.workspace.secrets.known import Secrets
from dev3d_desktop.workspace.secrets.masking import Masker
from dev3d_desktop.workspace.shell import Command, Shell
from dev3d_desktop.workspace.trees import Trees

Result = TypeVar("Result")


class Run:
    def __init__(self, services: Services, journal: Journal) -> None:
        self.services, self.journal, self.state = services, journal, journal.state
        self.record = journal.record
        self.project = services.project(journal.project)
        self.data = services.home.run_data(self.state.id)
        self.user = User(services, journal)
        self.code = CodeSearch(self)
        self.secrets = Secrets({}, Masker())
        self.stopping = asyncio.Event()
        self.cancelled = False
        self.tree = ""
        """The files as the pipeline has them so far."""
        self.files: list[str] = []
        self.shell: Shell
        self.unconfined_because = ""
        self.models_found_wanting: set[str] = set()
        """Those that were up when it paused for lack of a model. Only another one is a reason to try again."""
        self._listings: dict[str, list[str]] = {}
        self._copies: dict[str, Copy] = {}
        self._making: dict[Copy, asyncio.Task[None]] = {}
        self._background: list[asyncio.Task[Any]] = []

    @property
    def floor(self) -> Floor:
        return self.services.floors[self.project.root]

    @cached_property
    def trees(self) -> Trees:
        return self.project.trees(self.data)

    @property
    def main(self) -> Copy:
        return self.copy("main")

    def copy(self, name: str) -> Copy:
        if name not in self._copies:
            self._copies[name] = self.project.copy(self.trees, self.data, name)
        return self._copies[name]

    def request_stop(self, *, cancel: bool) -> None:
        self.cancelled = cancel
        self.stopping.set()

    def in_background(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        """Ends when the run stops, at the latest."""
        self._background.append(task := asyncio.create_task(work))
        return task

    async def prepare(self, *, fresh: bool = False) -> None:
        """Snapshots the project. The copy is made while the first model call is out."""
        probing = self.in_background(asyncio.to_thread(sandbox.probe))
        is_resumed = bool(self.state.base) and not fresh
        if not is_resumed:
            await self.record(ev.WorkSaved(key="base", tree=await asyncio.to_thread(self.project.snapshot)))
        self.tree = self.state.base
        self.files = await self.files_of(self.tree)
        self.make(self.main, self.state.head, afresh=fresh)
        self.secrets = await self._find_secrets(is_resumed=is_resumed)
        confinement, self.unconfined_because = await probing
        self.shell = await asyncio.to_thread(self._shell, confinement)

    async def _find_secrets(self, *, is_resumed: bool) -> Secrets:
        """Also those that have come since the run began: into the project, or by hand into its copy."""
        trees = [self.state.base, *(each.onto for each in self.state.follow_ups if each.onto)]
        snapshots = {tree: await self.files_of(tree) for tree in trees}
        if is_resumed and (present := await self.snapshot(self.main)) and present not in snapshots:
            written = await asyncio.to_thread(self._written, self.main)
            snapshots[present] = [file for file in await self.files_of(present) if file not in written]
        return await asyncio.to_thread(Secrets.of, self.project.root, self.trees, snapshots, self.floor.settings.grants)

    def mask(self, text: str) -> str:
        return self.secrets.mask(text)

    def make(self, copy: Copy, tree: str, *, afresh: bool = False) -> None:
        self._making[copy] = self.in_background(asyncio.to_thread(copy.reset if afresh else copy.ensure, tree))

    async def ready(self, copy: Copy) -> Copy:
        if making := self._making.get(copy):
            await asyncio.shield(making)
        return copy

    async def snapshot(self, copy: Copy) -> str | None:
        """Its files as they stand, with nothing logged. None if the copy was never made, or has been freed."""
        await asyncio.gather(self.ready(copy), return_exceptions=True)
        return await asyncio.to_thread(lambda: self._snapshot(copy) if copy.exists() else None)

    async def save(self, key: str, copy: Copy) -> str:
        if key not in self.state.saved:
            await self.ready(copy)
            await self.record(ev.WorkSaved(key=key, tree=await asyncio.to_thread(self._snapshot, copy)))
        return self.state.saved[key].tree

    async def checkpoint(self, key: str) -> None:
        """Takes the main copy's files as the run's."""
        fresh = key not in self.state.saved
        self.tree = await self.save(key, self.main)
        if fresh and self.tree != self.state.head:
            await self.record(ev.WorkSaved(key="head", tree=self.tree))

    async def put(self, key: str, copy: Copy, tree: str, conflicts: tuple[str, ...] = ()) -> None:
        """Makes a copy hold `tree`, once."""
        if key not in self.state.saved:
            await asyncio.to_thread((await self.ready(copy)).reset, tree)
            await self.record(ev.WorkSaved(key=key, tree=tree, conflicts=conflicts))
        if copy is self.main:
            self.tree = self.state.saved[key].tree

    async def save_head(self) -> bool:
        """Logs the main copy as it stands, so that the change outlives it. True if that is news."""
        if self.state.is_thread or not self.state.base:
            return False
        tree = await self.snapshot(await asyncio.to_thread(lambda: self.main))  # the first use of the store blocks
        if not tree or tree == self.state.head:
            return False
        await self.record(ev.WorkSaved(key="head", tree=tree))
        return True

    async def take_in_edits(self) -> None:
        """What the user changed in the copy of a stopped run joins its change, which no check has then seen."""
        if await self.save_head() and self.state.status == "done":
            await self.record(await self.with_totals(self.edited_outcome()))

    def edited_outcome(self) -> ev.RunFinished:
        """For a run that was done until its copy was edited."""
        if self.state.head == self.state.base:
            return ev.RunFinished(status="failed", summary="Its copy was edited, and no change is left.")
        return ev.RunFinished(status="done", summary="Its copy was edited afterwards, so the change is not checked.")

    async def with_totals(self, result: ev.RunFinished) -> ev.RunFinished:
        files = tuple(map(printable, await self.changed_files(self.state.base, self.state.head)))
        spent = {"spent_usd": self.state.spent_usd, "spent_is_estimate": self.state.spent_is_estimate}
        return result.model_copy(update={**spent, "files": files, "at": time.time()})

    async def files_of(self, tree: str) -> list[str]:
        if tree not in self._listings:
            self._listings[tree] = await asyncio.to_thread(lambda: self.trees.files(tree))
        return self._listings[tree]

    async def changed_files(self, old: str, new: str) -> list[str]:
        return [change.path for change in await asyncio.to_thread(lambda: self.trees.changes(old, new))]

    async def command(self, command: Command, copy: Copy, on_output: Callable[[str], None] | None = None) -> Finished:
        grants = self.floor.settings.grants
        if not grants.ports and not grants.sockets:
            return await self.shell.run(command, copy, on_output)
        # Two suites on one database would wreck each other's tables.
        async with locks.queued(self.services.home, f"services-{project_digest(self.project.root)}"):
            return await self.shell.run(command, copy, on_output)

    def installs(self) -> list[str]:
        return list(dict.fromkeys(each["command"] for each in self._arguments_of("install")))

    async def release(self) -> None:
        """Ends background work, and frees the copies that hold nothing of value."""
        # Threads cannot be cancelled, so copies that are still being made are waited for.
        for task in set(self._background) - set(self._making.values()):
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        for name, copy in self._copies.items():
            if self.state.is_thread or name.startswith("check"):
                await asyncio.to_thread(copy.free)

    def _snapshot(self, copy: Copy) -> str:
        return copy.save(self._written(copy))

    def _written(self, copy: Copy) -> list[str]:
        files, written = Files(copy.root, self.project.root), []
        for arguments in self._arguments_of("write_file"):
            with suppress(ToolError):
                written.append(files.locate(arguments["path"]))
        return written

    def _arguments_of(self, tool: str) -> list[dict[str, Any]]:
        return [call.arguments for turn in list(self.state.turns.values()) for call in turn.succeeded_with(tool)]

    def _shell(self, confinement: sandbox.Sandbox | None) -> Shell:
        root, hidden = self.project.root, self.project.app_folders
        dependencies = Dependencies(root, self.data / "dependencies", self.files)
        return Shell(confinement, root, dependencies, self.floor.settings.grants, hidden, self.files, self.secrets)
