"""Reads plugins. A plugin is data: nothing in it is run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.company import Company, Role
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import Entry, Manifest
from dev3d_desktop.extensions.folders import candidates, main_file, named_errors
from dev3d_desktop.store import toml_files

SHIPPED = RESOURCES / "plugins"
MANIFEST = "plugin.toml"


@dataclass(frozen=True)
class Plugin:
    """One plugin's folder: its manifest, or why that cannot be used."""

    folder: Path
    enabled: bool
    manifest: Manifest | None = None
    problem: str = ""

    @property
    def id(self) -> str:
        return self.manifest.id if self.manifest else self.folder.name.lower()

    @property
    def entry(self) -> Entry:
        source = "app" if self.folder.parent == SHIPPED else "user"
        description = self.manifest.description if self.manifest else ""
        details = tuple(f"{key.removesuffix('s')} {name}" for key, name in _contents(self.manifest))
        return Entry("plugin", self.id, description, source, self.folder, self.enabled, self.problem, details)


def read_plugins(folder: Path, switches: Mapping[str, bool], *, with_unused: bool = False) -> list[Plugin]:
    """The user's, then the shipped ones that they do not replace. Those are not even read while they are off."""
    plugins: list[Plugin] = []
    for each in candidates(folder, ".toml"):
        plugins.append(_read(each, switches, plugins))
    for each in candidates(SHIPPED, ".toml"):
        if (with_unused or switches.get(each.name)) and each.name not in {plugin.id for plugin in plugins}:
            plugins.append(_read(each, {each.name: False, **switches}, plugins))
    return plugins


def working(plugins: Sequence[Plugin]) -> list[Manifest]:
    return [plugin.manifest for plugin in plugins if plugin.manifest and plugin.enabled and not plugin.problem]


def role_templates(manifests: Sequence[Manifest]) -> tuple[Role, ...]:
    return tuple(role for manifest in manifests for role in manifest.roles)


def _read(folder: Path, switches: Mapping[str, bool], earlier: Sequence[Plugin]) -> Plugin:
    try:
        with named_errors():
            file = main_file(folder, MANIFEST)
            manifest = toml_files.read(file, Manifest)
    except UserError as error:
        return Plugin(folder, switches.get(folder.name.lower(), True), problem=str(error))
    clash = _clash(manifest, earlier) or _misfit(manifest)
    return Plugin(folder, switches.get(manifest.id, True), manifest, f"{file}: {clash}." if clash else "")


def _clash(manifest: Manifest, earlier: Sequence[Plugin]) -> str:
    for other in earlier:
        if other.manifest and other.id == manifest.id:
            return f"id: '{manifest.id}' is already the id of {other.folder}"
    named = {(key, name) for key, name in _contents(manifest) if key in ("providers", "roles", "pipelines")}
    for rival in working(earlier) if named else ():
        for key, name in sorted(named.intersection(_contents(rival))):
            return f"{key}: the plugin {rival.id} already has '{name}'"
    return ""


def _misfit(manifest: Manifest) -> str:
    """What does not go with the app's own roles and pipelines."""
    for pipeline in manifest.pipelines:
        if (RESOURCES / "pipelines" / f"{pipeline.id}.toml").exists():
            return f"pipelines: the app already has '{pipeline.id}'; give yours another id"
    for role in manifest.roles:
        if role.id in _shipped_company().by_id:
            return f"roles: the app already has '{role.id}'; give yours another id"
    try:
        if manifest.roles:
            Company(roles=(*_shipped_company().roles, *manifest.roles))
    except ValidationError as error:
        return f"roles: {explain(error)}"
    return ""


@cache
def _shipped_company() -> Company:
    return toml_files.read(RESOURCES / "company.toml", Company)


def _contents(manifest: Manifest | None) -> Iterator[tuple[str, str]]:
    for key in ("rules", "providers", "models", "roles", "pipelines"):
        for each in getattr(manifest, key, ()):
            yield key, each if isinstance(each, str) else each.id
