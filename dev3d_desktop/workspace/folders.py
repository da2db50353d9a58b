"""Clearing folders in which commands have run, whatever they left there."""

import os
import shutil
import stat
from collections.abc import Set
from pathlib import Path


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # git's objects on Windows, and some build caches, are read-only
        open_up(folder)
        shutil.rmtree(folder)


def open_up(entry: Path) -> None:
    """Gives us back the right to read and write all that is in it."""
    mode = entry.lstat().st_mode
    needed = 0o700 if stat.S_ISDIR(mode) else 0o600 if stat.S_ISREG(mode) else 0
    if mode & needed != needed:
        entry.chmod(stat.S_IMODE(mode) | needed)
    if stat.S_ISDIR(mode):
        for inside in entry.iterdir():
            open_up(inside)


def scrub(root: Path, files: Set[str]) -> None:
    """Leaves only those of `files` that are as git would write them. `git clean` spares pipes and any `.git`."""
    folders = {""}
    for file in files:
        while (file := file.rpartition("/")[0]) not in folders:
            folders.add(file)
    usual = _usual_mode(root.parent)
    unvisited = [""]
    while unvisited:
        folder = unvisited.pop()
        if stat.S_IMODE((root / folder).stat().st_mode) != usual:
            (root / folder).chmod(usual)
        with os.scandir(root / folder) as entries:
            for entry in list(entries):
                place = f"{folder}/{entry.name}" if folder else entry.name
                if not entry.is_dir(follow_symlinks=False):
                    if place not in files or not _is_plain(entry, usual):
                        Path(entry.path).unlink()
                elif place in folders:
                    unvisited.append(place)
                else:
                    remove_folder(Path(entry.path))


def _usual_mode(own_folder: Path) -> int:
    """That of a new folder under this umask."""
    return stat.S_IMODE(own_folder.stat().st_mode)


def _is_plain(entry: os.DirEntry[str], usual: int) -> bool:
    if entry.is_symlink() or os.name != "posix":
        return True
    info = entry.stat()
    return stat.S_ISREG(info.st_mode) and info.st_nlink == 1 and info.st_mode & 0o7777 in (usual & 0o777, usual & 0o666)
