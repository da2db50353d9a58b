"""Pictures of name tags, speech bubbles and the legend. Each is painted once and then reused."""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QImage

from dev3d_desktop.domain.company import STATUS_COLOURS, STATUS_LABELS, Status
from dev3d_desktop.office.data import Theme
from dev3d_desktop.ui.office.drawing import blank, draw_badge, draw_card, draw_text, font, painting

_BUBBLE_LINES = 4


class Style(NamedTuple):
    theme: Theme
    ratio: float
    text_size: int


class Tag(NamedTuple):
    name: str
    status: Status
    activity: str
    tier: str
    emphasised: bool


def _fitted(text: str, face: QFont, width: int) -> tuple[str, int]:
    metrics = QFontMetrics(face)
    shown = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, width)
    return shown, metrics.horizontalAdvance(shown)


@lru_cache(maxsize=256)
def tag_card(tag: Tag, style: Style) -> QImage:
    theme, size = style.theme, style.text_size
    bold, small = font(size, bold=True), font(size - 1)
    name, name_width = _fitted(tag.name, bold, size * 12)
    tier, tier_width = _fitted(tag.tier, small, size * 8)
    activity, activity_width = _fitted(tag.activity, small, size * (20 if tag.emphasised else 11))
    row, left = size + 7, size + 7
    width = max(left + name_width + (tier_width + 5 if tier else 0), 6 + activity_width) + 7
    height = row + (size + 2 if activity else 0)
    edge = theme.accent if tag.emphasised else STATUS_COLOURS[tag.status] if tag.status in ("blocked", "error") else ""
    image = blank(width, height, style.ratio)
    with painting(image) as painter:
        draw_card(painter, QRectF(0, 0, width, height), theme, 7 if activity else row / 2, edge)
        draw_badge(painter, QPointF(row / 2 + 0.5, row / 2), size / 2 + 0.5, tag.status)
        draw_text(painter, QRectF(left, 0, width, row), name, bold, theme.text)
        draw_text(painter, QRectF(left + name_width + 5, 0, width, row + 1), tier, small, theme.accent)
        draw_text(painter, QRectF(6, row - 3, width, size + 3), activity, small, theme.faint)
    return image


@lru_cache(maxsize=16)
def bubble_card(name: str, text: str, style: Style) -> QImage:
    face, bold = font(style.text_size + 1), font(style.text_size, bold=True)
    widest, row = style.text_size * 19, style.text_size + 5
    lines = [_fitted(name, bold, widest), *_wrapped(text, face, widest)]
    width, height = max(width for _, width in lines) + 22, len(lines) * row + 14
    image = blank(width, height, style.ratio)
    with painting(image) as painter:
        draw_card(painter, QRectF(0, 0, width, height), style.theme, 10, STATUS_COLOURS["talking"])
        for number, (line, _) in enumerate(lines):
            box = QRectF(11, 7 + number * row, width, row)
            draw_text(painter, box, line, face if number else bold, style.theme.text if number else style.theme.faint)
    return image


def _wrapped(text: str, face: QFont, width: int) -> list[tuple[str, int]]:
    metrics, lines = QFontMetrics(face), list[str]()
    while metrics.horizontalAdvance(text) > width and len(lines) < _BUBBLE_LINES - 1:
        fits = next(end for end in range(1, len(text)) if metrics.horizontalAdvance(text[: end + 1]) > width)
        end = text.rfind(" ", 1, fits + 1) if " " in text[1 : fits + 1] else fits
        lines.append(text[:end])
        text = text[end:].lstrip()
    return [_fitted(line, face, width + 2) for line in (*lines, text)]


@lru_cache(maxsize=16)
def legend_card(counts: tuple[int, ...], widest: int, style: Style) -> QImage:
    """Where there is no room to name every status, those that nobody has are left out."""
    theme, size = style.theme, style.text_size
    face, row = font(size), size + 14
    entries = [
        (status, count, *_fitted(f"{count} {label}", face, widest))
        for (status, label), count in zip(STATUS_LABELS.items(), counts, strict=True)
    ]
    beside = size + 17
    if sum(width + beside for *_, width in entries) + 8 > widest:
        entries = [entry for entry in entries if entry[1]]
    if sum(width + beside for *_, width in entries) + 8 > widest:
        entries = [(status, count, *_fitted(str(count), face, widest)) for status, count, *_ in entries]
    whole = sum(width + beside for *_, width in entries) + 8
    image = blank(whole, row, style.ratio)
    with painting(image) as painter:
        draw_card(painter, QRectF(0, 0, whole, row), theme, row / 2)
        x = 9.0
        for status, count, text, width in entries:
            painter.setOpacity(1 if count else 0.5)
            draw_badge(painter, QPointF(x + size / 2, row / 2), size / 2 + 0.5, status)
            draw_text(painter, QRectF(x + size + 5, 0, width + 2, row), text, face, theme.text)
            x += width + beside
    return image
