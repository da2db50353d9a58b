"""The company as a tree by reporting line, with everyone's status, model and spend."""

from PySide6.QtCore import QPoint, QPointF, QRect, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from dev3d_desktop.domain.company import STATUS_COLOURS, STATUS_LABELS, Company
from dev3d_desktop.domain.floor_state import Person
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.ui.kit.layouts import GAP, column, row
from dev3d_desktop.ui.kit.table import Index
from dev3d_desktop.ui.kit.theme import colours, set_look
from dev3d_desktop.ui.kit.widgets import empty_state, icon_button, line_edit
from dev3d_desktop.ui.kit.words import dotted, tooltip
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel

_ID = Qt.ItemDataRole.UserRole


class OrgChart(Panel):
    hire_wanted = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        set_look(self, "panel")
        self.filter = line_edit("Filter people")
        self.hire = icon_button("plus", "Hire", self.hire_wanted.emit)
        self.tree = QTreeWidget()
        self.tree.setAccessibleName("Org chart")
        self.tree.setHeaderHidden(True)
        self.tree.setIndentation(11)
        self.tree.setItemsExpandable(False)
        self.tree.setRootIsDecorated(False)
        self.tree.setUniformRowHeights(True)
        self.tree.setItemDelegate(_PersonRow(bench, self.tree))
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.items: dict[str, QTreeWidgetItem] = {}
        self._company: Company | None = None
        self._empty = empty_state("No project is open", "Each project folder gets a floor, with a company of its own.")
        self.setLayout(column(row(self.filter, self.hire, gap=2), self.tree, self._empty, margin=GAP))
        self.filter.textChanged.connect(self.refresh)
        self.tree.itemSelectionChanged.connect(self._on_picked)
        self.tree.customContextMenuRequested.connect(lambda at: self.menu_wanted.emit(self.tree.mapToGlobal(at)))

    def refresh(self) -> None:
        state = self.bench.state
        self.tree.setVisible(bool(state))
        self._empty.setVisible(not state)
        self.hire.setEnabled(bool(state))
        if not state:
            return
        with QSignalBlocker(self.tree):
            if state.company is not self._company:
                self._grow(state.company)
            wanted = self.filter.text().strip().lower()
            shown = set()
            for role_id, item in self.items.items():
                said = _described(state.people[role_id])
                if item.text(0) != said:
                    item.setText(0, said)
                    item.setToolTip(0, tooltip(said))
                line: str | None = role_id if wanted in said.lower() else None
                while line:
                    shown.add(line)
                    line = state.company.by_id[line].reports_to
            for role_id, item in self.items.items():
                if item.isHidden() == (role_id in shown):
                    item.setHidden(role_id not in shown)
            if not (chosen := self.items.get(self.bench.selected)):
                self.tree.clearSelection()
            elif not chosen.isSelected():
                self.tree.setCurrentItem(chosen)

    def _grow(self, company: Company) -> None:
        self._company = company
        self.tree.clear()
        self.items = {role.id: QTreeWidgetItem() for role in company.roles}
        for role in company.roles:
            self.items[role.id].setData(0, _ID, role.id)
            if role.reports_to:
                self.items[role.reports_to].addChild(self.items[role.id])
            else:
                self.tree.addTopLevelItem(self.items[role.id])
        self.tree.expandAll()

    def _on_picked(self) -> None:
        for item in self.tree.selectedItems():
            self.bench.select(item.data(0, _ID))


class _PersonRow(QStyledItemDelegate):
    def __init__(self, bench: Workbench, parent: QTreeWidget) -> None:
        super().__init__(parent)
        self._bench = bench

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, 41)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        person = self._bench.state.people.get(index.data(_ID)) if self._bench.state else None
        if not person:
            return
        box = option.rect
        theme = colours()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if person.role.id == self._bench.selected:
            painter.setBrush(QColor(theme.tint))
            painter.drawRoundedRect(QRectF(box).adjusted(0, 1, 0, -1), 6, 6)
        painter.setBrush(QColor(STATUS_COLOURS[person.status]))
        painter.drawEllipse(QPointF(box.left() + 9, box.top() + 13), 4.5, 4.5)
        small = QFont(option.font)
        small.setPixelSize(11)
        spent = dollars(person.spent_usd, person.spent_is_estimate) if person.spent_usd else ""
        upper = QRect(box.left() + 20, box.top() + 4, box.width() - 25, 18)
        _write(painter, upper, spent, small, theme.faint, Qt.AlignmentFlag.AlignRight)
        room = upper.adjusted(0, 0, -QFontMetrics(small).horizontalAdvance(spent) - 2, 0)
        _write(painter, room, person.role.name, option.font, theme.text)
        instead = {"idle": person.role.title, "offline": person.role.title, "blocked": "waits for you"}
        doing = instead.get(person.status, STATUS_LABELS[person.status])
        _write(painter, upper.translated(0, 16), dotted(doing, _model(person).rpartition("/")[2]), small, theme.faint)
        painter.restore()


def _write(
    painter: QPainter, box: QRect, text: str, font: QFont, ink: str, side: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft
) -> None:
    painter.setFont(font)
    painter.setPen(QColor(ink))
    fitting = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width())
    painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, fitting)


def _model(person: Person) -> str:
    return person.last_route.route.model if person.last_route else ""


def _described(person: Person) -> str:
    role = person.role
    status = STATUS_LABELS[person.status]
    return dotted(
        role.name,
        role.title,
        role.department,
        status,
        _model(person),
        dollars(person.spent_usd, person.spent_is_estimate),
    )
