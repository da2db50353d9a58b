"""A read-only table over a list. Its cost is that of the rows in view, however long the list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import ENTER_KEYS
from dev3d_desktop.ui.kit.words import tooltip

Row = TypeVar("Row")
Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
ROW_HEIGHT = 25
# Looked up once: the view asks for seven roles of every cell that it paints.
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_TOOLTIP = int(Qt.ItemDataRole.ToolTipRole)
_FOREGROUND = int(Qt.ItemDataRole.ForegroundRole)


@dataclass(frozen=True)
class Column(Generic[Row]):
    """A column's title, and how to get its text from a row."""

    title: str
    text: Callable[[Row], str]
    width: int = 0
    """Zero shares out what is left."""
    colour: Callable[[Row], str] | None = None


class _Rows(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column[Any]], parent: QTableView) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: list[Any] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TOOLTIP, _FOREGROUND):
            return None
        column = self.columns[index.column()]
        row = self.rows[index.row()]
        if role == _FOREGROUND:
            return QColor(column.colour(row)) if column.colour else None
        return column.text(row) if role == _DISPLAY else tooltip(column.text(row))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        return self.columns[section].title if role == _DISPLAY and orientation == Qt.Orientation.Horizontal else None


class Table(QTableView, Generic[Row]):
    moved = Signal()
    """Another row is the current one."""
    opened = Signal()
    """By Enter or a double click."""

    def __init__(self, name: str, columns: Sequence[Column[Row]], empty: str = "") -> None:
        super().__init__()
        self.empty = empty
        self._rows = _Rows(columns, self)
        self.setAccessibleName(name)
        self.setModel(self._rows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setVisible(any(column.title for column in columns))
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for number, column in enumerate(columns):
            if column.width:
                header.resizeSection(number, column.width)
            else:
                header.setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(self.moved)
        self.doubleClicked.connect(self.opened)

    @property
    def rows(self) -> Sequence[Row]:
        return self._rows.rows

    @property
    def current(self) -> Row | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def display(self, rows: Sequence[Row]) -> None:
        if list(rows) != self._rows.rows:
            self._rows.beginResetModel()
            self._rows.rows = list(rows)
            self._rows.endResetModel()

    def extend(self, rows: Sequence[Row]) -> None:
        if rows:
            self._rows.beginInsertRows(ROOT, len(self.rows), len(self.rows) + len(rows) - 1)
            self._rows.rows += rows
            self._rows.endInsertRows()

    def go_to(self, number: int) -> None:
        self.setCurrentIndex(self._rows.index(max(0, min(number, len(self.rows) - 1)), 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and self.current is not None:
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colours().faint))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(12, 0, -12, 0), flags, self.empty)
