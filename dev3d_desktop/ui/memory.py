"""What the window remembers between starts: its shape and theme, its floors, and what was written but not sent."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings

from dev3d_desktop.ui.window import MainWindow


class Memory:
    def __init__(self, folder: Path) -> None:
        self._file = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)

    def projects_with(self, given: Path | None) -> list[Path]:
        """Those to open, with the one to show last."""
        stored = self._file.value("projects") or []
        kept = [Path(str(each)) for each in (stored if isinstance(stored, list) else [stored])]
        added = [given.expanduser().resolve()] if given else []
        return [each for each in kept if each not in added] + added

    @property
    def theme(self) -> str:
        """For the first frame, which is drawn before the settings are read."""
        return str(self._file.value("theme", "system"))

    def unsent(self, project: Path) -> dict[str, Any]:
        with suppress(KeyError, TypeError, ValueError):  # nothing was kept, or the file was edited
            return dict(json.loads(str(self._file.value("briefs")))[str(project)])
        return {}

    def restore_shape(self, window: MainWindow) -> None:
        geometry, docks = self._file.value("geometry"), self._file.value("docks")
        if isinstance(geometry, QByteArray) and isinstance(docks, QByteArray):
            window.restoreGeometry(geometry)
            window.restoreState(docks)
            window.docks["inbox"].hide()

    def keep_looks(self, window: MainWindow, theme: str) -> None:
        self._file.setValue("geometry", window.saveGeometry())
        self._file.setValue("docks", window.saveState())
        self._file.setValue("theme", theme)

    def keep_floors(self, unsent: Mapping[Path, object]) -> None:
        """By project, with the current one last."""
        self._file.setValue("projects", [str(project) for project in unsent])
        self._file.setValue("briefs", json.dumps({str(project): each for project, each in unsent.items()}))

    def write(self) -> None:
        self._file.sync()
