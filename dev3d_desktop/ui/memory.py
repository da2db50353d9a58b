"""What the window remembers between starts: its shape, its floors, and what was written but not sent."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QMainWindow


class Memory:
    """Reads and writes `window.ini`."""

    def __init__(self, folder: Path) -> None:
        self._file = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)

    def projects_with(self, given: Path | None) -> list[Path]:
        """Those to open, with the one to show last."""
        stored = self._file.value("projects") or []
        kept = [Path(str(each)) for each in (stored if isinstance(stored, list) else [stored])]
        added = [given.expanduser().resolve()] if given else []
        return [each for each in kept if each not in added] + added

    def unsent(self, project: Path) -> dict[str, Any]:
        kept = self._all_unsent().get(str(project))
        return kept if isinstance(kept, dict) else {}

    def restore_shape(self, window: QMainWindow) -> None:
        geometry = self._file.value("geometry")
        docks = self._file.value("docks")
        if isinstance(geometry, QByteArray) and isinstance(docks, QByteArray):
            window.restoreGeometry(geometry)
            window.restoreState(docks)

    def keep_shape(self, window: QMainWindow) -> None:
        self._file.setValue("geometry", window.saveGeometry())
        self._file.setValue("docks", window.saveState())

    def keep_projects(self, projects: Iterable[Path]) -> None:
        self._file.setValue("projects", [str(each) for each in projects])

    def keep_unsent(self, project: Path, unsent: Mapping[str, object]) -> None:
        """It stays while the floor is closed or its folder is away."""
        kept = {name: each for name, each in self._all_unsent().items() if name != str(project)}
        self._file.setValue("briefs", json.dumps(kept | ({str(project): unsent} if any(unsent.values()) else {})))

    def write(self) -> None:
        self._file.sync()

    def _all_unsent(self) -> dict[str, object]:
        with suppress(TypeError, ValueError):  # nothing was kept, or the file was edited
            return dict(json.loads(str(self._file.value("briefs"))))
        return {}
