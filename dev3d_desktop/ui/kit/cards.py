"""A scrolling column of cards in one document. Only the cards that changed are laid out again."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QTextBlockFormat,
    QTextCursor,
    QTextLength,
    QTextOption,
    QTextTable,
    QTextTableCellFormat,
    QTextTableFormat,
)
from PySide6.QtWidgets import QTextBrowser

from dev3d_desktop.ui.kit.markup import ACTION_SCHEME, WEB_SCHEMES
from dev3d_desktop.ui.kit.theme import monospace
from dev3d_desktop.ui.kit.words import tooltip


@dataclass(frozen=True)
class Card:
    """One block of rich text. Its key tells it from the others between redraws."""

    key: str
    html: str
    """Made with `markup`."""
    background: str = ""


class CardView(QTextBrowser):
    acted = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setOpenLinks(False)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setUndoRedoEnabled(False)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(18)
        self.document().setDefaultStyleSheet(
            f"p, ul, ol {{ margin-top: 4px; margin-bottom: 4px }} td, th {{ padding: 2px 6px }}"
            f"code {{ font-family: '{monospace().family()}'; font-size: 12px }}"
        )
        self._cards: list[Card] = []
        self._tables: list[QTextTable] = []
        self.anchorClicked.connect(self._on_link)
        self.highlighted.connect(self._on_hover)

    def display(self, cards: Sequence[Card]) -> None:
        if list(cards) == self._cards:
            return
        pairs = list(zip(self._cards, cards, strict=False))
        kept = next((at for at, (old, new) in enumerate(pairs) if old.key != new.key), len(pairs))
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        if kept < len(self._tables):
            cursor.setPosition(self._tables[kept].firstPosition() - 1)
            del self._tables[kept:]
            cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
            cursor.removeSelectedText()
        for at, card in enumerate(cards):
            if at >= kept:
                cursor.movePosition(QTextCursor.MoveOperation.End)
                self._tables.append(cursor.insertTable(1, 1))
            if at >= kept or card != self._cards[at]:
                _write(self._tables[at], card)
        cursor.endEditBlock()
        self._cards = list(cards)

    def scroll_to(self, key: str) -> None:
        for card, table in zip(self._cards, self._tables, strict=True):
            if card.key == key:
                top = self.document().documentLayout().frameBoundingRect(table).top()
                self.verticalScrollBar().setValue(round(top))

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        """A second guard. Given nothing, Qt would open the file itself."""
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return blank

    def _on_link(self, url: QUrl) -> None:
        address = url.toString()
        if address.startswith(ACTION_SCHEME):
            self.acted.emit(bytes.fromhex(address.removeprefix(ACTION_SCHEME)).decode())
        elif address.startswith(WEB_SCHEMES):
            QDesktopServices.openUrl(url)

    def _on_hover(self, url: QUrl) -> None:
        self.setToolTip(tooltip(url.toString()) if url.toString().startswith(WEB_SCHEMES) else "")


def _write(table: QTextTable, card: Card) -> None:
    shape = QTextTableFormat()
    shape.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
    shape.setColumnWidthConstraints([QTextLength(QTextLength.Type.PercentageLength, 100)])
    shape.setBorder(0)
    shape.setCellSpacing(0)
    shape.setCellPadding(7 if card.background else 1)
    shape.setBottomMargin(8)
    table.setFormat(shape)
    cell = table.cellAt(0, 0)
    cursor = cell.firstCursorPosition()
    cursor.setPosition(cell.lastPosition(), QTextCursor.MoveMode.KeepAnchor)
    cursor.removeSelectedText()
    cursor.setBlockFormat(QTextBlockFormat())
    cursor.insertHtml(card.html)
    fill = QTextTableCellFormat()
    if card.background:
        fill.setBackground(QColor(card.background))
    cell.setFormat(fill)
