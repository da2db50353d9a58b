"""The office, kept in step with the workbench, over whatever the user can do next."""

from collections.abc import Mapping

from PySide6.QtGui import QAction

from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.ui.kit.widgets import column
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.office.view import OfficeView
from dev3d_desktop.ui.panels.brief import BriefBox
from dev3d_desktop.ui.panels.panel import Panel
from dev3d_desktop.ui.panels.replay_bar import ReplayBar
from dev3d_desktop.ui.panels.welcome import Welcome


class OfficePage(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction], lobby: FloorState) -> None:
        """The lobby is shown while no floor is open."""
        super().__init__(bench)
        self._lobby = lobby
        self.view = OfficeView()
        self.brief, self.welcome, self.replay_bar = BriefBox(bench), Welcome(bench, actions), ReplayBar(bench)
        self.setLayout(column(self.view, self.brief, self.welcome, self.replay_bar, gap=0, grow=self.view))
        self.view.selected.connect(bench.select)
        bench.happened.connect(self.view.on_event)
        bench.floors_changed.connect(self._on_floors_changed)
        self._on_floors_changed()

    def refresh(self) -> None:
        if self.view.scene.selected != self.bench.selected:
            self.view.select(self.bench.selected)

    def _on_floors_changed(self) -> None:
        bench = self.bench
        if bench.current and bench.state:
            states = [bench.state if each is bench.current else each.state for each in bench.floors]
            self.view.set_floors(states, bench.floors.index(bench.current))
        else:
            self.view.set_floors([self._lobby], 0)
        wanted = self.replay_bar if bench.replay else self.brief if bench.current else self.welcome
        for each in (self.brief, self.welcome, self.replay_bar):
            if each is not wanted:
                each.hide()
        if wanted.isHidden():
            wanted.show()
            wanted.setFocus()
