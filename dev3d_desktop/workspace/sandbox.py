"""Builds the command lines that confine a command: bubblewrap on Linux, Seatbelt on macOS."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix", "/snap", "/sys")
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")


@dataclass(frozen=True)
class Cell:
    """What one command may see and do. All else is out of its reach."""

    copy: Path
    project: Path
    temp: Path
    folder: str = ""
    readable: tuple[Path, ...] = ()
    sockets: tuple[Path, ...] = ()
    ports: tuple[int, ...] = ()
    hidden: tuple[Path, ...] = ()
    """Folders that stay hidden even inside a readable one."""
    borrowed: Mapping[str, Path] = field(default_factory=dict)
    """Read-only sources, by their place in the copy."""
    writable: Mapping[str, Path] = field(default_factory=dict)
    scratch: tuple[str, ...] = ()
    """Places in borrowed folders where tools insist on writing caches."""
    blanked: tuple[str, ...] = ()
    """Files of the copy that it must not read."""
    network: bool = False


@dataclass(frozen=True)
class Sandbox:
    """One system's way to confine a command."""

    name: str
    wrap: Callable[[Cell], list[str]]
    mounts: bool
    """Whether the copy appears at the project's own path, so that editable installs find it and not the original."""


def _bubblewrap(cell: Cell) -> list[str]:
    args: list[object] = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    args += ["--share-net"] if cell.network else []
    for folder in map(Path, _SYSTEM):
        args += ["--symlink", folder.readlink(), folder] if folder.is_symlink() else ["--ro-bind-try", folder, folder]
    args += ["--proc", "/proc", "--dev", "/dev", "--bind", cell.temp, "/tmp", "--tmpfs", Path.home()]
    resolver = (Path("/etc/resolv.conf").resolve(),) if cell.network else ()
    for path in (*cell.readable, *cell.sockets, *resolver):
        if not any(path.is_relative_to(folder) for folder in _SYSTEM):
            args += ["--ro-bind-try", path, path]
    visible = (*map(Path, _SYSTEM), *cell.readable)
    for path in (*cell.hidden, *map(Path, _SYSTEM_SECRETS)):
        if os.path.exists(path) and any(path.is_relative_to(each) for each in visible):  # noqa: PTH110 (never raises)
            args += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]
    args += ["--bind", cell.copy, cell.project]
    for flag, sources in (("--ro-bind", cell.borrowed), ("--bind", cell.writable)):
        args += [part for place, source in sources.items() for part in (flag, source, cell.project / place)]
    args += [part for place in cell.scratch for part in ("--tmpfs", cell.project / place)]
    args += [part for place in cell.blanked for part in ("--ro-bind", os.devnull, cell.project / place)]
    return [*map(str, args), "--remount-ro", "/", "--chdir", str(cell.project / cell.folder), "--"]


def _seatbelt(cell: Cell) -> list[str]:
    def under(*paths: Path | str) -> str:
        return " ".join(f"(subpath {json.dumps(str(Path(path).resolve()), ensure_ascii=False)})" for path in paths)

    own = (cell.copy, cell.temp, *cell.writable.values())
    # Later rules win.
    rules = [
        "(version 1) (allow default)",
        "(deny file-write*) (deny appleevent-send) (deny lsopen) (deny job-creation)",
        '(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.pasteboard.1"))',
        f"(deny file-read-data {under(Path.home(), '/Users', '/Volumes', '/tmp', cell.project)})",
        f"(allow file-read-data {under(cell.copy, *cell.readable)})",
        f"(deny file-read-data {under(*cell.hidden, '/var/root')})",
        f"(allow file-read-data {under(*own, *cell.borrowed.values())})",
        f"(allow file-write* {under(*own, '/dev')})",
        *(f"(deny file-read-data {under(cell.copy / place)})" for place in cell.blanked),
        "(deny network*)",
        '(allow network* (remote ip "*:*") (local ip "*:*") (literal "/private/var/run/mDNSResponder"))'
        if cell.network
        else "",
        *(f'(allow network-outbound (remote tcp "localhost:{port}"))' for port in cell.ports),
        *(f"(allow network-outbound {under(socket)})" for socket in cell.sockets),
    ]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(rules)]


@cache
def probe() -> tuple[Sandbox | None, str]:
    """The sandbox that really works here, or why none does. Having the program is not enough."""
    if sys.platform == "linux":
        sandbox = Sandbox("bubblewrap", _bubblewrap, mounts=True)
        if not shutil.which("bwrap"):
            return None, "bubblewrap is not installed (sudo apt-get install bubblewrap)"
    elif sys.platform == "darwin":
        sandbox = Sandbox("Seatbelt", _seatbelt, mounts=False)
    else:
        return None, "this system has no supported sandbox"
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        cell = Cell(copy=top / "copy", project=top / "project", temp=top / "temp")
        for folder in (cell.copy, cell.temp):
            folder.mkdir()
        script = ["/bin/sh", "-c", 'echo > inside; echo > "$0"; true', str(top / "outside")]
        tried = subprocess.run([*sandbox.wrap(cell), *script], cwd=cell.copy, capture_output=True, text=True)
        if (cell.copy / "inside").exists() and not (top / "outside").exists():
            return sandbox, ""
    return None, f"{sandbox.name} does not work here ({tried.stderr.strip()[:200] or 'it did not confine a write'})"
