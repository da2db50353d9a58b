"""How soon the window, its panels and the office are on screen, beside an empty OpenGL window. Prints JSON last.

Both programs are timed from outside, by watching the display's pixels. Linux only.
"""

import json
import mmap
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.support.display import virtual_display
from tests.support.studio import DEV3D, Studio, company

ROUNDS = 15
AT_MOST = 2.5
PATIENCE_S = 60
SHADES_OF_A_PICTURE = 10
ORG_CHART, OFFICE = (range(40, 200), range(200, 240, 5)), (range(550, 750), range(330, 331))
FOOT = range(550, 750), range(840, 841)
EMPTY_WINDOW = """
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication
application, window = QApplication([]), QOpenGLWidget()
window.resize(1440, 860)
window.show()
application.exec()
"""


class Screen:
    """Xvfb's own memory, which is a picture in X's dump format."""

    def __init__(self, folder):
        with (folder / "Xvfb_screen0").open("rb") as file:
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        header = struct.unpack_from(">20I", self._memory)
        self._start, self._stride = header[0] + 12 * header[19], header[12]

    def is_bare(self):
        return self._shades(*FOOT) == {0xFFFFFF}

    def shows_a_window(self):
        return not self.is_bare()

    def shows_the_panels(self):
        return len(self._shades(*ORG_CHART)) >= SHADES_OF_A_PICTURE

    def shows_the_office(self):
        return len(self._shades(*OFFICE)) >= SHADES_OF_A_PICTURE

    def _shades(self, columns, rows):
        starts = (self._start + row * self._stride + 4 * columns.start for row in rows)
        return {
            pixel & 0xFFFFFF for at in starts for pixel in struct.unpack_from(f"<{len(columns)}I", self._memory, at)
        }


def wait_for(sight):
    give_up = time.perf_counter() + PATIENCE_S
    while not sight():
        assert time.perf_counter() < give_up, f"timed out on {sight.__name__}"
        time.sleep(0.002)
    return time.perf_counter()


def seconds_until(screen, command, *sights):
    began = wait_for(screen.is_bare)
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as program:
        try:
            return [wait_for(sight) - began for sight in sights]
        finally:
            program.kill()


def compare(screen, project):
    def one_round():
        sights = screen.shows_a_window, screen.shows_the_panels, screen.shows_the_office
        empty = seconds_until(screen, [sys.executable, "-c", EMPTY_WINDOW], screen.shows_a_window)
        return empty + seconds_until(screen, [DEV3D, "--project", project], *sights)

    one_round()  # fills the caches of bytecode and shaders
    empty, *ours = (median(each) for each in zip(*(one_round() for _ in range(ROUNDS)), strict=True))
    figures = {"empty_s": empty}
    for name, seconds in zip(("window", "panels", "office"), ours, strict=True):
        figures |= {f"{name}_s": seconds, f"{name}_over_empty": seconds / empty}
    return {name: round(value, 2) for name, value in figures.items()}


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "project")
        home.mkdir()
        os.environ.update(DEV3D_HOME=str(home), DEV3D_SKILLS=str(home / "skills"))
        with virtual_display("1460x900", ["-wr", "-nocursor", "-fbdir", scratch]), Studio(home, project) as studio:
            screen = Screen(Path(scratch))
            figures = {"new_floor": compare(screen, project)}
            assert studio.run(company(), pipeline="product-build").verified
            figures["after_a_run"] = compare(screen, project)
    print(json.dumps(figures))
    return int(any(each["window_over_empty"] > AT_MOST for each in figures.values()))


if __name__ == "__main__":
    sys.exit(main())
