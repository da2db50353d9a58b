"""A dock with a title bar in the window's own style."""

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from dev3d_desktop.ui.kit.layouts import MARGIN, column, framed, row
from dev3d_desktop.ui.kit.widgets import icon_button, label


class Dock(QDockWidget):
    def __init__(self, title: str, window: QMainWindow, least_width: int = 0) -> None:
        super().__init__(title, window)
        self.setObjectName(title)
        self._body = column()
        panel = framed(self._body, "panel")
        panel.setMinimumWidth(least_width)
        self.setWidget(panel)
        heading = label(title, "heading")
        buttons = (
            icon_button("float", f"Float or dock: {title}", lambda: self.setFloating(not self.isFloating())),
            icon_button("close", f"Close: {title}", self.close),
        )
        for each in buttons:
            each.setIconSize(QSize(12, 12))
            each.setFixedSize(24, 22)
        bar = row(heading, None, *buttons, gap=0)
        bar.setContentsMargins(MARGIN, 2, 6, 0)
        self.setTitleBarWidget(framed(bar, "panel"))
        self.windowTitleChanged.connect(heading.setText)

    def hold(self, content: QWidget) -> None:
        self._body.addWidget(content)
