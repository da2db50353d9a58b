"""The user's MCP servers. They come from one file in the app's own folder, and from nowhere else."""

import asyncio
from collections.abc import Mapping

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import Entry
from dev3d_desktop.extensions.mcp_config import Configured, add_servers, read_servers, remove_server
from dev3d_desktop.extensions.mcp_connection import Connection
from dev3d_desktop.home import Home


class Servers:
    """A connection for each configured server. None is started until a turn needs it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.file = home.config / "mcp.json"
        self.connections: dict[str, Connection] = {}
        """Those that are on. None is started until someone needs it."""
        self._configured: list[tuple[Configured, bool]] = []
        self._switches: Mapping[str, bool] = {}
        self._loading = asyncio.Lock()

    async def load(self, switches: Mapping[str, bool]) -> None:
        """Stops the servers that were changed, removed or switched off."""
        async with self._loading:
            self._switches = switches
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

    def connection(self, name: str) -> Connection:
        if name in self.connections:
            return self.connections[name]
        for each, _ in self._configured:
            if each.name in (name, self.file.name):
                raise UserError(each.problem or f"The MCP server {name} is switched off.")
        raise UserError(f"There is no MCP server '{name}'. There are: {', '.join(self.connections) or 'none'}.")

    async def add(self, pasted: str) -> list[str]:
        async with self._loading:
            names = await asyncio.to_thread(add_servers, self.file, pasted)
        await self.load(self._switches)
        return names

    async def remove(self, name: str) -> None:
        if name == self.file.name or name not in (each.name for each, _ in self._configured):
            self.connection(name)  # says why not
        async with self._loading:
            await asyncio.to_thread(remove_server, self.file, name)
        await self.load(self._switches)

    def entries(self) -> list[Entry]:
        entries = []
        for each, enabled in self._configured:
            connection = self.connections.get(each.name)
            problem = connection.problem if connection else each.problem
            summary = each.settings.summary if each.settings else ""
            details = (connection.state,) if connection else ()
            entries.append(Entry("server", each.name, summary, "user", self.file, enabled, problem, details))
        return entries

    async def aclose(self) -> None:
        async with self._loading:
            closing = self.connections.values()
            self.connections = {}
            await asyncio.gather(*(each.aclose() for each in closing))
