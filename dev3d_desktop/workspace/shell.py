"""Runs commands in a copy: confined where a sandbox works, with the project's dependencies and grants."""

import asyncio
import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from dev3d_desktop.domain.settings import Grants
from dev3d_desktop.workspace import ports, processes
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.dependencies import Dependencies, cache_places, editable_paths, link_packages
from dev3d_desktop.workspace.sandbox import Cell, Sandbox
from dev3d_desktop.workspace.secrets.known import Secrets
from dev3d_desktop.workspace.toolchains import paths_named_in, readable_paths

_PASSED_ON = (
    "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "JAVA_HOME", "GOROOT", "GOPATH", "CARGO_HOME",
    "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "PYENV_ROOT", "PYENV_VERSION", "CONDA_PREFIX", "SSL_CERT_FILE", "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT", "DEVELOPER_DIR", "SDKROOT",
    "SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES",
)  # fmt: skip
# A bytecode cache is judged by size and whole seconds, so a quick edit could be tested as its old self.
_FIXED = {"CI": "true", "TERM": "dumb", "NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
_PROGRAMS = "Scripts" if os.name == "nt" else "bin"


@dataclass(frozen=True)
class Command:
    """A command line, with what it is allowed to do."""

    text: str
    timeout_s: float
    folder: str = ""
    network: bool = False
    installs_into: tuple[str, ...] = ()
    """Dependency folders that it may change. It gets the run's private duplicates of them."""
    hides_secrets: bool = False
    env: Mapping[str, str] = field(default_factory=dict)
    from_user: str = ""
    """The part of it that the user wrote. It may read the programs that are named there."""
    kept_bytes: int = processes.KEPT_BYTES
    """Beyond this much output, the middle is left out."""


class Shell:
    """Decides what a command can see and change, and runs it."""

    def __init__(
        self,
        sandbox: Sandbox | None,
        project: Path,
        dependencies: Dependencies,
        grants: Grants,
        hidden: tuple[Path, ...],
        files: Sequence[str],
        secrets: Secrets,
    ) -> None:
        self._sandbox = sandbox
        self._project = project
        self._grants = grants
        self._hidden = hidden
        self._mounts = bool(sandbox and sandbox.mounts)
        self.dependencies = dependencies
        self._granted_env = {name: os.environ[name] for name in grants.env if name in os.environ}
        self._granted_files = [path for path in grants.files if (project / path).exists()]
        self._in_snapshot = set(self._granted_files).intersection(files)
        self._secrets = secrets

    @property
    def isolates(self) -> bool:
        """Whether commands that run at the same time cannot meet at a port or a service."""
        return self._mounts and not self._grants.ports and not self._grants.sockets

    def as_seen(self, copy: Copy) -> tuple[Path, Path]:
        """Where a command finds the copy's files, and its temporary folder."""
        return self._as_seen(copy.root, copy.temp)

    def _as_seen(self, root: Path, temp: Path) -> tuple[Path, Path]:
        return (self._project, Path("/tmp")) if self._mounts else (root, temp)

    async def run(
        self, command: Command, copy: Copy, on_output: Callable[[str], None] | None = None
    ) -> processes.Finished:
        cell, env = await asyncio.to_thread(self._prepare, command, copy.root, copy.temp)
        async with AsyncExitStack() as stack:
            for place in self._granted_files:
                if place in cell.borrowed and place not in self._in_snapshot:
                    stack.callback(_remove_lent_file, copy.root / place)
            argv = ["/bin/sh", "-c", command.text]
            if self._mounts and cell.ports and not cell.network:
                sockets = await stack.enter_async_context(ports.forwarded(cell.ports))
                cell = replace(cell, sockets=(*cell.sockets, sockets, ports.BRIDGE))
                argv = [str(ports.bridge_python()), "-IS", str(ports.BRIDGE), str(sockets), *argv]
            confined = [*await asyncio.to_thread(self._sandbox.wrap, cell), *argv] if self._sandbox else command.text
            masked = (lambda text: on_output(self._secrets.mask(text))) if on_output else None
            finished = await processes.run(
                confined, copy.root / command.folder, env, command.timeout_s, masked, command.kept_bytes
            )
        return replace(finished, output=await asyncio.to_thread(self._secrets.mask, finished.output))

    def _prepare(self, command: Command, copy: Path, temp: Path) -> tuple[Cell, dict[str, str]]:
        temp.mkdir(exist_ok=True)
        writable = {place: self.dependencies.make_private(place) for place in command.installs_into}
        sources = self.dependencies.sources()
        borrowed = {place: source for place, source in sources.items() if place not in writable}
        borrowed |= {path: self._project / path for path in self._granted_files}
        # A link that a model put in a mount's place would carry the mount elsewhere.
        borrowed = {place: source for place, source in borrowed.items() if self._is_own(copy, place)}
        if not self._mounts:
            self._lend_by_links(copy, borrowed, writable)
        named = [
            *(source / _PROGRAMS for source in sources.values()),
            *paths_named_in(command.from_user),
        ]
        named += [ports.bridge_python()] if self._grants.ports else []
        readable = [path for path in readable_paths(named) if not path.is_relative_to(self._project)]
        secret_files = set(self._secrets.places_in(copy)) - set(borrowed) if command.hides_secrets else ()
        cell = Cell(
            copy=copy,
            project=self._project,
            temp=temp,
            folder=command.folder,
            readable=(*readable, *(Path(folder).expanduser() for folder in self._grants.folders)),
            sockets=tuple(Path(socket).expanduser() for socket in self._grants.sockets),
            ports=self._grants.ports,
            hidden=self._hidden,
            borrowed=borrowed,
            writable=writable,
            scratch=cache_places(borrowed),
            blanked=tuple(place for place in secret_files if self._is_own(copy, place)),
            network=command.network,
        )
        return cell, self._environment(command, cell, sources)

    def _is_own(self, copy: Path, place: str) -> bool:
        return not self._mounts or (copy / place).resolve() == copy / place

    def _lend_by_links(self, copy: Path, borrowed: dict[str, Path], writable: dict[str, Path]) -> None:
        for place, source in borrowed.items():
            if place.endswith("node_modules"):
                link_packages(source, copy / place, self._project, copy)
            elif source.is_file():
                shutil.copy(source, copy / place)
            elif not (copy / place).is_symlink() and not (copy / place).exists():
                (copy / place).symlink_to(source, target_is_directory=True)
        if writable:
            raise OSError(0, "installing needs a sandbox that can mount folders, which this system lacks")

    def _environment(self, command: Command, cell: Cell, sources: dict[str, Path]) -> dict[str, str]:
        copy = cell.copy
        top, temp = self._as_seen(copy, cell.temp)
        # The folder's own dependencies first, then those above it, then the rest.
        here = PurePosixPath(command.folder)
        places = sorted(sources, key=lambda p: (not here.is_relative_to(PurePosixPath(p).parent), -p.count("/")))
        environments = [place for place in places if not place.endswith("node_modules")]
        programs = [top / place / (_PROGRAMS if place in environments else ".bin") for place in places]
        imports = [top / here / "src"] if any((copy / here).glob("src/*/__init__.py")) else []
        if not self._mounts:
            imports += [path for place in environments for path in editable_paths(sources[place], self._project, copy)]
        env = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | _FIXED
        env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp)) | {"XDG_CACHE_HOME": str(temp / ".cache")}
        env["PATH"] = os.pathsep.join([*map(str, programs), *os.get_exec_path()])
        env |= {"VIRTUAL_ENV": str(top / environments[0])} if environments else {}
        env |= command.env
        if imports:
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *map(str, imports)]))
        return env | self._granted_env


def _remove_lent_file(file: Path) -> None:
    """A granted file, or the mount point made for it, is no part of the change."""
    if file.is_file() and file.resolve() == file:
        file.unlink()


def python_command() -> str:
    return "python" if sys.platform == "win32" or not shutil.which("python3") else "python3"
