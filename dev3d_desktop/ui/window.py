"""The main window: its size, menus and docks. `Interior` fills it."""

import asyncio
from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from dev3d_desktop.ui.kit.dock import Dock
from dev3d_desktop.ui.office.opengl import prepare_for_opengl

Area = Qt.DockWidgetArea
_USUAL_SIZE = QSize(1440, 860)
_FRAME = QSize(8, 40)
"""Room for the title bar and borders, whose size is not known until the window shows."""


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("dev3d")
        self.closed = asyncio.Event()
        self.menus: dict[str, QMenu] = {
            title: self.menuBar().addMenu(f"&{title}") for title in ("Floor", "Run", "People", "View")
        }
        self.docks = {
            "org": Dock("Org chart", self, least_width=200),
            "inbox": Dock("Inbox", self),
            "details": Dock("Details", self, least_width=300),
        }
        self._waiting = 0
        self.statusBar().setSizeGripEnabled(False)
        prepare_for_opengl(self)
        room = self.screen().availableSize() - _FRAME
        self.resize(room.boundedTo(_USUAL_SIZE))
        self.arrange_docks()

    def appear(self) -> None:
        self.docks["inbox"].setVisible(bool(self._waiting))
        floating = [dock for dock in self.docks.values() if dock.isFloating() and not dock.isHidden()]
        for dock in floating:
            dock.hide()  # one that shows before its window ends up behind it
        self.show()
        for dock in floating:
            dock.show()
            self.activateWindow()

    def fill(self, middle: QWidget, status: QWidget, docked: Mapping[str, QWidget]) -> None:
        self.setCentralWidget(middle)
        self.statusBar().addWidget(status, 1)
        for name, content in docked.items():
            self.docks[name].hold(content)

    def arrange_docks(self) -> None:
        for name, dock in self.docks.items():
            dock.setFloating(False)
            self.addDockWidget(Area.LeftDockWidgetArea if name == "org" else Area.RightDockWidgetArea, dock)
            dock.setVisible(name != "inbox" or bool(self._waiting))
        widths = [max(232, self.width() // 7), max(340, self.width() // 4)]
        self.resizeDocks([self.docks["org"], self.docks["details"]], widths, Qt.Orientation.Horizontal)

    def show_waiting(self, requests: int) -> None:
        self._waiting = requests
        dock = self.docks["inbox"]
        dock.setWindowTitle(f"Inbox ({requests})" if requests else "Inbox")
        dock.setVisible(bool(requests))
        self.resizeDocks([dock, self.docks["details"]], [2, 3], Qt.Orientation.Vertical)

    def closeEvent(self, event: QCloseEvent) -> None:
        # Left open until the engine has paused its runs. Accepting would let Cmd-Q stop the loop under it.
        event.ignore()
        self.closed.set()
