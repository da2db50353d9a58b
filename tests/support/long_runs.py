"""Scripts that take a run down every path. Each reply depends on its request alone, so it is the same after a stop."""

import re

from tests.support.model_server import call, hand_off, say
from tests.support.studio import DONE, FIX, FIXED, TEST, company, intake, task

ANSWER = "The one in calc"
FOLLOW_UP = "Add a changelog."
GATED = """id = "gated"
description = "One engineer, review and QA."
[[stages]]
kind = "build"
owners = ["backend-dev-1"]
[[stages]]
kind = "review"
owners = ["backend-lead"]
rounds = 3
[[stages]]
kind = "test"
owners = ["qa-lead"]
"""
NEEDS_A_PACKAGE = """import os
import unittest


class PackageTest(unittest.TestCase):
    def test_installed(self):
        self.assertTrue(os.path.isdir("node_modules/helper"))
"""
TEXT_TEST = TEST.replace("add(2, 3), 5", "add('2', 3), 5").replace("test_add", "test_text")
# Repeating this edit would show, since its new text contains the old.
GROW = call("edit_file", path="notes.txt", old="top\n", new="top\nmore\n")
FILES = {"notes.txt": "top\n", ".gitignore": "node_modules\n"}


def write(path, content):
    return call("write_file", path=path, content=content)


def _review(request):
    if "Named it" in request.text:
        return hand_off(verdict="approve")
    return hand_off(verdict="changes", findings=[{"file": "calc.py", "problem": "Say what it does"}])


def _rework(request):
    """None if the engineer is not being sent back."""
    now = request.prompt.partition("## Now")[2]
    if "needs these fixed" in now:
        return [call("edit_file", path="calc.py", old="def add", new="# Adds.\ndef add"), say("Named it.")]
    if "The user has seen" in now:
        return [write("CHANGES.md", "Fixed add.\n"), DONE]
    if "test_text" in request.prompt and now:
        return [call("edit_file", path="calc.py", old="a + b", new="int(a) + b"), DONE]
    if "test_installed" in request.prompt and now:
        install = call("install", command="mkdir -p node_modules/helper # as npm would")
        return [install, write("requirements.txt", "helper\n"), DONE]
    return None


def _alone(request):
    return _rework(request) or [FIX, GROW, write("test_package.py", NEEDS_A_PACKAGE), DONE]


def _together(request):
    own_work = {
        "first": [FIX, GROW, DONE],
        "second": [call("edit_file", path="calc.py", old="a - b", new="b + a"), write("second.py", "x = 1\n"), DONE],
        "last": [write("last.py", "x = 1\n"), write("test_package.py", NEEDS_A_PACKAGE), DONE],
    }
    return _rework(request) or own_work[re.search(r"## Your task\nDo (\w+)", request.text)[1]]


_CHECKING = {"review": _review, "test": [write("test_text.py", TEXT_TEST), DONE]}
_TASKS = [task("first"), task("second", "backend-dev-2"), task("last", "frontend-dev-1", ["first", "second"])]
_TEAM = {
    "architect": [hand_off(tasks=_TASKS)],
    "build": _together,
    "integrate": [write("calc.py", FIXED), DONE],
    **_CHECKING,
}


def _calls_the_company(request):
    if "call_company" in request.tools:
        return [write("started.txt", "A start.\n"), call("call_company", reason="Too large.")]
    return _rework(request) or [FIX, DONE]


SCRIPTS = {
    "gated": company(build=_alone, **_CHECKING),
    "code-change": company(**_TEAM),
    "product-build": company(intake=lambda r: intake(question="" if ANSWER in r.text else "Which add?")),
    "auto": company(intake=[intake(pipeline="code-change", reason="It is large.")], build=_calls_the_company),
}
"""By pipeline."""
