"""Rows, columns and frames."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from dev3d_desktop.ui.kit.theme import set_look

GAP = 8
MARGIN = 12

Part = QWidget | QLayout | int | None
"""A number is a space of that size, and None takes up the slack."""


def row(*parts: Part, gap: int = GAP, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margin, grow)


def column(*parts: Part, gap: int = GAP, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin, grow)


def framed(layout: QLayout, look: str = "") -> QFrame:
    frame = QFrame()
    set_look(frame, look)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(framed(layout))
    return area


def _fill(layout: QBoxLayout, parts: Sequence[Part], gap: int, margin: int, grow: Part) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout
