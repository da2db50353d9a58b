"""Starts Qt in the order that OpenGL needs."""

import os
import sys

from PySide6.QtCore import QLoggingCategory, Qt
from PySide6.QtGui import QSurfaceFormat
from PySide6.QtWidgets import QApplication


def create_application() -> QApplication:
    """Call this before anything imports OpenGL."""
    running = QApplication.instance()
    application = running if isinstance(running, QApplication) else _start()
    application.setApplicationName("dev3d")
    if sys.platform == "linux":
        # PyOpenGL picks EGL or GLX once, from the desktop's variables, and can pick the one that Qt is not using.
        on_glx = application.platformName() == "xcb" and os.environ.get("QT_XCB_GL_INTEGRATION") != "xcb_egl"
        os.environ.setdefault("PYOPENGL_PLATFORM", "glx" if on_glx else "egl")
    return application


def _start() -> QApplication:
    surface = QSurfaceFormat()
    surface.setVersion(3, 3)
    surface.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface.setSwapInterval(0)  # the engine shares this thread, so a frame must not wait for the display
    QSurfaceFormat.setDefaultFormat(surface)
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    # Of Qt's Linux themes, this one hears any desktop's light or dark setting, and does not wait for it at start.
    ours_to_choose = sys.platform == "linux" and not os.environ.get("QT_QPA_PLATFORMTHEME")
    QLoggingCategory.setFilterRules("qt.qpa.theme.*=false")  # it complains where there is no desktop to hear
    theme = ["-platformtheme", "gnome"] if ours_to_choose else []
    return QApplication([sys.argv[0], *theme])
