"""Records a folder's files as a tree, reading only."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from dev3d_desktop.atomic import STAGING_PATTERN
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.workspace.git import GitError, git, join_paths, printable, split_paths
from dev3d_desktop.workspace.trees import Trees

REMEMBERED_INDEX = "project-index"
MAX_FILES = 300_000
MAX_NEW_BYTES = 10 * 10**9

DEPENDENCY_FOLDERS = (".venv", "venv", "node_modules")
# Left out unless the project tracks them, whether or not it remembered to ignore them.
CACHES = (
    *DEPENDENCY_FOLDERS, STAGING_PATTERN, "__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/",
    ".hypothesis/", ".tox/", ".nox/", ".DS_Store",
)  # fmt: skip


class Unreadable(UserError):
    """A file or folder could not be read."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{printable(path)} cannot be read. Change its permissions, or list it in .gitignore.")


def snapshot_project(trees: Trees, project: Path, files: Sequence[str]) -> str:
    if len(files) > MAX_FILES:
        raise UserError(
            f"{project} has {len(files):,} files that are not ignored; the limit is {MAX_FILES:,}. "
            "Open a subfolder, or list generated folders in .gitignore."
        )
    # The index remembers which files are unchanged. A snapshot works on a copy of it, which a crash cannot spoil.
    remembered = trees.store / REMEMBERED_INDEX
    with trees.lock(), tempfile.TemporaryDirectory(dir=trees.store) as scratch:
        index = Path(scratch) / "index"
        if remembered.exists():
            shutil.copy2(remembered, index)
        tree = record(trees, project, index, files)
        if index.exists():
            index.replace(remembered)
    return tree


def record(trees: Trees, folder: Path, index: Path, files: Iterable[str]) -> str:
    # One pack for a first snapshot, instead of a loose object for each file.
    packing = [] if index.exists() else ["-c", "core.bigFileThreshold=0"]
    wanted = set(files)
    known = set(split_paths(trees.git("ls-files", "-z", folder=folder, index=index)))
    touched = set(split_paths(trees.git("diff-files", "--name-only", "-z", folder=folder, index=index)))
    fresh = _really_there(folder, wanted - (known - touched))
    update = ("update-index", "-z")
    if gone := (known - wanted) | (touched - fresh):
        trees.git(*update, "--force-remove", "--stdin", folder=folder, index=index, stdin=join_paths(sorted(gone)))
    if fresh:
        adding = (*packing, *update, "--add", "--remove", "--replace", "--stdin")
        trees.git(*adding, folder=folder, index=index, stdin=join_paths(sorted(fresh)))
    return trees.git("write-tree", index=index).decode().strip()


def _really_there(folder: Path, paths: set[str]) -> set[str]:
    """Files and links, but none behind a link to a folder."""
    parents = {path.rpartition("/")[0] for path in paths}
    real = {parent for parent in parents if os.path.realpath(folder / parent) == str(folder / parent)}
    sizes = {}
    for path in paths:
        try:
            info = os.lstat(f"{folder}/{path}")
        except PermissionError as error:
            raise Unreadable(path) from error
        except OSError:
            continue
        if path.rpartition("/")[0] in real and (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
            if stat.S_ISREG(info.st_mode) and not os.access(f"{folder}/{path}", os.R_OK):
                raise Unreadable(path)
            sizes[path] = info.st_size
    if sum(sizes.values()) > MAX_NEW_BYTES:
        raise UserError(
            f"{folder} has more than {MAX_NEW_BYTES // 10**9} GB of new files that are not ignored, the largest being "
            f"{max(sizes, key=sizes.__getitem__)}. List such files in .gitignore."
        )
    return set(sizes)


def visible_files(trees: Trees, folder: Path, left_out: Sequence[str]) -> list[str]:
    """Tracked and untracked files that the folder's repository, or else its .gitignore files, do not ignore."""
    try:
        return _listed_by_git(trees, folder, left_out)
    except GitError as error:
        cause = error.complaint.partition("\n")[0].rstrip(".")
        if "dubious ownership" in cause:
            cause = "it belongs to another user. If you trust it, add it to git's safe.directory"
        raise UserError(
            f"dev3d stopped, so that no ignored file is sent: it cannot tell which files {folder} ignores ({cause})."
        ) from error


def _has_repository(folder: Path) -> bool:
    """One that ignores the whole folder does not count."""
    try:
        is_ignored = git("check-ignore", ".", cwd=folder, ok=(0, 1))
    except GitError as error:
        if "not a git repository (or any" in error.complaint:
            return False
        raise
    return not is_ignored or (folder / ".git").exists()


def _listed_by_git(trees: Trees, folder: Path, left_out: Sequence[str]) -> list[str]:
    if not _has_repository(folder):
        return untracked_files(trees, folder, left_out, strict=True)
    tracked = split_paths(git("ls-files", "-z", "--stage", cwd=folder))
    others = split_paths(git(*_list_others(left_out), cwd=folder, strict=True))
    # A submodule is listed like a file, with its own mode. A repository that is merely nested ends in a slash.
    entries = [entry.partition("\t")[2] + ("/" if entry.startswith("160000") else "") for entry in tracked] + others
    files = [entry for entry in entries if not entry.endswith("/")]
    for nested in {entry for entry in entries if entry.endswith("/") and (folder / entry / ".git").exists()}:
        files += [nested + path for path in visible_files(trees, folder / nested, left_out)]
    return files


def untracked_files(
    trees: Trees, folder: Path, left_out: Sequence[str], index: Path | None = None, *, strict: bool = False
) -> list[str]:
    """Never reads a repository's own settings, so it is safe on folders that a model has written to."""
    files = []
    for entry in split_paths(trees.git(*_list_others(left_out), folder=folder, index=index, strict=strict)):
        if entry.endswith("/"):
            files += [entry + path for path in untracked_files(trees, folder / entry, left_out, strict=strict)]
        else:
            files.append(entry)
    return files


def _list_others(left_out: Sequence[str]) -> list[str]:
    return ["ls-files", "-z", "--others", "--exclude-standard", *(f"--exclude={pattern}" for pattern in left_out)]
