"""The parts that a run or a thread is worked on with, held together."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.conversation_state import ConversationState
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.engine.core.code_search import CodeSearch
from dev3d_desktop.engine.core.commands import Commands
from dev3d_desktop.engine.core.copies import Copies
from dev3d_desktop.engine.core.journal import Journal
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.core.tasks import BackgroundTasks
from dev3d_desktop.engine.core.user import User
from dev3d_desktop.home import project_digest
from dev3d_desktop.workspace import sandbox
from dev3d_desktop.workspace.dependencies import Dependencies
from dev3d_desktop.workspace.secrets.known import Secrets
from dev3d_desktop.workspace.secrets.masking import Masker
from dev3d_desktop.workspace.shell import Shell


class Context:
    """One run or thread in hand: its folded state, and the parts that act on it. It holds no progress of its own.

    Only the holder of the run's lock may record events or change its copies.
    """

    def __init__(self, services: Services, state: ConversationState, project: Path, *, demo: bool) -> None:
        self.services = services
        self.state = state
        self.project = services.project(project)
        self.journal = Journal(services, state, project, demo)
        self.record = self.journal.record
        self.user = User(services, self.journal)
        self.tasks = BackgroundTasks()
        self.copies = Copies(self.project, services.home.run_data(state.id), state, self.tasks)
        self.code = CodeSearch(self.project, self.copies, self.tasks)
        self.secrets = Secrets({}, Masker())
        self.commands: Commands
        """There is none until `prepare`."""

    @property
    def floor(self) -> Floor:
        return self.services.floors[self.project.root]

    def mask(self, text: str) -> str:
        return self.secrets.mask(text)

    async def take_snapshot(self) -> None:
        """Logs the user's files, as they are now, as the base."""
        self.tasks.start_in_thread(sandbox.probe)  # `prepare` needs it next, and it is cached
        await self.record(ev.WorkSaved(key="base", tree=await asyncio.to_thread(self.project.snapshot)))

    async def prepare(self, users_trees: Iterable[str] = (), own_tree: str = "") -> None:
        """Finds the secrets in the base and in these further trees, and sets up the shell."""
        files_by_tree = {tree: await self.copies.files_of(tree) for tree in (self.state.base, *users_trees)}
        if own_tree and own_tree not in files_by_tree:  # the user may have put a secret file into the copy
            written = await asyncio.to_thread(self.copies.written_by_tools, self.copies.main)
            files_by_tree[own_tree] = [file for file in await self.copies.files_of(own_tree) if file not in written]
        grants = self.floor.settings.grants
        self.secrets = await asyncio.to_thread(Secrets.of, self.project.root, self.copies.trees, files_by_tree, grants)
        self.commands = await asyncio.to_thread(self._commands, files_by_tree[self.state.base])

    def _commands(self, files: list[str]) -> Commands:
        root = self.project.root
        grants = self.floor.settings.grants
        confinement, unconfined_because = sandbox.probe()
        dependencies = Dependencies(root, self.copies.folder / "dependencies", files)
        shell = Shell(confinement, root, dependencies, grants, self.project.app_folders, files, self.secrets)
        queue = f"services-{project_digest(root)}" if grants.ports or grants.sockets else ""
        return Commands(shell, unconfined_because, self.services.home, queue)


class RunContext(Context):
    """A `Context` whose state is a run's."""

    state: RunState

    @classmethod
    def of(cls, services: Services, state: RunState) -> "RunContext":
        """For a run that has started. Its project's folder may be gone."""
        return cls(services, state, Path(state.project), demo=state.demo)
