"""Everything that is installed, and the user's choices about it. Only plugins are read at start-up."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import Choices, FloorChoices, Manifest
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.settings import Settings
from dev3d_desktop.extensions.plugin_providers import PluginProviders
from dev3d_desktop.extensions.plugins import Plugin, read_plugins, role_templates, working
from dev3d_desktop.extensions.skills import SKILL_NOTE, Shelf, Skill, read_skills
from dev3d_desktop.home import Home
from dev3d_desktop.store import toml_files

if TYPE_CHECKING:
    from dev3d_desktop.extensions.mcp_servers import Servers

CHOICES_FILE = "extensions.toml"
SHARED_SKILLS = Path(".agents", "skills")


class Library:
    """The engine's one way to plugins, skills and MCP servers."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self.plugin_folder = home.config / "plugins"
        self.choices = Choices.model_construct()
        self._plugins: list[Plugin] = []
        self._servers: Servers | None = None
        self._saving = asyncio.Lock()

    @property
    def manifests(self) -> list[Manifest]:
        """Of the plugins that are on and sound."""
        return working(self._plugins)

    def providers(self, own: Settings) -> PluginProviders:
        return PluginProviders(self.manifests, self.choices.confirmed, own)

    def added_to(self, floor: Floor) -> Floor:
        """The floor's own pipeline wins over a plugin's of the same id. The demo takes nothing: it follows a script."""
        manifests = [] if floor.demo else self.manifests
        offered = {
            each.id: each for manifest in manifests for each in manifest.pipelines if each.id not in floor.pipelines
        }
        rules = tuple(rule for manifest in manifests for rule in manifest.rules)
        return replace(
            floor, pipelines=floor.pipelines | offered, plugin_rules=rules, templates=role_templates(manifests)
        )

    async def load(self) -> None:
        def read() -> tuple[Choices, list[Plugin]]:
            choices = toml_files.read(self._home.config / CHOICES_FILE, Choices)
            return choices, read_plugins(self.plugin_folder, choices.plugins)

        self.choices, self._plugins = await asyncio.to_thread(read)

    async def all_plugins(self) -> list[Plugin]:
        return await asyncio.to_thread(read_plugins, self.plugin_folder, self.choices.plugins, with_unused=True)

    async def skills(self, project: Path | None) -> list[Skill]:
        """Read afresh, so an edit counts from the next turn. Pass a project only if its skills are wanted."""
        shelves = [Shelf("app", RESOURCES / "skills")]
        shelves += [Shelf(f"plugin {each.id}", each.folder / "skills") for each in self._plugins if working([each])]
        shelves += [Shelf("user", Path(os.environ.get("DEV3D_SKILLS", "").strip() or Path.home() / SHARED_SKILLS))]
        if project and project / SHARED_SKILLS != shelves[-1].folder:  # the home folder can be opened too
            shelves.append(Shelf("project", project / SHARED_SKILLS, project))
        return await asyncio.to_thread(read_skills, shelves, self.choices.skills)

    async def usable_skills(self, project: Path) -> list[Skill]:
        trusted = (await self.floor_choices(project)).trust_skills
        return [each for each in await self.skills(project if trusted else None) if each.enabled and not each.problem]

    async def skill_file(self, project: Path, note: str) -> str:
        name, _, path = note.removeprefix(SKILL_NOTE).partition("/")
        for skill in await self.usable_skills(project):
            if skill.name == name:
                return await asyncio.to_thread(skill.read, path)
        raise UserError(f"There is no skill {name}.")

    async def servers(self) -> "Servers":
        """As `mcp.json` has them now."""
        from dev3d_desktop.extensions.mcp_servers import Servers

        self._servers = self._servers or Servers(self._home)
        await self._servers.load(self.choices.servers)
        return self._servers

    async def choose(self, table: str, key: str, value: bool | str) -> None:
        async with self._saving:
            await self.load()
            chosen = self.choices.model_copy(update={table: {**getattr(self.choices, table), key: value}})
            await asyncio.to_thread(toml_files.write, self._home.config / CHOICES_FILE, chosen)
            await self.load()

    async def floor_choices(self, project: Path) -> FloorChoices:
        return await asyncio.to_thread(toml_files.read, self._floor_file(project), FloorChoices)

    async def choose_for_floor(self, project: Path, change: Callable[[FloorChoices], dict[str, object]]) -> None:
        async with self._saving:
            stored = await self.floor_choices(project)
            await asyncio.to_thread(
                toml_files.write, self._floor_file(project), stored.model_copy(update=change(stored))
            )

    async def stop_servers(self) -> None:
        if self._servers:
            await self._servers.aclose()

    def _floor_file(self, project: Path) -> Path:
        return self._home.floor_config(project) / CHOICES_FILE
