"""Listing and managing plugins, skills and MCP servers."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from dev3d_desktop.domain.changes import Finding
from dev3d_desktop.domain.company import Company
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import FloorChoices, Kind, McpTool, Overview
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.engine.api.floors import Floors
from dev3d_desktop.engine.api.memory import Memory
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.extensions.plugin_providers import identity
from dev3d_desktop.store import secrets


class Extensions:
    """After `reload`, `set_enabled` or `hire`, a `Floor` in hand is stale: open it again."""

    def __init__(self, services: Services, floors: Floors) -> None:
        self._services = services
        self._floors = floors
        self._library = services.library
        self.memory = Memory(services)

    @property
    def plugin_folder(self) -> Path:
        return self._library.plugin_folder

    async def overview(self, floor: Floor | None = None) -> Overview:
        """All that is installed, on or off, sound or broken. Starts no server."""
        choices = await self._library.floor_choices(floor.project) if floor else None
        skills = await self._library.skills(floor.project if floor and choices and choices.trust_skills else None)
        if floor and choices and not choices.trust_skills:  # shown, so that the user knows what they would trust
            offered = [each for each in await self._library.skills(floor.project) if each.source == "project"]
            skills += [replace(each, enabled=False, source="project (not trusted)") for each in offered]
        plugins = [each.entry for each in await self._library.all_plugins()]
        servers = await self._library.servers()
        return Overview(
            entries=(*plugins, *(each.entry for each in skills), *servers.entries()),
            providers=tuple(self._services.models.from_plugins.declared.values()),
            tools={name: each.tools for name, each in servers.connections.items() if each.tools},
            floor=choices,
        )

    async def findings(self, project: Path | None) -> list[Finding]:
        """For the doctor."""
        floor = None
        with suppress(UserError):  # the doctor reports that itself
            floor = await self._floors.open(project) if project else None
        try:
            overview = await self.overview(floor)
        except UserError as error:
            return [Finding("extensions", "problem", str(error))]
        broken = [each for each in overview.entries if each.problem and each.enabled]
        return [Finding(f"{each.kind} {each.id}", "warning", each.problem) for each in broken]

    async def reload(self) -> None:
        """Reads everything again, and stops the MCP servers: each starts afresh when it is next needed."""
        await self._library.stop_servers()
        await self._library.load()
        await self._apply_plugins()

    async def set_enabled(self, kind: Kind, name: str, enabled: bool, floor: Floor | None = None) -> None:
        """For every floor. The floor only adds its project's skills to the names that are known."""
        name = name.strip().lower()
        known = [each.id for each in (await self.overview(floor)).entries if each.kind == kind]
        if name not in known:
            raise UserError(f"There is no {kind} '{name}'. There are: {', '.join(known) or 'none'}.")
        await self._library.choose(f"{kind}s", name, enabled)
        await (self._library.servers() if kind == "server" else self._apply_plugins())

    async def trust_skills(self, floor: Floor, trusted: bool) -> None:
        """Whether turns get the skills in the project's `.agents/skills`."""
        await self._library.choose_for_floor(floor.project, lambda _: {"trust_skills": trusted})

    async def confirm_provider(self, provider_id: str, key: str = "") -> str:
        """Accepts the address that a plugin gave, and returns it. The key is kept for that address alone."""
        declared = self._services.models.from_plugins.declared
        if provider_id not in declared:
            raise UserError(f"No plugin declares '{provider_id}'. They declare: {', '.join(declared) or 'none'}.")
        name = identity(declared[provider_id])
        if key.strip():
            await asyncio.to_thread(secrets.store_key, name, key)
        await self._library.choose("confirmed", provider_id, name)
        await self._services.models.reconnect()
        return declared[provider_id].address

    async def hire(self, floor: Floor, role_id: str) -> Floor:
        """Adds a plugin's role to the floor."""
        role = next((each for each in floor.templates if each.id == role_id.strip().lower()), None)
        if not role:
            offered = ", ".join(each.id for each in floor.templates) or "none"
            raise UserError(f"No plugin that is on offers the role '{role_id}'. They offer: {offered}.")
        if role.id in floor.company.by_id:
            raise UserError(f"This floor already has the role '{role.id}'.")
        boss = role.reports_to if role.reports_to in floor.company.by_id else None
        hired = role.model_copy(update={"reports_to": boss})
        return await self._floors.save_company(floor, Company(roles=(*floor.company.roles, hired)))

    async def add_servers(self, pasted: str) -> list[str]:
        """Takes `mcpServers` JSON, and returns the names in it. Starts nothing and grants nothing."""
        return await (await self._library.servers()).add(pasted)

    async def remove_server(self, name: str) -> None:
        await (await self._library.servers()).remove(name.strip().lower())

    async def server_tools(self, name: str) -> tuple[McpTool, ...]:
        """Starts the server, and waits for its list."""
        connection = (await self._library.servers()).connection(name.strip().lower())
        await connection.ready()
        if connection.problem:
            raise UserError(connection.problem)
        return connection.tools

    async def grant(self, floor: Floor, role: str, server: str, tools: list[str]) -> None:
        """Sets which of a server's tools a role has on this floor: `["*"]` for all, `[]` for none."""
        role_id = floor.company.find(role).id
        server = server.strip().lower()
        if tools == ["*"]:
            (await self._library.servers()).connection(server)
        elif tools:
            known = ["*", *(tool.name for tool in await self.server_tools(server))]
            if unknown := [tool for tool in tools if tool not in known]:
                raise UserError(f"{server} has no tool '{unknown[0]}'. It has: {', '.join(known[1:])}.")

        def changed(stored: FloorChoices) -> dict[str, object]:
            others = [each for each in stored.tools.get(role_id, ()) if each.rpartition("/")[0] != server]
            grants = stored.tools | {role_id: (*others, *(f"{server}/{tool}" for tool in tools))}
            return {"tools": {name: each for name, each in grants.items() if each}}

        await self._library.choose_for_floor(floor.project, changed)

    async def _apply_plugins(self) -> None:
        await self._services.models.take_in_plugins()
        for project in list(self._services.floors):
            with suppress(UserError):  # its folder or files broke meanwhile; opening it says so
                await self._floors.open(project)
