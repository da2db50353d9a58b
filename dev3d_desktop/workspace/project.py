"""A user's project folder, and the app's store of its snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace import snapshot
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.detect import detect
from dev3d_desktop.workspace.trees import Trees


@dataclass(frozen=True)
class Project:
    root: Path
    data: Path

    def trees(self, run_data: Path | None = None) -> Trees:
        trees = Trees(self.data / "store.git", run_data / "objects" if run_data else None)
        trees.create()
        return trees

    def snapshot(self) -> str:
        return snapshot.snapshot_project(self.trees(), self.root)

    def copy(self, trees: Trees, run_data: Path, name: str) -> Copy:
        return Copy(trees, run_data / "copies" / name, self.data / "spares")

    def visible_files(self) -> list[str]:
        return sorted(snapshot.visible_files(self.trees(), self.root, snapshot.CACHES))

    def detect_checks(self) -> tuple[Check, ...]:
        def read(paths: Sequence[str]) -> dict[str, str]:
            present = [path for path in paths if (self.root / path).is_file()]
            return {path: (self.root / path).read_text("utf-8-sig", "replace") for path in present}

        return detect(self.visible_files(), read)
