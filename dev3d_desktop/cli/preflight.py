"""Qt aborts the process when it lacks a display or a library, so both are looked for first."""

import ctypes
import os
import shutil
import sys

from dev3d_desktop.domain.errors import UserError

_EVERYWHERE = {"libGL.so.1": "libgl1", "libEGL.so.1": "libegl1", "libfontconfig.so.1": "libfontconfig1"}
_ON_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}


def check_desktop() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM", "xcb")
    if sys.platform != "linux" or not platform.startswith(("xcb", "wayland")):
        return
    wayland = bool(os.environ.get("WAYLAND_DISPLAY"))
    if not wayland and not os.environ.get("DISPLAY"):
        raise UserError("There is no display to open the window on. `dev3d --help` lists what works in a terminal.")
    missing = [] if shutil.which("git") else ["git"]
    missing += [package for name, package in (_EVERYWHERE | ({} if wayland else _ON_X11)).items() if not _loads(name)]
    if missing:
        raise UserError(
            f"The window needs system packages. On Debian or Ubuntu: sudo apt-get install {' '.join(missing)}"
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
