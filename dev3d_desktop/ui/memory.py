"""What the window remembers between starts: its shape, its docks and its floors."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from dev3d_desktop.ui.window import MainWindow


class Memory:
    def __init__(self, folder: Path) -> None:
        self._file = QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)

    @property
    def projects(self) -> list[Path]:
        """The current one last."""
        stored = self._file.value("projects") or []
        return [Path(str(each)) for each in (stored if isinstance(stored, list) else [stored])]

    def restore(self, window: MainWindow) -> None:
        geometry, docks = self._file.value("geometry"), self._file.value("docks")
        if isinstance(geometry, QByteArray) and isinstance(docks, QByteArray):
            window.restoreGeometry(geometry)
            window.restoreState(docks)
            window.docks["inbox"].setVisible(bool(window.inbox.requests))

    def keep(self, window: MainWindow) -> None:
        bench = window.bench
        floors = sorted(bench.floors, key=lambda each: each is bench.current)
        self._file.setValue("projects", [str(each.floor.project) for each in floors if not each.floor.demo])
        self._file.setValue("geometry", window.saveGeometry())
        self._file.setValue("docks", window.saveState())

    def write(self) -> None:
        self._file.sync()
