"""The one door to the engine, for the window and the command line alike.

Commands are coroutines that never block the loop, and raise `UserError` with a message fit to show. Everything
that then happens arrives as events.
"""

from collections.abc import Callable
from pathlib import Path

from dev3d_desktop.domain.changes import Finding
from dev3d_desktop.engine.changes import Changes
from dev3d_desktop.engine.doctor import examine
from dev3d_desktop.engine.extensions import Extensions
from dev3d_desktop.engine.floors import Floors
from dev3d_desktop.engine.insights import Insights
from dev3d_desktop.engine.runs import Runs
from dev3d_desktop.engine.services import Listener, Services
from dev3d_desktop.engine.threads import Threads
from dev3d_desktop.store.home import Home


class Engine:
    def __init__(self, *, attended: bool) -> None:
        """With nobody attending, a run that needs an approval or an answer pauses instead of waiting."""
        self._services = Services(Home.locate(), attended)
        self.models = self._services.models
        self.floors = Floors(self._services)
        self.runs = Runs(self._services, self.floors)
        self.changes = Changes(self._services, self.runs)
        self.threads = Threads(self._services, self.runs)
        self.insights = Insights(self._services)
        self.extensions = Extensions(self._services, self.floors)

    @property
    def config_folder(self) -> Path:
        return self._services.home.config

    @property
    def log_folder(self) -> Path:
        return self._services.home.logs

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """The listener gets each event with its floor's project, or None for the catalog. Returns the way to stop."""
        self._services.listeners.append(listener)
        return lambda: self._services.listeners.remove(listener)

    async def start(self) -> None:
        """Reads the settings and plugins, and finishes any apply that a crash interrupted. Contacts no server."""
        await self._services.library.load()
        await self.models.load_settings()
        await self.changes.recover()

    async def watch_servers(self) -> None:
        """Until cancelled: notices servers that come and go, and resumes this process's runs that waited for one."""
        async for _ in self.models.watch():
            await self.runs.resume_those_waiting_for_a_server()

    async def doctor(self, project: Path | None) -> list[Finding]:
        return await examine(self._services, self.floors, project) + await self.extensions.findings(project)

    async def aclose(self) -> None:
        """Pauses whatever is running, and leaves no child process."""
        await self.runs.pause_all()
        await self._services.library.stop_servers()
        await self.models.aclose()
        await self._services.database.aclose()
