"""Decides which tags and bubbles to show, and paints them and the legend over the office."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from dev3d_desktop.domain.company import STATUS_COLOURS
from dev3d_desktop.office.crowd import STATUSES
from dev3d_desktop.office.labels import LabelLayout, Wish
from dev3d_desktop.office.maths import Array
from dev3d_desktop.office.scene import Scene
from dev3d_desktop.office.storey import Storey
from dev3d_desktop.ui.office.cards import Style, Tag, bubble_card, legend_card, tag_card

MOST_TAGS = 18
_URGENCY = np.array([{"blocked": 4, "error": 3, "idle": 0, "offline": 0}.get(status, 2) for status in STATUSES])
_HEAD_RADIUS = 0.3
_MARGIN = 8


class Label(NamedTuple):
    role_id: str
    content: Tag | str
    """A name tag, or the text of a bubble."""
    picture: QImage
    anchor: QPointF
    box: QRectF


class Overlay:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._layout = LabelLayout()
        self._legend: QImage | None = None
        self._legend_box = QRectF()
        self.labels: list[Label] = []
        self.counts: tuple[int, ...] = ()

    def arrange(self) -> None:
        scene, storey = self._scene, self._scene.storey
        self.labels, self._legend = [], None
        if storey is None:
            return
        width, height = scene.camera.size.tolist()
        style = Style(scene.theme, scene.pixel_ratio, 10 if scene.camera.pixels_per_metre < 38 else 11)
        self.counts = tuple(np.bincount(storey.crowd.statuses, minlength=len(STATUSES)).tolist())
        self._legend = legend_card(self.counts, width - 2 * _MARGIN, style._replace(text_size=11))
        size = self._legend.deviceIndependentSize()
        self._legend_box = QRectF(QPointF((width - size.width()) // 2, height - size.height() - _MARGIN), size)
        if storey.fade < 0.3:
            self._arrange_labels(storey, style)

    def person_at(self, point: QPointF) -> str:
        """Whoever's label or body is under the point."""
        labelled = next((label.role_id for label in self.labels if label.box.contains(point)), "")
        return labelled or self._scene.person_at(point.x(), point.y())

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for label in self.labels:
            self._paint_pointer(painter, label)
        for label in self.labels:
            self._paint_sharply(painter, label.box, label.picture)
        if self._legend:
            self._paint_sharply(painter, self._legend_box, self._legend)

    def _arrange_labels(self, storey: Storey, style: Style) -> None:
        camera = self._scene.camera
        middles = storey.crowd.heads + storey.origin
        heads = camera.project(middles)
        radii = np.abs(camera.project(middles + camera.up * _HEAD_RADIUS) - heads)[:, 1:]
        tops = (heads - radii * (0, 1.25) - (0, 4)).tolist()
        in_view = ((heads > 0) & (heads < camera.size)).all(axis=1)
        tagged = self._most_worth_a_tag(storey, heads, in_view)

        wanted: dict[Hashable, tuple[int, Tag | str, QImage]] = {}
        for person, bubble in reversed(storey.bubbles.items()):
            if in_view[person]:
                name = storey.state.company.roles[person].name
                wanted["bubble", person] = person, bubble.text, bubble_card(name, bubble.text, style)
        for person in tagged:
            if person not in storey.bubbles:
                tag = self._tag(storey, storey.crowd.role_ids[person])
                wanted[person] = person, tag, tag_card(tag, style)

        wishes = []
        for key, (person, _, picture) in wanted.items():
            size, (x, y) = picture.deviceIndependentSize(), tops[person]
            wishes.append(Wish(key, x, y - (0 if key == person else 6), size.width(), size.height()))
        faces = np.hstack([heads - radii, heads + radii * (1, 2)])[tagged]
        corners = camera.project(storey.board_corners)
        faces = np.vstack([faces, [*corners.min(axis=0), *corners.max(axis=0)]])
        placed = self._layout.place(wishes, camera.size, faces, np.array([self._legend_box.getCoords()]))
        for key, box in placed.items():
            person, content, picture = wanted[key]
            area = QRectF(QPointF(*box[:2].tolist()), picture.deviceIndependentSize())
            self.labels.append(Label(storey.crowd.role_ids[person], content, picture, QPointF(*tops[person]), area))

    def _most_worth_a_tag(self, storey: Storey, heads: Array, in_view: Array) -> list[int]:
        worth = _URGENCY[storey.crowd.statuses].astype(float)
        pointed_at = [self._scene.number_of(self._scene.selected), self._scene.number_of(self._scene.hovered)]
        kept = worth.copy()
        kept[[person for person in pointed_at if person is not None]] = 9
        # Among equals, tags go to those nearest the middle of the view.
        kept -= np.linalg.norm(heads / self._scene.camera.size - 0.5, axis=1).clip(0, 0.9)
        chosen = [person for person in np.argsort(-kept)[:MOST_TAGS].tolist() if in_view[person]]
        return sorted(chosen, key=lambda person: (-worth[person], person))

    def _tag(self, storey: Storey, role_id: str) -> Tag:
        person = storey.state.people[role_id]
        tier = person.last_route.route.tier if person.last_route and person.doing else ""
        emphasised = role_id in (self._scene.selected, self._scene.hovered)
        name = person.role.name if emphasised else person.role.name.partition(" ")[0]
        activity = person.activity[:120] or (person.role.title if emphasised else "")
        if person.status == "talking" and not person.doing and not emphasised:
            activity = ""  # a table of "listening" tags would hide the meeting
        return Tag(name, person.status, activity, tier, emphasised)

    def _paint_pointer(self, painter: QPainter, label: Label) -> None:
        box, tip, theme = label.box, label.anchor, self._scene.theme
        inner = box.adjusted(9, 3, -9, -3)
        root = QPointF(min(max(tip.x(), inner.left()), inner.right()), min(max(tip.y(), inner.top()), inner.bottom()))
        way = tip - root
        length = max((way.x() ** 2 + way.y() ** 2) ** 0.5, 1)
        is_bubble = isinstance(label.content, str)
        across = QPointF(way.y(), -way.x()) / length * (6 if is_bubble else 2.5)
        painter.setPen(QPen(QColor(theme.faint), 0.6) if not is_bubble else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(QColor(STATUS_COLOURS["talking"] if is_bubble else theme.panel))
        painter.drawPolygon([root - across, root + across, tip + way / length * 3])

    def _paint_sharply(self, painter: QPainter, box: QRectF, picture: QImage) -> None:
        """On whole device pixels, so that text is copied and never resampled."""
        ratio = self._scene.pixel_ratio
        painter.drawImage(QPointF(round(box.x() * ratio), round(box.y() * ratio)) / ratio, picture)
