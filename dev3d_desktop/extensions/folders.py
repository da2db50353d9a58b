"""Finds the folders that plugins and skills come in."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dev3d_desktop.domain.errors import UserError

_ARCHIVE_LITTER = "__MACOSX"


def candidates(root: Path, suffix: str) -> list[Path]:
    """Subfolders, and loose files that were probably meant to be in one."""
    with named_errors():
        found = sorted(root.iterdir()) if root.is_dir() else []
    visible = [each for each in found if not each.name.startswith(".") and each.name != _ARCHIVE_LITTER]
    return [each for each in visible if each.is_dir() or each.name.lower().endswith(suffix)]


def main_file(folder: Path, name: str) -> Path:
    """In any letter case."""
    if not folder.is_dir():
        raise UserError(f"{folder} needs a folder of its own: move it to {folder.parent / 'NAME' / name}.")
    if (folder / name).is_file():
        return folder / name
    for file in folder.iterdir():
        if file.name.lower() == name.lower() and file.is_file():
            return file
    raise UserError(f"{folder} has no {name} at its top.")


@contextmanager
def named_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
