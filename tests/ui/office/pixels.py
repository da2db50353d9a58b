import numpy as np
from PySide6.QtGui import QImage

from dev3d_desktop.office.maths import rgb


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def rendered(view):
    """What OpenGL drew, without the tags and legend, which show status colours too."""
    return pixels_of(view.canvas.grabFramebuffer())


def on_screen(window):
    return pixels_of(window.screen().grabWindow(window.winId()).toImage())


def count_of(colour, pixels):
    return int((np.abs(pixels - rgb(colour) * 255).max(axis=-1) < 3).sum())
