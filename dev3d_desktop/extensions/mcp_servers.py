"""The user's MCP servers. They come from one file in the app's own folder, and from nowhere else."""

import asyncio
from collections.abc import Mapping

from dev3d_desktop.domain.extensions import Entry
from dev3d_desktop.extensions.mcp_config import Configured, read_servers
from dev3d_desktop.extensions.mcp_connection import Connection
from dev3d_desktop.store.home import Home


class Servers:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.file = home.config / "mcp.json"
        self.connections: dict[str, Connection] = {}
        """Those that are on. None is started until someone needs it."""
        self._configured: list[tuple[Configured, bool]] = []
        self._loading = asyncio.Lock()

    async def load(self, switches: Mapping[str, bool]) -> None:
        """Stops the servers that were changed, removed or switched off."""
        async with self._loading:
            self._configured = [
                (each, switches.get(each.name, not (each.settings and each.settings.disabled)))
                for each in await asyncio.to_thread(read_servers, self.file)
            ]
            wanted = {each.name: each.settings for each, enabled in self._configured if enabled and each.settings}
            stale = [each for name, each in self.connections.items() if wanted.get(name) != each.settings]
            await asyncio.gather(*(each.aclose() for each in stale))
            kept = {name: each for name, each in self.connections.items() if each not in stale}
            self.connections = {
                name: kept.get(name) or Connection(name, settings, self._home) for name, settings in wanted.items()
            }

    def entries(self) -> list[Entry]:
        entries = []
        for each, enabled in self._configured:
            connection = self.connections.get(each.name)
            problem = connection.problem if connection else each.problem
            summary, details = each.settings.summary if each.settings else "", (connection.state,) if connection else ()
            entries.append(Entry("server", each.name, summary, "user", self.file, enabled, problem, details))
        return entries

    async def aclose(self) -> None:
        async with self._loading:
            closing, self.connections = self.connections.values(), {}
            await asyncio.gather(*(each.aclose() for each in closing))
