"""Plugins, skills, MCP servers and remembered facts, and what the user has chosen about them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dev3d_desktop.domain.base import UserInput
from dev3d_desktop.domain.company import Id, Pipeline, Role
from dev3d_desktop.domain.routes import Rule
from dev3d_desktop.domain.settings import ModelSettings, ProviderSettings

Kind = Literal["plugin", "skill", "server"]
KINDS: tuple[Kind, ...] = ("plugin", "skill", "server")

FactKind = Literal["convention", "decision", "pitfall"]
FACT_KINDS: tuple[FactKind, ...] = ("convention", "decision", "pitfall")
MAX_FACT_CHARS = 400

_DISCOVERED_NAMES = ("lmstudio", "ollama", "llamacpp", "vllm")


class Manifest(UserInput):
    """A `plugin.toml`."""

    version: Literal[1] = 1
    id: Id
    description: str
    rules: tuple[Rule, ...] = ()
    providers: dict[Annotated[str, Field(pattern=r"^[\w.-]+$")], ProviderSettings] = {}
    models: dict[Annotated[str, Field(pattern=r"^[\w.-]+/.")], ModelSettings] = {}
    roles: tuple[Role, ...] = ()
    pipelines: tuple[Pipeline, ...] = ()

    @model_validator(mode="after")
    def _claims_nothing_that_is_the_users(self) -> Self:
        for name, provider in self.providers.items():
            if name in _DISCOVERED_NAMES:
                raise ValueError(f"providers.{name}: this name is kept for the server on this machine; choose another")
            for key in ("api_key_env", "local"):
                if getattr(provider, key):
                    raise ValueError(f"providers.{name}.{key}: only the user sets this, in config.toml; remove it")
        for name, model in self.models.items():
            if name.partition("/")[0] not in self.providers and (model.input_price, model.output_price) != (None, None):
                raise ValueError(f"models.{name}: a plugin may price only the models of its own providers")
        return self

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        for key in ("rules", "roles", "pipelines"):
            for name, count in Counter(each.id for each in getattr(self, key)).items():
                if count > 1:
                    raise ValueError(f"{key}: two have the id '{name}'")
        return self


class Choices(UserInput):
    """The installation's `extensions.toml`. The first three tables say what is on or off."""

    version: Literal[1] = 1
    plugins: dict[str, bool] = {}
    skills: dict[str, bool] = {}
    servers: dict[str, bool] = {}
    confirmed: dict[str, str] = {}
    """By provider: the plugin and the address that the user accepted."""


class FloorChoices(UserInput):
    """A floor's `extensions.toml`. It lives outside the project, so that the project can grant nothing."""

    version: Literal[1] = 1
    trust_skills: bool = False
    tools: dict[Id, tuple[Annotated[str, Field(pattern=r"^.+/[^/]+$")], ...]] = {}
    """By role: `server/tool`, or `server/*` for all of a server's."""

    def servers_of(self, role: str) -> list[str]:
        return list(dict.fromkeys(grant.rpartition("/")[0] for grant in self.tools.get(role, ())))

    def allows(self, role: str, server: str, tool: str) -> bool:
        return not {f"{server}/{tool}", f"{server}/*"}.isdisjoint(self.tools.get(role, ()))


@dataclass(frozen=True)
class Entry:
    """One plugin, skill or server, as a list shows it."""

    kind: Kind
    id: str
    description: str
    source: str
    """`app`, `user`, `project` or `plugin ID`."""
    path: Path
    enabled: bool
    problem: str = ""
    """Why it cannot be used, with the file and the key; or empty."""
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class PluginProvider:
    """A provider that a plugin declares, and whether the user has accepted its address."""

    id: str
    plugin: str
    address: str
    confirmed: bool


@dataclass(frozen=True)
class McpTool:
    """A tool as its MCP server lists it."""

    server: str
    name: str
    description: str
    schema: dict[str, object]


@dataclass(frozen=True)
class Overview:
    """Every installed extension, for the views that list them."""

    entries: tuple[Entry, ...]
    providers: tuple[PluginProvider, ...]
    tools: dict[str, tuple[McpTool, ...]] = field(default_factory=dict)
    """By server, for those that have connected."""
    floor: FloorChoices | None = None


@dataclass(frozen=True)
class Fact:
    """One thing that a floor remembers, and gives to the turns that it concerns."""

    id: int
    text: str
    kind: FactKind
    always: bool
    """Given to every turn, not only to those that it matches."""
    run_id: str
    """The run that it was accepted from, or empty."""
