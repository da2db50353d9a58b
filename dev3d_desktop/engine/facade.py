"""The one door to the engine, for the window and the command line alike.

Commands are coroutines that never block the loop, and raise `UserError` with a message fit to show. Everything
that then happens arrives as events.
"""

import asyncio
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from dev3d_desktop.domain.changes import Finding
from dev3d_desktop.engine.floors import Floors
from dev3d_desktop.engine.runs import Runs
from dev3d_desktop.engine.services import Listener, Services
from dev3d_desktop.engine.settling import settle_if_dead
from dev3d_desktop.home import Home
from dev3d_desktop.store import event_log, ledger

if TYPE_CHECKING:
    from dev3d_desktop.engine.changes import Changes
    from dev3d_desktop.engine.extensions import Extensions
    from dev3d_desktop.engine.insights import Insights
    from dev3d_desktop.engine.threads import Threads

_LOADED_ON_FIRST_USE = (
    "dev3d_desktop.providers.pool",
    *(f"dev3d_desktop.engine.{name}" for name in ("driver", "pipeline", "changes", "threads", "insights")),
)


class Engine:
    """Opening a floor and reading its history load none of the code that does the work."""

    def __init__(self, *, attended: bool) -> None:
        """With nobody attending, a run that needs an approval or an answer pauses instead of waiting."""
        self._services = Services(Home.locate(), attended)
        self.models = self._services.models
        self.floors = Floors(self._services)
        self.runs = Runs(self._services, self.floors)

    @cached_property
    def changes(self) -> "Changes":
        from dev3d_desktop.engine.changes import Changes

        return Changes(self._services, self.runs)

    @cached_property
    def threads(self) -> "Threads":
        from dev3d_desktop.engine.threads import Threads

        return Threads(self._services, self.runs)

    @cached_property
    def insights(self) -> "Insights":
        from dev3d_desktop.engine.insights import Insights

        return Insights(self._services)

    @cached_property
    def extensions(self) -> "Extensions":
        from dev3d_desktop.engine.extensions import Extensions

        return Extensions(self._services, self.floors)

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

    async def warm_up(self) -> None:
        """Loads in a thread what would otherwise stall the loop on its first use."""
        for module in _LOADED_ON_FIRST_USE:
            await asyncio.to_thread(import_module, module)

    async def watch_servers(self) -> None:
        """Until cancelled: notices servers that come and go, and resumes this process's runs that waited for one."""
        async for _ in self.models.watch():
            await self.runs.resume_those_waiting_for_a_server()

    async def doctor(self, project: Path | None) -> list[Finding]:
        from dev3d_desktop.engine.doctor import examine

        return await examine(self._services, self.floors, project) + await self.extensions.findings(project)

    async def aclose(self) -> None:
        """Pauses whatever is running, and leaves no child process."""
        await self.runs.pause_all()
        await self._services.library.stop_servers()
        await self.models.aclose()
        await self._services.database.aclose()
