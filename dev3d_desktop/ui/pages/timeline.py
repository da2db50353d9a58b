"""Who worked when."""

from collections import defaultdict

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent

from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.ui.kit.layouts import GAP
from dev3d_desktop.ui.kit.theme import colours, set_look
from dev3d_desktop.ui.kit.words import dotted, duration, tooltip
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel

_NAMES_WIDTH = 116
_LANE = 15
_TALLEST = 170


class Timeline(Panel):
    hides_itself = True

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        set_look(self, "card")
        self.setAccessibleName("Timeline of who worked when")
        self.setMouseTracking(True)
        self._lanes: dict[str, list[TurnState]] = {}
        self._start = self._end = 0.0

    def refresh(self) -> None:
        run = self.bench.run
        self._lanes = defaultdict(list)
        self.setVisible(bool(run and run.turns))
        if run and run.turns:
            for turn in run.turns.values():
                self._lanes[turn.started.employee].append(turn)
            self._start = run.events[0].at
            self._end = max(turn.finished.at if turn.finished else run.events[-1].at for turn in run.turns.values())
            self.setFixedHeight(min(len(self._lanes) * _LANE, _TALLEST) + _LANE + 2 * GAP)
            self.update()

    def bars(self) -> list[tuple[QRectF, TurnState]]:
        scale = (self.width() - _NAMES_WIDTH - GAP) / max(self._end - self._start, 0.001)
        bars = []
        for number, turns in enumerate(self._lanes.values()):
            lane = self._lane(number)
            for turn in turns:
                seconds = (turn.finished.at if turn.finished else self._end) - turn.started.at
                left = _NAMES_WIDTH + (turn.started.at - self._start) * scale
                bars.append((QRectF(left, lane.top() + 2, max(4, seconds * scale - 1), lane.height() - 4), turn))
        return bars

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        theme = colours()
        font = self.font()
        font.setPixelSize(11)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            painter.setPen(QColor(theme.faint))
            for number, role_id in enumerate(self._lanes):
                name = painter.fontMetrics().elidedText(self.bench.name_of(role_id), Qt.TextElideMode.ElideRight, 102)
                painter.drawText(self._lane(number), Qt.AlignmentFlag.AlignVCenter, name)
            axis = QRectF(_NAMES_WIDTH, self.height() - _LANE - 4, self.width() - _NAMES_WIDTH - GAP, _LANE)
            painter.drawText(axis, Qt.AlignmentFlag.AlignLeft, "0 s")
            painter.drawText(axis, Qt.AlignmentFlag.AlignRight, duration(self._end - self._start))
            painter.setPen(Qt.PenStyle.NoPen)
            for box, turn in self.bars():
                painter.setBrush(
                    QColor(theme.bad if turn.finished and turn.finished.status == "failed" else theme.accent)
                )
                painter.drawRoundedRect(box, 3, 3)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        turn = self._turn_at(event.position())
        self.setToolTip(tooltip(dotted(turn.started.purpose, turn.model)) if turn else "")
        self.setCursor(Qt.CursorShape.PointingHandCursor if turn else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if turn := self._turn_at(event.position()):
            self.bench.wants.emit("run", turn.started.turn_id)

    def _lane(self, number: int) -> QRectF:
        height = min(_LANE, _TALLEST / len(self._lanes))
        return QRectF(GAP, GAP + number * height, _NAMES_WIDTH - GAP, height)

    def _turn_at(self, point: QPointF) -> TurnState | None:
        return next((turn for box, turn in self.bars() if box.adjusted(-2, -2, 2, 2).contains(point)), None)
