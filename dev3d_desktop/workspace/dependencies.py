"""The project's ignored `.venv` and `node_modules`: lent to copies read-only, or duplicated before an install."""

import os
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from dev3d_desktop.workspace.folders import remove_folder
from dev3d_desktop.workspace.snapshot import DEPENDENCY_FOLDERS

_MANIFESTS = {"package.json", "pyproject.toml", "setup.py", "requirements.txt", "manage.py"}
_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")


class Dependencies:
    """Where each dependency folder of one run really is."""

    def __init__(self, project: Path, layer: Path, files: Sequence[str]) -> None:
        """`layer` holds the run's private duplicates, which its builders and checks share."""
        self._project = project
        self._layer = layer
        self._duplicating = threading.Lock()
        homes = {PurePosixPath(), *(PurePosixPath(f).parent for f in files if f.rpartition("/")[2] in _MANIFESTS)}
        places = [(home / name).as_posix() for home in sorted(homes) for name in DEPENDENCY_FOLDERS]
        self._installed = [
            place
            for place in places
            if (project / place).is_dir() and not any(f"{file}/".startswith(f"{place}/") for file in files)
        ]

    def sources(self) -> dict[str, Path]:
        """Where each dependency folder comes from, by its place in the project."""
        for place in self._installed:
            # Vite stops unless it can make this folder, and a read-only mount has no room for it.
            if (self._project / place / "vite").exists() and not (self._project / place / ".vite-temp").is_dir():
                self.make_private(place)
        return {place: (self._project / place).resolve() for place in self._installed} | self._private()

    def make_private(self, place: str) -> Path:
        target = self._layer / place.replace("/", "%2F") / PurePosixPath(place).name
        with self._duplicating:
            if not target.parent.exists():
                self._duplicate(place, target)
        return target

    def _duplicate(self, place: str, target: Path) -> None:
        unfinished = target.parent.with_name(f"{target.parent.name}.partial")
        remove_folder(unfinished)
        unfinished.mkdir(parents=True)
        if place in self._installed:
            shutil.copytree(self._project / place, unfinished / target.name, symlinks=True)
        for cache in _NODE_CACHES if target.name == "node_modules" else ("",):
            (unfinished / target.name / cache).mkdir(parents=True, exist_ok=True)
        unfinished.rename(target.parent)

    def stamp(self) -> list[int]:
        """Changes when a package is installed or removed."""
        return [
            each.stat().st_mtime_ns for source in self.sources().values() for each in (source, *site_packages(source))
        ]

    def _private(self) -> dict[str, Path]:
        places = [each.name.replace("%2F", "/") for each in self._layer.glob("*") if each.suffix != ".partial"]
        return {place: self.make_private(place) for place in places}


def cache_places(sources: dict[str, Path]) -> tuple[str, ...]:
    return tuple(
        f"{place}/{name}" for place, source in sources.items() for name in _NODE_CACHES if (source / name).is_dir()
    )


def site_packages(environment: Path) -> list[Path]:
    return [*environment.glob("lib/python*/site-packages"), *environment.glob("Lib/site-packages")]


def editable_paths(environment: Path, project: Path, copy: Path) -> list[Path]:
    """Without mounts an editable install points at the original. These are its counterparts in the copy."""
    pth_files = [file for folder in site_packages(environment) for file in folder.glob("*.pth")]
    lines = [Path(line) for file in pth_files for line in file.read_text("utf-8", "replace").splitlines()]
    return [copy / line.relative_to(project) for line in lines if line.is_relative_to(project)]


def link_packages(source: Path, target: Path, project: Path, copy: Path) -> None:
    """Without mounts, `node_modules` is lent package by package, so that workspace links lead into the copy."""
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        link = target / entry.name
        if os.path.lexists(link) or entry.name in _NODE_CACHES:
            continue
        if entry.name.startswith("@") and not entry.is_symlink():
            link_packages(entry, link, project, copy)
            continue
        real = entry.resolve()
        own = real.is_relative_to(project) and "node_modules" not in real.relative_to(project).parts
        link.symlink_to(copy / real.relative_to(project) if own else entry, target_is_directory=entry.is_dir())
