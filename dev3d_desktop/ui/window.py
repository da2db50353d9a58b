"""The main window: its size, menus and docks. It opens before the engine has loaded, and `Interior` then fills it."""

import asyncio
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QWidget

from dev3d_desktop.ui.kit.dock import Dock
from dev3d_desktop.ui.kit.layouts import column, framed
from dev3d_desktop.ui.office.opengl import prepare_for_opengl
from dev3d_desktop.ui.pages.foyer import Foyer

Area = Qt.DockWidgetArea
_USUAL_SIZE = QSize(1440, 860)
_FRAME = QSize(8, 40)
"""Room for the title bar and borders, whose size is not known until the window shows."""


class MainWindow(QMainWindow):
    def __init__(self, foyer: Foyer) -> None:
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
        self.foyer, self._middle = foyer, column(foyer)
        self.setCentralWidget(framed(self._middle))  # for good: the docks would spread into any gap between two
        self.menuBar().setEnabled(False)
        self.statusBar().setSizeGripEnabled(False)
        prepare_for_opengl(self)
        room = self.screen().availableSize() - _FRAME
        self.resize(room.boundedTo(_USUAL_SIZE))
        self.arrange_docks()

    def appear(self) -> None:
        self.docks["inbox"].hide()
        floating = [dock for dock in self.docks.values() if dock.isFloating() and not dock.isHidden()]
        for dock in floating:
            dock.hide()  # one that shows before its window ends up behind it
        self.show()
        for dock in floating:
            dock.show()
            self.activateWindow()
        self.foyer.setFocus()

    def fill(self, middle: QWidget, status: QWidget, docked: Mapping[str, QWidget]) -> None:
        """Takes the foyer's place, and has everything laid out before the next frame."""
        self.foyer.hide()
        self.foyer.deleteLater()
        self._middle.addWidget(middle)
        self.menuBar().setEnabled(True)
        self.statusBar().addWidget(status, 1)
        for name, content in docked.items():
            self.docks[name].hold(content)
        for part in (middle, status, *docked.values()):
            part.show()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def arrange_docks(self) -> None:
        for name, dock in self.docks.items():
            dock.setFloating(False)
            self.addDockWidget(Area.LeftDockWidgetArea if name == "org" else Area.RightDockWidgetArea, dock)
            dock.setVisible(name != "inbox" or bool(self._waiting))
        widths = [max(232, self.width() // 7), max(340, self.width() // 4)]
        self.resizeDocks([self.docks["org"], self.docks["details"]], widths, Qt.Orientation.Horizontal)

    def show_waiting(self, requests: int) -> None:
        self._waiting, dock = requests, self.docks["inbox"]
        dock.setWindowTitle(f"Inbox ({requests})" if requests else "Inbox")
        dock.setVisible(bool(requests))
        self.resizeDocks([dock, self.docks["details"]], [2, 3], Qt.Orientation.Vertical)

    def closeEvent(self, event: QCloseEvent) -> None:
        # Left open until the engine has paused its runs. Accepting would let Cmd-Q stop the loop under it.
        event.ignore()
        self.closed.set()
