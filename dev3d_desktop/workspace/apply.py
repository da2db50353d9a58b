"""The only code that writes to the user's folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from dev3d_desktop.atomic import staging_path
from dev3d_desktop.domain.changes import Conflict
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.project import Project
from dev3d_desktop.workspace.trees import ABSENT, CONFLICT_MARKER, EXECUTABLE, LINK, Change, Merged, Trees


def snapshot_with(trees: Trees, project: Project, before: str, after: str) -> str:
    """The user's files now, with those that an apply wrote, even if the project ignores them."""
    current = project.snapshot()
    seen = set(trees.files(current))
    added = [each for each in trees.changes(before, after) if each.kind == "added" and each.path not in seen]
    return trees.with_changes(current, [each for each in added if os.path.lexists(project.root / each.path)])


def merge_onto(trees: Trees, project: Path, current: str, base: str, changed: str) -> str:
    """The user's `current` files with the change from `base` to `changed`. Raises `Conflict`, writing nothing."""
    refuse_markers(trees, base, changed)
    merged = trees.merge(base, current, changed)
    if merged.conflicts:
        raise Conflict(f"your later edits conflict with this change in {places_of(trees, merged)}.", update_helps=True)
    changes = trees.changes(current, merged.tree)
    leaving = {project / change.path for change in changes if change.kind == "deleted"}
    blocked = [each.path for each in changes if each.kind == "added" and _is_obstructed(project, each.path, leaving)]
    if blocked:
        names = printable(", ".join(blocked))
        raise Conflict(
            f"the change adds {names}, but an ignored file or a link is in its way. "
            "Move that, or apply the other files by name."
        )
    return merged.tree


def refuse_markers(trees: Trees, base: str, changed: str) -> None:
    texts = trees.texts(changed, [each.path for each in trees.changes(base, changed)])
    if marked := [path for path, text in texts.items() if CONFLICT_MARKER.search(text)]:
        raise Conflict(f"the change still has conflict markers in {printable(', '.join(marked))}. Send it a follow-up.")


def places_of(trees: Trees, merged: Merged) -> str:
    texts = trees.texts(merged.tree, merged.conflicts)
    return ", ".join(_place(path, texts.get(path, "")) for path in merged.conflicts)


def _place(path: str, text: str) -> str:
    before, marker, _ = f"\n{text}".partition("\n<<<<<<< ")
    line = before.count("\n") + 1
    return printable(path) + (f" at line {line}" if marker else "")


def _is_obstructed(project: Path, path: str, leaving: set[Path]) -> bool:
    target = project / path
    for parent in (project / part for part in reversed(Path(path).parents[:-1])):
        if parent.is_symlink() or parent.is_file():
            return parent not in leaving
    if target.is_dir() and not target.is_symlink():
        return any(entry not in leaving for entry in target.rglob("*") if entry.is_symlink() or not entry.is_dir())
    # Where letter case is ignored, a file that is only being renamed stands in its own way.
    renamed = target.exists() and any(gone.exists() and target.samefile(gone) for gone in leaving)
    return os.path.lexists(target) and not renamed


class Writer:
    """Turns the folder from `before` into `after`. Staging can fail and changes nothing; committing only renames.

    A file that is not as it was in `before` is left alone, so the same writer also finishes an interrupted attempt.
    """

    def __init__(self, trees: Trees, project: Path, before: str, after: str) -> None:
        self._project = project
        changes = trees.changes(before, after)
        olds = trees.contents([change.old_blob for change in changes])
        self._due = [change for change, old in zip(changes, olds, strict=True) if self._content(change.path) == old]
        self._all_are_due = len(self._due) == len(changes)
        self._new = trees.contents([change.new_blob for change in self._due])
        self._staged: dict[Path, Path] = {}

    def stage(self, *, require_all: bool) -> None:
        if require_all and not self._all_are_due:
            raise UserError("Nothing was written: one of the files was edited just now, or is ignored and has changed.")
        try:
            for change, content in zip(self._due, self._new, strict=True):
                self._stage_one(change, content)
        except OSError as error:
            for staged in self._staged.values():
                with suppress(OSError):
                    staged.unlink()
            raise UserError(f"Nothing was written to {self._project}: {error.strerror}.") from error

    def commit(self) -> None:
        for change in self._due:
            if change.kind == "deleted":
                (self._project / change.path).unlink()
                self._remove_empty_parents(change.path)
        for target, staged in self._staged.items():
            if target.is_dir() and not target.is_symlink():
                shutil.rmtree(target)  # only empty folders are left in it
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.replace(target)

    def _stage_one(self, change: Change, content: bytes | None) -> None:
        target = self._project / change.path
        folder = next(each for each in target.parents if each.is_dir() and each.resolve() == each)
        if not os.access(folder, os.W_OK):
            raise PermissionError(0, f"{folder} is not writable")
        if content is None:
            return
        # Beside the project's top, since its own folder may be emptied and removed first.
        staged = self._staged[target] = staging_path(target, self._project)
        staged.unlink(missing_ok=True)
        if change.new_mode == LINK:
            staged.symlink_to(os.fsdecode(content))
            return
        with staged.open("xb") as file:
            keeps_mode = change.old_mode not in (ABSENT, LINK)
            mode = (target if keeps_mode else staged).stat().st_mode & 0o7777
            if change.new_mode != change.old_mode:
                mode = mode | (mode & 0o444) >> 2 if change.new_mode == EXECUTABLE else mode & ~0o111
            staged.chmod(mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def _content(self, path: str) -> bytes | None:
        entry = self._project / path
        if entry.parent.resolve() != entry.parent:
            return None
        if entry.is_symlink():
            return os.fsencode(entry.readlink())
        return entry.read_bytes() if entry.is_file() else None

    def _remove_empty_parents(self, path: str) -> None:
        with suppress(OSError):
            for parent in Path(path).parents[:-1]:
                (self._project / parent).rmdir()
