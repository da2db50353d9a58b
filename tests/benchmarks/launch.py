"""How soon the office is on screen, how soon the first request is sent, and the time of a step. Prints JSON last.

    python -m tests.benchmarks.launch [CHECKOUT]

Given another checkout of dev3d, it times the two in turn, and fails if this one takes over 1.2x as long at anything.
The window is timed from outside, by watching the display's pixels. Linux only.
"""

import json
import mmap
import os
import struct
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import median

from tests.benchmarks import engine
from tests.support.display import virtual_display
from tests.support.studio import Studio

ROUNDS = 15
AT_MOST = 1.2
PATIENCE_S = 60
SHADES_OF_A_PICTURE = 10
OFFICE = range(550, 750), range(330, 331)
FOOT = range(550, 750), range(840, 841)


class Screen:
    """Xvfb's own memory, which is a picture in X's dump format."""

    def __init__(self, folder):
        with (folder / "Xvfb_screen0").open("rb") as file:
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        header = struct.unpack_from(">20I", self._memory)
        self._start, self._stride = header[0] + 12 * header[19], header[12]

    def is_bare(self):
        return self._shades(*FOOT) == {0xFFFFFF}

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


def seconds_to_the_office(screen, scratch, program):
    home = Path(tempfile.mkdtemp(dir=scratch))
    env = os.environ | {"DEV3D_HOME": str(home), "DEV3D_SKILLS": str(home / "skills")}
    with Studio(home, Path(tempfile.mkdtemp(dir=scratch))) as studio:
        began = wait_for(screen.is_bare)
        with subprocess.Popen([*program, "--project", studio.project], env=env, stdin=subprocess.DEVNULL) as program:
            try:
                return wait_for(screen.shows_the_office) - began
            finally:
                program.kill()


def measure(screen, scratch, checkout):
    entry = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["scripts"]["dev3d"]
    code = f"import sys; sys.path[0] = {str(checkout)!r}; from {entry.replace(':', ' import ')}; main()"
    program = (sys.executable, "-c", code)
    headless = engine.measure(lambda studio: engine.dev3d(studio, program), scratch)
    return {"office_s": seconds_to_the_office(screen, scratch, program), **headless}


def main():
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    checkouts = {"this": Path(__file__).parents[2]}
    if sys.argv[1:]:
        checkouts["other"] = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, virtual_display("1460x900", ["-wr", "-nocursor", "-fbdir", scratch]):
        screen = Screen(Path(scratch))
        rounds = [{name: measure(screen, scratch, each) for name, each in checkouts.items()} for _ in range(ROUNDS + 1)]
    del rounds[0]  # it fills the caches of bytecode and shaders
    figures = {
        name: {figure: round(median(each[name][figure] for each in rounds), 3) for figure in rounds[0][name]}
        for name in checkouts
    }
    if "other" in figures:
        figures["ratio"] = {name: round(ours / figures["other"][name], 2) for name, ours in figures["this"].items()}
    print(json.dumps(figures))
    return int(any(ratio > AT_MOST for ratio in figures.get("ratio", {}).values()))


if __name__ == "__main__":
    sys.exit(main())
