"""Works out what applying or undoing a change would make of the user's files."""

import os
from pathlib import Path

from dev3d_desktop.domain.changes import Conflict
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.project import Project
from dev3d_desktop.workspace.trees import CONFLICT_MARKER, Merged, Trees


def snapshot_for(trees: Trees, project: Project, base: str, changed: str) -> str:
    """The user's files now, with those that the change edits or deletes, even if the project ignores them."""
    return project.snapshot([each.path for each in trees.changes(base, changed) if each.kind != "added"])


def merge_onto(trees: Trees, project: Path, current: str, base: str, changed: str) -> str:
    """The user's `current` files with the change from `base` to `changed`. Raises `Conflict`, writing nothing."""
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
    """Those that the user's own files had, from a merge of their own, are their business."""
    paths = [each.path for each in trees.changes(base, changed)]
    markers = {path: set(CONFLICT_MARKER.findall(text)) for path, text in trees.texts(changed, paths).items()}
    theirs = trees.texts(base, [path for path in markers if markers[path]])
    if marked := [path for path in markers if markers[path] - set(CONFLICT_MARKER.findall(theirs.get(path, "")))]:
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
