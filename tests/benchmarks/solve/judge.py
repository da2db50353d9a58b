"""Runs a task's hidden test. The test goes in through standard input, so it is never in the project."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = 30
PASSED = "hidden test passed"

# Without the first assertion, deleting the project's copy would let the installed, healthy package pass the test.
PYTHON = """\
import pathlib, {name}
assert pathlib.Path({name}.__file__).resolve().is_relative_to(pathlib.Path.cwd())

def raises(error, function, *arguments):
    try:
        function(*arguments)
    except error:
        return True
    return False

{test}
print("{passed}")
"""
JAVASCRIPT = """\
const assert = require("node:assert/strict");
{test}
console.log("{passed}");
"""


def passes(task, project):
    command, frame = (["node", "-"], JAVASCRIPT) if task.file.endswith(".js") else ([sys.executable, "-E", "-"], PYTHON)
    script = frame.format(name=task.package or task.project, test=task.hidden_test, passed=PASSED)
    with tempfile.TemporaryDirectory() as scratch:
        # Bytecode is left behind, because it can hide an edit that kept the file's size and second.
        copy = Path(scratch, "project")
        shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", ".git"))
        try:
            ended = subprocess.run(command, cwd=copy, input=script.encode(), capture_output=True, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            return False
    return ended.returncode == 0 and PASSED.encode() in ended.stdout
