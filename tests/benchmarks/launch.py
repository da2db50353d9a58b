"""How soon the window can be used, and how soon the office follows, beside an empty OpenGL window. Prints JSON last."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.display import virtual_display

ROUNDS = 15
AT_MOST = 2.5
EMPTY_WINDOW = """
import os, time
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication
application, window = QApplication([]), QOpenGLWidget()
window.resize(1440, 860)
window.frameSwapped.connect(lambda: (print(time.time(), flush=True), os._exit(0)))
window.show()
application.exec()
"""
# Hooks in at the last step before the window loads, so that everything loads in its usual order.
OUR_WINDOW = """
import os, time
from dev3d_desktop.cli import main, preflight

def check_and_hook(check=preflight.check_desktop):
    check()
    from dev3d_desktop.ui.pages.office import OfficePage

    async def move_in(page, move_in=OfficePage.move_in):
        assert page.brief.editor.isVisible()
        print(time.time())
        await move_in(page)
        page.view.first_frame.connect(lambda: (print(time.time(), flush=True), os._exit(not page.view.canvas.renderer)))

    OfficePage.move_in = move_in

preflight.check_desktop = check_and_hook
main.main()
"""


def seconds_to_frames(code, *arguments):
    # Installed programs start from bytecode.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    began = time.time()
    stamps = subprocess.check_output([sys.executable, "-c", code, *arguments], env=environment, timeout=120)
    return [float(stamp) - began for stamp in stamps.split()]


def main():
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project, virtual_display():
        Path(home, "config.toml").write_text("discover = false\n")
        os.environ["DEV3D_HOME"] = home
        rounds = [
            seconds_to_frames(EMPTY_WINDOW) + seconds_to_frames(OUR_WINDOW, "--project", project)
            for _ in range(ROUNDS + 1)
        ]
    empty, window, office = (median(each) for each in zip(*rounds[1:], strict=True))
    figures = {"empty_s": empty, "window_s": window, "office_s": office}
    figures |= {"window_over_empty": window / empty, "office_over_empty": office / empty}
    print(json.dumps({name: round(value, 2) for name, value in figures.items()}))
    return int(window / empty > AT_MOST)


if __name__ == "__main__":
    sys.exit(main())
