"""Decides which tags and bubbles to show, and paints them and the legend over the office."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from dev3d_desktop.domain.company import STATUS_COLOURS
from dev3d_desktop.office.crowd import STATUSES
from dev3d_desktop.office.labels import LabelLayout, Wish
from dev3d_desktop.office.maths import Array
from dev3d_desktop.office.scene import Scene
from dev3d_desktop.office.storey import Storey
from dev3d_desktop.ui.office.cards import Bubble, Style, Tag, bubble_card, legend_card, tag_card

MOST_TAGS = 16
_URGENCY = np.array([{"blocked": 4, "error": 3, "idle": 0, "offline": 0}.get(status, 2) for status in STATUSES])
_POINTED_AT = 9
_HEAD_RADIUS = 0.33
_MARGIN = 8


class Label(NamedTuple):
    """A tag or a bubble, placed on the screen."""

    role_id: str
    content: Tag | Bubble
    picture: QImage
    box: QRectF
    head: QPointF
    head_radius: float


class Overlay:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._layout = LabelLayout()
        self._legend: QImage | None = None
        self._legend_box = QRectF()
        self.labels: list[Label] = []
        self.counts: dict[str, int] = {}

    def arrange(self) -> None:
        scene = self._scene
        storey = self._scene.storey
        self.labels = []
        self._legend = None
        if storey is None:
            return
        width, height = scene.camera.size.tolist()
        counts = tuple(np.bincount(storey.crowd.statuses, minlength=len(STATUSES)).tolist())
        self.counts = dict(zip(STATUSES, counts, strict=True))
        self._legend = legend_card(counts, width - 2 * _MARGIN, Style(scene.theme, scene.pixel_ratio, 11))
        size = self._legend.deviceIndependentSize()
        self._legend_box = QRectF(QPointF((width - size.width()) // 2, height - size.height() - _MARGIN), size)
        if storey.fade < 0.3:
            self._arrange_labels(storey)

    def person_at(self, point: QPointF) -> str:
        """Whoever's label or body is under the point."""
        labelled = next((label.role_id for label in self.labels if label.box.contains(point)), "")
        return labelled or self._scene.person_at(point.x(), point.y())

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for label in self.labels:
            _paint_pointer(painter, label)
        for label in self.labels:
            self._paint_sharply(painter, label.box, label.picture)
        if self._legend:
            self._paint_sharply(painter, self._legend_box, self._legend)

    def _arrange_labels(self, storey: Storey) -> None:
        scene = self._scene
        camera = self._scene.camera
        middles = storey.crowd.steady_heads + storey.origin
        heads = camera.project(middles)
        radii = np.abs(camera.project(middles + camera.up * _HEAD_RADIUS) - heads)[:, 1:]
        in_view = np.asarray(((heads > 0) & (heads < camera.size)).all(axis=1))
        tagged = self._most_worth_a_tag(storey, heads, in_view)

        style = Style(scene.theme, scene.pixel_ratio, 10 + int(np.searchsorted([36, 70], camera.pixels_per_metre)))
        wanted: dict[Hashable, tuple[int, Tag | Bubble, QImage]] = {}
        for person, remark in reversed(storey.remarks.items()):
            if in_view[person]:
                bubble = Bubble(self._tag(storey, person), remark.text)
                wanted["bubble", person] = person, bubble, bubble_card(bubble, style)
        for person in tagged:
            if person not in storey.remarks:
                tag = self._tag(storey, person)
                wanted[person] = person, tag, tag_card(tag, style)

        circles = np.hstack([heads, radii]).tolist()
        wishes = []
        for key, (person, _, picture) in wanted.items():
            size = picture.deviceIndependentSize()
            (x, y, radius) = circles[person]
            wishes.append(Wish(key, x, y, radius, size.width(), size.height()))
        board = camera.project(storey.board_corners)
        bodies = np.hstack([heads - radii, heads + radii * (1, 3)])[tagged]
        sights = np.vstack([bodies, [*board.min(axis=0), *board.max(axis=0)]])
        for key, corner in self._layout.place(wishes, (int(camera.size[0]), self._legend_box.top()), sights).items():
            person, content, picture = wanted[key]
            x, y, radius = circles[person]
            box = QRectF(QPointF(*corner), picture.deviceIndependentSize())
            self.labels.append(Label(storey.crowd.role_ids[person], content, picture, box, QPointF(x, y), radius))

    def _most_worth_a_tag(self, storey: Storey, heads: Array, in_view: Array) -> list[int]:
        """In the order that they choose their places, which pointing must not change: tags would flee the pointer."""
        urgency = _URGENCY[storey.crowd.statuses]
        # In a crowd the idle go without, and among equals tags go to those nearest the middle of the view.
        worth = urgency - np.linalg.norm(heads / self._scene.camera.size - 0.5, axis=1)
        for role_id in (self._scene.selected, self._scene.hovered):
            if (person := self._scene.number_of(role_id)) is not None:
                worth[person] = _POINTED_AT
        candidates = np.flatnonzero(in_view & (worth > 0) if in_view.sum() > MOST_TAGS else in_view)
        chosen = candidates[np.argsort(-worth[candidates])[:MOST_TAGS]].tolist()
        return sorted(chosen, key=lambda person: (-urgency[person], person))

    def _tag(self, storey: Storey, number: int) -> Tag:
        role_id = storey.crowd.role_ids[number]
        person = storey.state.people[role_id]
        selected = role_id == self._scene.selected
        tier = person.last_route.route.tier if person.last_route and person.doing else ""
        activity = person.activity[:120] or (person.role.title if selected else "")
        if person.status == "talking" and not person.doing and not selected:
            activity = ""  # a table of "listening" tags would hide the meeting
        name = person.role.name if selected else person.role.name.partition(" ")[0]
        return Tag(name, person.status, activity, tier, selected, role_id == self._scene.hovered)

    def _paint_sharply(self, painter: QPainter, box: QRectF, picture: QImage) -> None:
        """On whole device pixels, so that text is copied and never resampled."""
        ratio = self._scene.pixel_ratio
        painter.drawImage(QPointF(round(box.x() * ratio), round(box.y() * ratio)) / ratio, picture)


def _paint_pointer(painter: QPainter, label: Label) -> None:
    tag, half_width = (label.content.speaker, 7) if isinstance(label.content, Bubble) else (label.content, 4)
    head = label.head
    inner = label.box.adjusted(half_width + 2, half_width, -half_width - 2, -half_width)
    root = QPointF(min(max(head.x(), inner.left()), inner.right()), min(max(head.y(), inner.top()), inner.bottom()))
    way = head - root
    way /= max(math.hypot(way.x(), way.y()), 1)
    across = QPointF(way.y(), -way.x()) * half_width
    colour = QColor(STATUS_COLOURS[tag.status])
    painter.setPen(QPen(colour.darker(150), 0.7))
    painter.setBrush(colour)
    painter.drawPolygon([root - across, root + across, head - way * label.head_radius * 0.9])
