"""Boxes of several lines, to read or to type in."""

from collections.abc import Awaitable, Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QTextOption
from PySide6.QtWidgets import (
    QPlainTextEdit,
    QSizePolicy,
)

from dev3d_desktop.ui.kit.theme import monospace
from dev3d_desktop.ui.kit.widgets import ENTER_KEYS
from dev3d_desktop.ui.kit.words import revealed


class Verbatim(QPlainTextEdit):
    """Commands and output, character for character."""

    def __init__(self, name: str, text: str = "") -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFont(monospace())
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._text = ""
        self.display(text)

    def display(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setPlainText(revealed(text.replace("\r\n", "\n")))


class WholeVerbatim(Verbatim):
    """Grows instead of scrolling, so that no part of the text can hide below the fold."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(name, text)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        document = self.document()
        blocks = map(document.findBlockByNumber, range(self.blockCount()))
        self.setFixedHeight(
            round(sum(document.documentLayout().blockBoundingRect(each).height() for each in blocks)) + 12
        )


class Composer(QPlainTextEdit):
    """A few lines to type in. Enter sends, and Shift+Enter starts a new line."""

    submitted = Signal()

    def __init__(self, name: str, hint: str = "") -> None:
        super().__init__(placeholderText=hint, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    @property
    def text(self) -> str:
        return self.toPlainText().strip()

    async def hand_over(self, send: Callable[[str], Awaitable[object]]) -> None:
        """Empties the box at once, so that nothing is sent twice, and puts the text back if it is refused."""
        if text := self.text:
            self.clear()
            try:
                await send(text)
            except Exception:
                self.setPlainText(f"{text}\n{self.text}".strip())
                raise

    def sizeHint(self) -> QSize:
        lines = min(max(2, self.document().lineCount()), 7)
        return QSize(200, lines * self.fontMetrics().lineSpacing() + 16)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, self.sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        else:
            super().keyPressEvent(event)
