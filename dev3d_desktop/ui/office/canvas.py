"""The OpenGL widget under the office's overlay."""

import logging
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget

from dev3d_desktop.office.scene import Scene
from dev3d_desktop.ui.office.whiteboard import Whiteboards

if TYPE_CHECKING:
    from dev3d_desktop.render.renderer import Renderer

log = logging.getLogger(__name__)


class Canvas(QOpenGLWidget):
    failed = Signal(str)

    def __init__(self, scene: Scene, parent: QWidget) -> None:
        super().__init__(parent)
        self.renderer: Renderer | None = None
        self._scene = scene
        self._whiteboards = Whiteboards()

    def initializeGL(self) -> None:
        """Runs again, on a new context, if the widget moves to another window."""
        try:
            # Not at the top: PyOpenGL must load after the application has chosen its platform, and may not load at all.
            from dev3d_desktop.render.renderer import Renderer

            self.renderer = Renderer()
        except Exception as error:
            self._give_up(error)
        self.context().aboutToBeDestroyed.connect(self._release, Qt.ConnectionType.DirectConnection)

    def paintGL(self) -> None:
        if self.renderer:
            ratio = self.devicePixelRatioF()
            size = (int(self.width() * ratio + 0.5), int(self.height() * ratio + 0.5))
            try:
                self.renderer.draw(self._scene, self._whiteboards.picture, self.defaultFramebufferObject(), size)
            except Exception as error:
                self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        """Drivers fail in many ways, and none of them should take the rest of the app down."""
        log.error("The office cannot be drawn", exc_info=error)
        self.renderer = None
        self.failed.emit(f"OpenGL failed: {error}")

    def _release(self) -> None:
        if self.renderer:
            self.makeCurrent()
            self.renderer.release()
            self.renderer = None
            self.doneCurrent()
