"""The row over the middle of the window: which floor, and which page."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QTabBar

from dev3d_desktop.ui.kit.layouts import row
from dev3d_desktop.ui.kit.widgets import action_button, button, label, say
from dev3d_desktop.ui.kit.words import dotted, tooltip
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel

_WIDEST_NAME = 130


class Header(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self._actions = actions
        self.floor = button("", self._on_floor, icon="folder")
        self.floor.setAccessibleName("Switch floor")
        self.menu = QMenu(self)
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName("Pages")
        tools = action_button(actions["jump"], icon="search"), action_button(actions["settings"], icon="sliders")
        self.badge = label(look="warn")
        self.badge.setToolTip("The replies are scripted, and the project is a scratch copy of a sample.")
        self.setLayout(row(self.floor, 4, self.badge, 4, self.tabs, None, *tools, gap=2))

    def refresh(self) -> None:
        opened = self.bench.current
        name = self.fontMetrics().elidedText(
            opened.state.name if opened else "No project", Qt.TextElideMode.ElideRight, _WIDEST_NAME
        )
        self.floor.setText(f" {_without_mnemonics(name)}")
        catalog = self.bench.catalog
        badge = "Demo: no model" if catalog and not catalog.routable else "Demo on request"
        say(self.badge, badge if opened and opened.floor.demo else "")
        self.floor.setToolTip(tooltip(str(opened.floor.project)) if opened else "")

    def _on_floor(self) -> None:
        self.menu.clear()
        for opened in self.bench.floors:
            doing = "needs you" if opened.waiting else "at work" if opened.busy else ""
            action = self.menu.addAction(
                _without_mnemonics(dotted(opened.state.name, "demo" if opened.floor.demo else "", doing))
            )
            action.setCheckable(True)
            action.setChecked(opened is self.bench.current)
            action.triggered.connect(partial(lambda floor, _=False: self.bench.switch_to(floor), opened))
        self.menu.addSeparator()
        self.menu.addActions([self._actions[name] for name in ("open", "demo", "close_floor")])
        self.menu.popup(self.floor.mapToGlobal(self.floor.rect().bottomLeft()))


def _without_mnemonics(text: str) -> str:
    return text.replace("&", "&&")
