"""A file's diff. Only the lines in view are coloured, so its length does not matter."""

import re

from PySide6.QtCore import QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QFontMetricsF,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from dev3d_desktop.ui.kit.syntax import coloured
from dev3d_desktop.ui.kit.table import Column, Index, Table
from dev3d_desktop.ui.kit.theme import colours, monospace
from dev3d_desktop.ui.kit.words import revealed
from dev3d_desktop.ui.model.comments import DiffLine

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_GUTTER = 64
_LONGEST_LINE = 2000


def parse(patch: str) -> list[DiffLine]:
    lines = []
    old = 0
    new = 0
    in_header = True
    for raw in patch.removesuffix("\n").split("\n"):
        text = revealed(raw[1:_LONGEST_LINE].removesuffix("\r").expandtabs(4))
        if len(raw) > _LONGEST_LINE:
            text += "…"
        if hunk := _HUNK.match(raw):
            old = int(hunk[1])
            new = int(hunk[2])
            in_header = False
            lines.append(DiffLine("@", 0, revealed(raw)))
        elif in_header or raw.startswith("\\"):
            if not raw.startswith(("diff ", "index ", "--- ", "+++ ")):
                lines.append(DiffLine("@", 0, revealed(raw)))
        elif raw.startswith("-"):
            lines.append(DiffLine("-", old, text))
            old += 1
        else:
            lines.append(DiffLine("+" if raw.startswith("+") else " ", new, text))
            old = old + (not raw.startswith("+"))
            new = new + 1
    return lines


class DiffView(Table[DiffLine]):
    typed = Signal(str)

    def __init__(self) -> None:
        super().__init__("Diff", [Column("", lambda line: f"{line.sign}{line.text}", 100)])
        self.path = ""
        self.commented: set[DiffLine] = set()
        self.unrun: frozenset[int] = frozenset()
        """The numbers of the changed lines that no test ran."""
        self._text_width = 0
        self.setItemDelegate(_LinePainter(self))
        self.setSelectionMode(Table.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(Table.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(QFontMetrics(monospace()).height() + 4)

    def show_lines(self, path: str, lines: list[DiffLine]) -> None:
        self.path = path
        self.display(lines)
        longest = max((line.text for line in lines), key=len, default="")
        self._text_width = _GUTTER + QFontMetrics(monospace()).horizontalAdvance(longest) + 12
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            chosen = sorted(index.row() for index in self.selectedIndexes())
            QGuiApplication.clipboard().setText("\n".join(self.rows[number].text for number in chosen))
        elif event.text().strip() and event.text().isprintable():
            self.typed.emit(event.text())
        else:
            super().keyPressEvent(event)

    def _fit(self) -> None:
        self.setColumnWidth(0, max(self._text_width, self.viewport().width()))


class _LinePainter(QStyledItemDelegate):
    def __init__(self, view: DiffView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        line = self._view.rows[index.row()]
        theme = colours()
        box = option.rect
        fill = {"+": theme.good_tint, "-": theme.bad_tint, "@": theme.background}.get(line.sign, theme.panel)
        is_unrun = line.sign == "+" and line.number in self._view.unrun
        if is_unrun:
            fill = theme.warn_tint
        painter.save()
        painter.fillRect(box, QColor(theme.tint if option.state & QStyle.StateFlag.State_Selected else fill))
        if line in self._view.commented:
            painter.fillRect(QRect(box.left(), box.top(), 4, box.height()), QColor(theme.accent))
        painter.setFont(monospace())
        painter.setPen(QColor(theme.faint))
        middle = Qt.AlignmentFlag.AlignVCenter
        if line.sign != "@":
            gutter = QRect(box.left(), box.top(), _GUTTER - 6, box.height())
            painter.drawText(gutter, Qt.AlignmentFlag.AlignRight | middle, f"{line.number} {line.sign}")
        left = float(box.left() + _GUTTER)
        metrics = QFontMetricsF(monospace())
        pieces = [(line.text, theme.faint)] if line.sign == "@" else coloured(line.text, self._view.path, theme.dark)
        for text, ink in pieces:
            painter.setPen(QColor(ink or theme.text))
            painter.drawText(QPointF(left, box.top() + 2 + metrics.ascent()), text)
            left += metrics.horizontalAdvance(text)
        if is_unrun and line.number - 1 not in self._view.unrun:
            painter.setPen(QColor(theme.warn))
            painter.drawText(QPointF(left + 24, box.top() + 2 + metrics.ascent()), "◂ no test ran this")
        painter.restore()
