"""Tells what a builder made on purpose from what a build left behind."""

import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dev3d_desktop.workspace.git import split_paths
from dev3d_desktop.workspace.snapshot import CACHES, DEPENDENCY_FOLDERS, record, untracked_files
from dev3d_desktop.workspace.trees import Change, Trees

BUILD_LITTER = (
    "/build/", "/dist/", "**/target/debug/", "**/target/release/", "**/target/tmp/", "**/target/CACHEDIR.TAG",
    ".rustc_info.json", "*.egg-info/", ".coverage", ".coverage.*", "/htmlcov/", "/coverage/", "*.o", "*.class",
    "*.gcda", "*.gcno", "*.dSYM/", "CMakeFiles/", "CMakeCache.txt",
)  # fmt: skip
LITTER = (*CACHES, *BUILD_LITTER)
MAX_COMPARED = 2000
"""How many hidden files are compared with those that are gone, nearest in size first."""

_FOLDERS = [each for each in LITTER if each in DEPENDENCY_FOLDERS or (each.endswith("/") and each != "__pycache__/")]
# How programs and libraries begin on Linux, macOS and Windows.
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ\x90\x00", b"MZx\x00")


def new_files(trees: Trees, root: Path, index: Path) -> list[str]:
    """Without litter and ignored files. A folder that has files of the project's own is not litter."""
    files = untracked_files(trees, root, LITTER, index)
    excluding = [f"--exclude={pattern}" for pattern in _FOLDERS]
    own = split_paths(trees.git("ls-files", "-z", "--cached", "--ignored", *excluding, folder=root, index=index))
    if folders := tuple({path.rpartition("/")[0] + "/" for path in own}):
        found = untracked_files(trees, root, [each for each in LITTER if each not in _FOLDERS], index)
        files += [path for path in found if path.startswith(folders)]
    environments = tuple(path.removesuffix("pyvenv.cfg") for path in files if path.endswith("/pyvenv.cfg"))
    return [path for path in files if not path.startswith(environments)]


def moved_out_of_sight(trees: Trees, root: Path, index: Path, before: str, gone: Sequence[Change]) -> list[str]:
    """Ignored files and litter that are really files of the project under a new name, edited or not."""
    tracked = set(split_paths(trees.git("ls-files", "-z", folder=root, index=index)))
    sizes = set(trees.sizes([change.old_blob for change in gone]))
    names = {change.path.rpartition("/")[2] for change in gone}
    largest = max(sizes)
    hidden = {
        path: size
        for path, size in _sizes_under(root).items()
        if path not in tracked and size <= 2 * largest and (size or path.rpartition("/")[2] in names)
    }
    if not hidden:
        return []
    likely = [path for path, size in hidden.items() if size in sizes or path.rpartition("/")[2] in names]
    nearest = sorted(hidden, key=lambda path: abs(hidden[path] - largest))[:MAX_COMPARED]
    with tempfile.TemporaryDirectory(dir=index.parent) as scratch:
        trial = Path(shutil.copy2(index, scratch))
        everything = record(trees, root, trial, [*tracked, *likely, *nearest])
    return [path for path in trees.renames(before, everything) if path in hidden]


def compiled(root: Path, changes: Sequence[Change]) -> list[Change]:
    """Programs and libraries that have been built, as against moved."""
    old_blobs = {change.old_blob for change in changes}
    made = [change for change in changes if change.new_mode.startswith("100") and change.new_blob not in old_blobs]
    return [change for change in made if _start_of(root / change.path).startswith(_COMPILED)]


def _start_of(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(8)


def _sizes_under(root: Path) -> dict[str, int]:
    sizes = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name.lower() != ".git"]
        for name in names:
            with suppress(OSError):
                info = Path(folder, name).lstat()
                if name.lower() != ".git" and (stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
                    sizes[Path(folder, name).relative_to(root).as_posix()] = info.st_size
    return sizes
