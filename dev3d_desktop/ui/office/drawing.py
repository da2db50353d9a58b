"""Fonts, status badges and sharp off-screen pictures, shared by the office's overlays."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen

from dev3d_desktop.domain.company import STATUS_COLOURS, Status
from dev3d_desktop.office.data import Theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
CENTRE = Qt.AlignmentFlag.AlignCenter
INK = "#25242b"

# Lines through a badge of radius 1, so that a status can be read without its colour. A single point is a dot.
_GLYPHS: dict[Status, list[list[tuple[float, float]]]] = {
    "offline": [[(-0.45, 0), (0.45, 0)]],
    "idle": [],
    "thinking": [[(-0.5, 0)], [(0, 0)], [(0.5, 0)]],
    "working": [[(-0.2, -0.42), (0.28, 0), (-0.2, 0.42)]],
    "talking": [[(-0.42, -0.24), (0.42, -0.24)], [(-0.42, 0.24), (0.12, 0.24)]],
    "blocked": [[(0, -0.5), (0, 0.08)], [(0, 0.5)]],
    "error": [[(-0.35, -0.35), (0.35, 0.35)], [(-0.35, 0.35), (0.35, -0.35)]],
}


def font(pixels: int, bold: bool = False) -> QFont:
    chosen = QFont()
    chosen.setPixelSize(pixels)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return chosen


def blank(width: float, height: float, ratio: float) -> QImage:
    image = QImage(ceil(width * ratio), ceil(height * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    return image


@contextmanager
def painting(image: QImage) -> Iterator[QPainter]:
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        yield painter


def draw_card(painter: QPainter, box: QRectF, theme: Theme, radius: float, edge: str = "") -> None:
    width = 1.4 if edge else 1
    painter.setPen(QPen(QColor(edge or theme.line), width))
    painter.setBrush(QColor(theme.panel))
    painter.drawRoundedRect(box.adjusted(width / 2, width / 2, -width / 2, -width / 2), radius, radius)


def draw_text(painter: QPainter, box: QRectF, text: str, face: QFont, colour: str, flags: int = LEFT) -> None:
    painter.setFont(face)
    painter.setPen(QColor(colour))
    painter.drawText(box, flags, text)


def draw_badge(painter: QPainter, middle: QPointF, radius: float, status: Status) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(STATUS_COLOURS[status]))
    size = radius * (0.7 if status == "idle" else 1)
    painter.drawEllipse(middle, size, size)
    ink = QColor("#ffffff" if status == "offline" else INK)
    painter.setPen(QPen(ink, radius * 0.28, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    for line in _GLYPHS[status]:
        points = [middle + QPointF(x, y) * radius for x, y in line]
        if len(points) == 1:
            painter.drawPoint(points[0])
        else:
            painter.drawPolyline(points)
