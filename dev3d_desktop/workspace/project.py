"""A user's project folder, and the app's store of its snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.workspace import snapshot
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.runners.detect import detect
from dev3d_desktop.workspace.trees import Trees


@dataclass(frozen=True)
class Project:
    """The user's folder. Only an apply or an undo writes to it."""

    root: Path
    data: Path
    app_folders: tuple[Path, ...]
    """Never part of a snapshot, even if they lie inside the project."""

    def refuse_if_unfit(self) -> None:
        if Path.home().resolve().is_relative_to(self.root) or self.root in self.app_folders:
            raise UserError(f"{self.root} holds your home folder or dev3d's own files. Choose a project's folder.")

    def trees(self, run_data: Path | None = None) -> Trees:
        trees = Trees(self.data / "store.git", run_data / "objects" if run_data else None)
        trees.create()
        return trees

    def snapshot(self, even_if_ignored: Sequence[str] = ()) -> str:
        return snapshot.snapshot_project(self.trees(), self.root, [*self.visible_files(), *even_if_ignored])

    def copy(self, trees: Trees, run_data: Path, name: str) -> Copy:
        return Copy(trees, run_data / "copies" / name, self.data / "spares")

    def visible_files(self) -> list[str]:
        self.refuse_if_unfit()
        inside = [each.relative_to(self.root).as_posix() for each in self.app_folders if each.is_relative_to(self.root)]
        own = tuple(f"{folder}/" for folder in inside)
        return [f for f in snapshot.visible_files(self.trees(), self.root, snapshot.CACHES) if not f.startswith(own)]

    def detect_checks(self) -> tuple[Check, ...]:
        def read(paths: Sequence[str]) -> dict[str, str]:
            present = [path for path in paths if (self.root / path).is_file()]
            return {path: (self.root / path).read_text("utf-8-sig", "replace") for path in present}

        return detect(self.visible_files(), read)
