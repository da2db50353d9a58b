"""The transparent widget over the office: it paints the overlay, and turns input into camera moves and selections."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QInputDevice, QKeyEvent, QMouseEvent, QNativeGestureEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from dev3d_desktop.office.scene import Scene
from dev3d_desktop.ui.office.overlay import Overlay

Key = Qt.Key
_RADIANS_PER_PIXEL = 0.006
_KEY_PIXELS = 45
_ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (1, 0),
    Key.Key_Right: (-1, 0),
    Key.Key_Up: (0, 1),
    Key.Key_Down: (0, -1),
}
_ZOOMS: dict[int, float] = {Key.Key_Plus: 1.25, Key.Key_Equal: 1.25, Key.Key_Minus: 0.8}
_NEIGHBOURS: dict[int, int] = {Key.Key_BracketLeft: -1, Key.Key_BracketRight: 1}


class Surface(QWidget):
    changed = Signal()
    picked = Signal(str)
    reset_wanted = Signal()
    waiting_wanted = Signal()

    def __init__(self, scene: Scene, parent: QWidget) -> None:
        super().__init__(parent)
        self.overlay = Overlay(scene)
        self._scene = scene
        self._held_at: QPointF | None = None
        self._dragging = False
        self._clicked = ""
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Office")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.overlay.paint(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held_at = event.position()
        self._dragging = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held_at is None:
            self._hover(self.overlay.person_at(event.position()))
            return
        moved = event.position() - self._held_at
        self._dragging |= moved.manhattanLength() >= QApplication.startDragDistance()
        if self._dragging:
            self._held_at = event.position()
            self._drag(moved.x(), moved.y(), pan=_shifted(event) or event.buttons() != Qt.MouseButton.LeftButton)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._held_at is not None and not self._dragging and event.button() == Qt.MouseButton.LeftButton:
            self._clicked = self.overlay.person_at(event.position())
            self.picked.emit(self._clicked)
        self._held_at = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # Someone who is walking has moved on since the first click.
        if role_id := self.overlay.person_at(event.position()) or self._clicked:
            self.picked.emit(role_id)
            self._scene.follow(role_id)
            self.changed.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover("")

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers on a trackpad pan, orbit with Shift, and zoom with Ctrl."""
        on_trackpad = (
            event.deviceType() == QInputDevice.DeviceType.TouchPad or event.phase() != Qt.ScrollPhase.NoScrollPhase
        )
        if on_trackpad and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            moved = event.angleDelta() / 4 if event.pixelDelta().isNull() else event.pixelDelta()
            self._drag(moved.x(), moved.y(), pan=not _shifted(event))
        else:
            self._zoom(1.0015 ** event.angleDelta().y(), event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._zoom(max(0.1, 1 + event.value()), event.position())
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in _ARROWS:
            across, down = _ARROWS[key]
            self._drag(across * _KEY_PIXELS, down * _KEY_PIXELS, pan=_shifted(event))
        elif key in _ZOOMS:
            self._zoom(_ZOOMS[key], None)
        elif key in _NEIGHBOURS:
            self._pick_neighbour(_NEIGHBOURS[key])
        elif key in (Key.Key_Home, Key.Key_0):
            self.reset_wanted.emit()
        elif key == Key.Key_W:
            self.waiting_wanted.emit()
        elif key == Key.Key_F:
            self._scene.follow(self._scene.selected)
            self.changed.emit()
        elif key == Key.Key_Escape:
            self.picked.emit("")
        else:
            super().keyPressEvent(event)

    def _drag(self, right: float, down: float, pan: bool) -> None:
        if pan:
            self._scene.followed = ""
            self._scene.camera.pan(right, down)
        else:
            self._scene.camera.orbit(-right * _RADIANS_PER_PIXEL, down * _RADIANS_PER_PIXEL)
        self.changed.emit()

    def _zoom(self, factor: float, at: QPointF | None) -> None:
        self._scene.camera.zoom(factor, None if at is None or self._scene.followed else (at.x(), at.y()))
        self.changed.emit()

    def _hover(self, role_id: str) -> None:
        if role_id != self._scene.hovered:
            self._scene.hovered = role_id
            self.setCursor(Qt.CursorShape.PointingHandCursor if role_id else Qt.CursorShape.ArrowCursor)
            self.changed.emit()

    def _pick_neighbour(self, step: int) -> None:
        if storey := self._scene.storey:
            number = self._scene.number_of(self._scene.selected)
            role_ids = storey.crowd.role_ids
            self.picked.emit(role_ids[0 if number is None else (number + step) % len(role_ids)])


def _shifted(event: QMouseEvent | QWheelEvent | QKeyEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
