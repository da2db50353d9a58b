"""Finds the compilers and interpreters that live outside the system's folders, so that a sandbox can show them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

# Never a whole dot folder that also holds a login: ~/.cargo and ~/.m2 do.
_IN_HOME = (
    ".pyenv", ".nvm", ".rustup", ".cargo/bin", ".cargo/registry", ".cargo/git", "go/pkg/mod", ".asdf", ".volta",
    ".rbenv", ".sdkman", ".bun", ".m2/repository", ".tool-versions", ".local/lib", ".local/share/uv/python",
    ".local/share/uv/tools", ".local/share/pipx", ".local/share/mise", ".local/share/fnm", ".local/share/pnpm",
)  # fmt: skip


def readable_paths(named: Iterable[Path]) -> tuple[Path, ...]:
    """The PATH, well-known tool folders and `named` paths, with the installations that they belong to."""
    home = Path.home()
    found = {home / folder for folder in _IN_HOME}
    for path in (*map(Path, os.get_exec_path()), *named):
        if path.is_absolute() and os.access(path, os.R_OK):
            found |= _installation(path) | _installation(path.resolve())
    too_wide = {home, *home.parents, home / ".local", home / ".cargo", Path("/tmp"), Path("/run"), Path("/var")}
    usable = sorted(path for path in found - too_wide if os.access(path, os.R_OK))
    return tuple(path for path in usable if not any(parent in usable for parent in path.parents))


def paths_named_in(command: str) -> list[Path]:
    """Programs and scripts that the user's own check command names."""
    words = re.findall(r"""'([^']*)'|"([^"]*)"|([^\s'";&|<>=]+)""", command)
    return [Path(word) for each in words if (word := "".join(each)).startswith("/") and not word.startswith("/dev/")]


def _installation(path: Path) -> set[Path]:
    programs = path if path.is_dir() else path.parent
    prefix = programs.parent
    if programs.name == "shims":  # pyenv, rbenv and asdf keep the real programs beside them
        return {prefix}
    if programs.name != "bin" or not any((prefix / part).is_dir() for part in ("lib", "pkg")):
        return {path}
    found = {path, prefix}
    if (prefix / "pyvenv.cfg").is_file():
        base = re.search(r"(?m)^home\s*=\s*(.+?)\s*$", (prefix / "pyvenv.cfg").read_text("utf-8", "replace"))
        found |= {Path(base[1]).parent, Path(base[1]).resolve().parent} if base else set()
    return found
