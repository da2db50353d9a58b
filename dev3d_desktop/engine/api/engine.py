"""The one door to the engine, for the window and the command line alike."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from dev3d_desktop.domain.changes import Finding
from dev3d_desktop.engine.api.changes import Changes
from dev3d_desktop.engine.api.conversations import Conversations
from dev3d_desktop.engine.api.doctor import examine
from dev3d_desktop.engine.api.extensions import Extensions
from dev3d_desktop.engine.api.floors import Floors
from dev3d_desktop.engine.api.insights import Insights
from dev3d_desktop.engine.api.runs import Runs
from dev3d_desktop.engine.api.threads import Threads
from dev3d_desktop.engine.core.services import Listener, Services
from dev3d_desktop.engine.core.settling import settle_if_dead
from dev3d_desktop.home import Home
from dev3d_desktop.store import event_log, ledger


class Engine:
    """Holds the commands, in groups. Everything that a command sets going then arrives as events.

    Commands are coroutines that never block the loop, and raise `UserError` with a message fit to show.
    """

    def __init__(self, *, attended: bool) -> None:
        """With nobody attending, a run that needs an approval or an answer pauses instead of waiting."""
        services = Services(Home.locate(), attended)
        self._services = services
        self.models = services.models
        self.floors = Floors(services)
        self.conversations = Conversations(services)
        self.runs = Runs(services, self.floors, self.conversations)
        self.threads = Threads(services, self.conversations)
        self.changes = Changes(services, self.floors, self.conversations, self.runs)
        self.insights = Insights(services)
        self.extensions = Extensions(services, self.floors)

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """The listener gets each event with its floor's project, or None for the catalog. Returns the way to stop."""
        self._services.listeners.append(listener)
        return lambda: self._services.listeners.remove(listener)

    async def start(self) -> None:
        """Reads the settings and plugins, and finishes what a crash interrupted. Contacts no server."""
        await self._services.library.load()
        await self.models.load_settings()
        if await asyncio.to_thread(self._services.home.database.exists):
            for run_id in await self._services.database.read(event_log.runs_moving):
                await self.changes.recover(run_id)
            for run_id in await self._services.database.read(ledger.unsettled_runs):
                await settle_if_dead(self._services, run_id)

    async def watch_servers(self) -> None:
        """Until cancelled: notices servers that come and go, and resumes this process's runs that waited for one."""
        async for _ in self.models.watch():
            await self.runs.resume_those_waiting_for_a_server()

    async def doctor(self, project: Path | None) -> list[Finding]:
        return await examine(self._services, self.floors, project) + await self.extensions.findings(project)

    async def aclose(self) -> None:
        """Pauses whatever is running, and leaves no child process."""
        await self.conversations.pause_all()
        await self._services.library.stop_servers()
        await self.models.aclose()
        await self._services.database.aclose()
