"""Whether this display can draw the office, and making room for it in a window that is already open."""

from functools import cache

from PySide6.QtGui import QOffscreenSurface, QOpenGLContext
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget


@cache
def opengl_fault() -> str:
    """Why the office cannot be drawn, or empty. Ask first: a failed OpenGL widget blanks its whole window."""
    context = QOpenGLContext()
    surface = QOffscreenSurface()
    surface.create()
    if not context.create() or not context.makeCurrent(surface):
        return "This display offers no OpenGL 3.3 context."
    context.doneCurrent()
    version = (context.format().majorVersion(), context.format().minorVersion())
    if context.isOpenGLES() or version < (3, 3):
        return (
            f"This display offers only {'OpenGL ES' if context.isOpenGLES() else 'OpenGL'} {version[0]}.{version[1]}."
        )
    return ""


def prepare_for_opengl(window: QWidget) -> None:
    """Call before the window shows. Qt would otherwise destroy and remake it when an OpenGL widget joins it."""
    if not opengl_fault():
        QOpenGLWidget(window).hide()
