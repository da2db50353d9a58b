"""A project with one bug, and a model that fixes it."""

import threading

from tests.support.model_server import call, say

BROKEN = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"


def make_project(folder):
    folder.mkdir()
    (folder / "calc.py").write_text(BROKEN)
    (folder / "check.py").write_text("from calc import add\n\nassert add(2, 3) == 5\nprint('sums are right')\n")
    (folder / "Makefile").write_text("test:\n\tpython3 -B check.py\n")
    return folder


class Script:
    def __init__(self):
        self.go = threading.Event()
        """Cleared, it holds every build reply back, so that a test can look at a run in mid-turn."""
        self.go.set()
        self.build = [call("write_file", path="calc.py", content=FIXED), say("The sign was wrong.")]
        self.chat = "It subtracted, so I **changed the sign**."

    def __call__(self, request):
        if "write_file" not in request.tools:
            return say(self.chat)
        self.go.wait(120)
        return self.build[min(request.step, len(self.build) - 1)]
