"""The office, kept in step with the workbench, over whatever the user can do next."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Company
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.ui.kit.layouts import column, framed
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import label
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.brief import BriefBox
from dev3d_desktop.ui.panels.panel import Panel
from dev3d_desktop.ui.panels.replay_bar import ReplayBar
from dev3d_desktop.ui.panels.welcome import Welcome

if TYPE_CHECKING:
    from dev3d_desktop.ui.office.view import OfficeView


class OfficePage(Panel):
    """The office takes longer to load than all the rest, so the page opens without it and it moves in after."""

    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.view: OfficeView | None = None
        self._lobby: FloorState | None = None
        """On show while no floor is open."""
        self._vacancy = label("Setting up the office…", "faint")
        self._vacancy.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.brief = BriefBox(bench)
        self.welcome = Welcome(bench, actions)
        self.replay_bar = ReplayBar(bench)
        self._site = column(self._vacancy)
        site = framed(self._site)
        self.setLayout(column(site, self.brief, self.welcome, self.replay_bar, gap=0, grow=site))
        bench.floors_changed.connect(self._on_floors_changed)
        self._on_floors_changed()

    async def move_in(self) -> None:
        bench = self.bench
        self._lobby = FloorState("dev3d", await bench.engine.floors.role_templates())
        await asyncio.to_thread(_prepare, (bench.state or self._lobby).company)
        from dev3d_desktop.ui.office.view import OfficeView

        self.view = OfficeView()
        self.view.selected.connect(bench.select)
        bench.happened.connect(self._on_event)
        self._vacancy.hide()
        self._site.addWidget(self.view)
        self.follow_settings()
        self._on_floors_changed()
        self.refresh()

    def refresh(self) -> None:
        if self.view and self.view.scene.selected != self.bench.selected:
            self.view.select(self.bench.selected)

    def go_to_longest_waiting(self) -> None:
        if self.view:
            self.view.go_to_longest_waiting()

    def see_whole_floor(self) -> None:
        if self.view:
            self.view.reset_camera()

    def follow_settings(self) -> None:
        if self.view:
            self.view.set_dark(colours().dark)
            self.view.set_reduced_motion(self.bench.engine.models.settings.reduced_motion)

    def _on_event(self, event: ev.Event | ev.Live) -> None:
        if self._lobby and isinstance(event, ev.CatalogChanged):
            self._lobby.apply(event)
        if self.view:
            self.view.on_event(event)

    def _on_floors_changed(self) -> None:
        bench = self.bench
        if self.view and bench.current and bench.state:
            states = [bench.state if each is bench.current else each.state for each in bench.floors]
            self.view.set_floors(states, bench.floors.index(bench.current))
        elif self.view and self._lobby:
            self.view.set_floors([self._lobby], 0)
        wanted = self.replay_bar if bench.replay else self.brief if bench.current else self.welcome
        for each in (self.brief, self.welcome, self.replay_bar):
            if each is not wanted:
                each.hide()
        if wanted.isHidden():
            wanted.show()
            wanted.setFocus()


def _prepare(company: Company) -> None:
    """Whatever the first picture needs that does not need Qt's thread."""
    from dev3d_desktop.office.storey import prepare_storey

    prepare_storey(company)
    with suppress(Exception):  # the canvas tries again, and says why it failed
        import_module("dev3d_desktop.render.renderer")
