"""The office, as the rest of the window sees it."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.office.data import palette
from dev3d_desktop.office.scene import Scene
from dev3d_desktop.ui.office.canvas import Canvas
from dev3d_desktop.ui.office.opengl import opengl_fault
from dev3d_desktop.ui.office.pacer import Pacer
from dev3d_desktop.ui.office.surface import Surface

_SOFTWARE_FRAMES_PER_SECOND = 30


class OfficeView(QWidget):
    """Holds the scene, the canvas that draws it and the surface that takes input."""

    selected = Signal(str)
    """A role id, or empty for nobody. Only the user's own actions emit it."""
    first_frame = Signal()
    """Emitted once, when the office or the reason for its absence is on screen."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.scene = Scene()
        self.fault = opengl_fault()
        self.canvas = None if self.fault else Canvas(self.scene, self)
        self.surface = Surface(self.scene, self)
        self.notice = QLabel(self, textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=40)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.hide()
        self.pacer = Pacer(self.advance, self)
        self._lively = self._announced = False

        self.setMinimumSize(240, 180)
        self.setFocusProxy(self.surface)
        self.surface.changed.connect(self.pacer.wake)
        self.surface.picked.connect(self._on_picked)
        self.surface.reset_wanted.connect(self.reset_camera)
        self.surface.waiting_wanted.connect(self.go_to_longest_waiting)
        if self.canvas:
            self.canvas.frameSwapped.connect(self._on_frame_shown)
            self.canvas.failed.connect(self._show_fault, Qt.ConnectionType.QueuedConnection)
        else:
            self._show_fault(self.fault)

    def set_floors(self, floors: Sequence[FloorState], current: int) -> None:
        self.scene.set_floors(floors, current)
        self.pacer.wake()

    def on_event(self, event: ev.Event | ev.Live) -> None:
        """Call it after the event has been applied to the current floor's state."""
        if isinstance(event, ev.Streamed) and event.kind != "activity":
            return
        # Speech and hand-offs are of the moment, and must not queue up unseen.
        if self.isVisible() and not self.window().isMinimized():
            self.scene.notice(event)
        self.pacer.wake()

    def select(self, role_id: str) -> None:
        self.scene.selected = role_id
        if role_id != self.scene.followed:
            self.scene.followed = ""
        self.pacer.wake()

    def set_dark(self, dark: bool) -> None:
        self.scene.theme = palette().themes["dark" if dark else "light"]
        self.pacer.wake()

    def set_reduced_motion(self, on: bool) -> None:
        self.scene.reduced_motion = on
        self.pacer.wake()

    def go_to_longest_waiting(self) -> None:
        if role_id := self.scene.longest_waiting():
            self._on_picked(role_id)
            self.scene.follow(role_id)

    def reset_camera(self) -> None:
        self.scene.followed = ""
        self.scene.camera.reset()
        self.pacer.wake()

    def advance(self, seconds: float) -> None:
        """Moves everything on by `seconds`, and repaints."""
        self.scene.pixel_ratio = self.devicePixelRatioF()
        self._lively = self.scene.advance(seconds, after_rest=not self._lively)
        self.surface.overlay.arrange()
        self.surface.update()
        if self.canvas:
            self.canvas.update()

    def sizeHint(self) -> QSize:
        return QSize(700, 480)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for child in (self.canvas, self.surface, self.notice):
            if child:
                child.setGeometry(self.rect())
        self.scene.pixel_ratio = self.devicePixelRatioF()
        self.scene.resize(self.width(), self.height())
        self.surface.overlay.arrange()
        self.pacer.wake()

    def showEvent(self, event: QShowEvent) -> None:
        if self.fault:
            QTimer.singleShot(0, self, self._announce)
        else:
            self.pacer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self.pacer.stop()

    def _on_picked(self, role_id: str) -> None:
        self.select(role_id)
        self.selected.emit(role_id)

    def _on_frame_shown(self) -> None:
        if self.canvas and self.canvas.renderer and self.canvas.renderer.software:
            self.pacer.frames_per_second = _SOFTWARE_FRAMES_PER_SECOND
        self.pacer.frame_shown(self._lively, self.scene.needs_quiet_frames)
        self._announce()

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            self.first_frame.emit()

    def _show_fault(self, fault: str) -> None:
        self.fault = fault
        self.pacer.stop()
        self.surface.hide()
        if self.canvas:
            self.canvas.hide()
        self.notice.setText(
            f"The 3D office cannot be shown.\n\n{fault}\n\n"
            "It needs OpenGL 3.3: update the graphics driver, or install Mesa's software renderer. "
            "Everything else works without it."
        )
        self.notice.show()
        if self.isVisible():
            self._announce()
