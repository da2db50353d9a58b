"""Pictures of name tags, speech bubbles and the legend. Each is painted once and then reused."""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter

from dev3d_desktop.domain.company import STATUS_COLOURS, STATUS_LABELS, Status
from dev3d_desktop.office.data import Theme
from dev3d_desktop.ui.office.drawing import INK, blank, draw_badge, draw_card, draw_text, font, painting

_BUBBLE_LINES = 4


class Style(NamedTuple):
    theme: Theme
    ratio: float
    text_size: int


class Tag(NamedTuple):
    """Everything that a name tag's picture depends on."""

    name: str
    status: Status
    activity: str
    tier: str
    selected: bool
    hovered: bool


class Bubble(NamedTuple):
    speaker: Tag
    text: str


def _fitted(text: str, face: QFont, width: int) -> tuple[str, int]:
    metrics = QFontMetrics(face)
    shown = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, width)
    return shown, metrics.horizontalAdvance(shown)


@lru_cache(maxsize=256)
def tag_card(tag: Tag, style: Style) -> QImage:
    pointed_at = style.theme.accent if tag.selected or tag.hovered else ""
    if tag.status in ("blocked", "error"):  # these need the user, so the whole tag takes their colour
        alarm = {"panel": STATUS_COLOURS[tag.status], "text": INK, "faint": INK, "accent": INK}
        style = style._replace(theme=style.theme.model_copy(update=alarm))
    theme = style.theme
    size = style.text_size
    small = font(size - 1)
    row = size + 7
    activity, activity_width = _fitted(tag.activity, small, size * (20 if tag.selected else 12))
    width, height = max(_heading_width(tag, size), 6 + activity_width) + 7, row + (size + 2 if activity else 0)
    edge = STATUS_COLOURS[tag.status] if tag.status not in ("idle", "offline") else ""
    image = blank(width, height, style.ratio)
    with painting(image) as painter:
        draw_card(painter, QRectF(0, 0, width, height), theme, 7 if activity else row / 2, pointed_at or edge)
        _draw_heading(painter, tag, style)
        draw_text(painter, QRectF(6, row - 3, width, size + 3), activity, small, theme.faint)
    return image


@lru_cache(maxsize=16)
def bubble_card(bubble: Bubble, style: Style) -> QImage:
    size = style.text_size
    face = font(size + 1)
    row = size + 5
    top = size + 11
    lines = _wrapped(bubble.text, face, size * 19)
    width = max(_heading_width(bubble.speaker, size), *(width for _, width in lines)) + 20
    height = top + len(lines) * row + 8
    image = blank(width, height, style.ratio)
    with painting(image) as painter:
        draw_card(painter, QRectF(0, 0, width, height), style.theme, 10, STATUS_COLOURS[bubble.speaker.status])
        for number, (line, _) in enumerate(lines):
            draw_text(painter, QRectF(10, top + number * row, width, row), line, face, style.theme.text)
        painter.translate(6, 4)
        _draw_heading(painter, bubble.speaker, style)
    return image


def _heading(tag: Tag, size: int) -> tuple[tuple[str, int], tuple[str, int]]:
    return _fitted(tag.name, font(size, bold=True), size * 12), _fitted(tag.tier, font(size - 1), size * 8)


def _heading_width(tag: Tag, size: int) -> int:
    (_, name_width), (_, tier_width) = _heading(tag, size)
    return size + 7 + name_width + (tier_width + 5 if tag.tier else 0)


def _draw_heading(painter: QPainter, tag: Tag, style: Style) -> None:
    size = style.text_size
    row = style.text_size + 7
    (name, name_width), (tier, tier_width) = _heading(tag, size)
    draw_badge(painter, QPointF(row / 2 + 0.5, row / 2), size / 2 + 0.5, tag.status)
    draw_text(painter, QRectF(row, 0, name_width + 2, row), name, font(size, bold=True), style.theme.text)
    draw_text(painter, QRectF(row + name_width + 5, 0, tier_width + 2, row), tier, font(size - 1), style.theme.accent)


def _wrapped(text: str, face: QFont, width: int) -> list[tuple[str, int]]:
    metrics = QFontMetrics(face)
    lines = list[str]()
    while metrics.horizontalAdvance(text) > width and len(lines) < _BUBBLE_LINES - 1:
        fits = next(end for end in range(1, len(text)) if metrics.horizontalAdvance(text[: end + 1]) > width)
        end = text.rfind(" ", 1, fits + 1) if " " in text[1 : fits + 1] else fits
        lines.append(text[:end])
        text = text[end:].lstrip()
    return [_fitted(line, face, width + 2) for line in (*lines, text)]


@lru_cache(maxsize=16)
def legend_card(counts: tuple[int, ...], widest: int, style: Style) -> QImage:
    """Where there is no room to name every status, those that nobody has are left out."""
    theme = style.theme
    size = style.text_size
    face = font(size)
    row = size + 14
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
            painter.setOpacity(1 if count else 0.7)
            draw_badge(painter, QPointF(x + size / 2, row / 2), size / 2 + 0.5, status)
            draw_text(painter, QRectF(x + size + 5, 0, width + 2, row), text, face, theme.text)
            x += width + beside
    return image
