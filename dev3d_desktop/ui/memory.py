"""What the window remembers between starts: its shape, its docks, its floors and their unstarted briefs."""

import json
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.ui.model.open_floor import OpenFloor, QueuedBrief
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
        for opened in window.bench.floors:
            self._restore_briefs(opened)
        geometry, docks = self._file.value("geometry"), self._file.value("docks")
        if isinstance(geometry, QByteArray) and isinstance(docks, QByteArray):
            window.restoreGeometry(geometry)
            window.restoreState(docks)
            window.docks["inbox"].setVisible(bool(window.inbox.requests))

    def keep(self, window: MainWindow) -> None:
        bench = window.bench
        floors = sorted(bench.floors, key=lambda each: each is bench.current)
        self._file.setValue("projects", [str(each.floor.project) for each in floors if not each.floor.demo])
        self._file.setValue("briefs", json.dumps({str(each.floor.project): _briefs(each) for each in floors}))
        self._file.setValue("geometry", window.saveGeometry())
        self._file.setValue("docks", window.saveState())

    def write(self) -> None:
        self._file.sync()

    def _restore_briefs(self, opened: OpenFloor) -> None:
        with suppress(KeyError, TypeError, ValueError):  # none were kept, or the file was edited
            kept = json.loads(str(self._file.value("briefs")))[str(opened.floor.project)]
            opened.draft = str(kept["draft"])
            opened.queue = [QueuedBrief(str(text), RunOptions(**options)) for text, options in kept["queue"]]


def _briefs(opened: OpenFloor) -> dict[str, object]:
    queue = [(each.text, each.options.model_dump(mode="json", exclude_none=True)) for each in opened.queue]
    return {"draft": opened.draft, "queue": queue}
