"""A place for a widget that most starts never look at."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from dev3d_desktop.ui.kit.layouts import column

Content = TypeVar("Content", bound=QWidget)


class Later(QWidget, Generic[Content]):
    """Builds its content when that is first shown or asked for."""

    def __init__(self, build: Callable[[], Content]) -> None:
        super().__init__()
        self._build = build
        self._content: Content | None = None
        self._parts = column()
        self.setLayout(self._parts)

    @property
    def content(self) -> Content:
        if self._content is None:
            self._content = self._build()
            self._parts.addWidget(self._content)
        return self._content

    def showEvent(self, event: QShowEvent) -> None:
        self.content.show()
