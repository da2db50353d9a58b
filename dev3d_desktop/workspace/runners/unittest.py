"""unittest, and Django's runner, which is built on it. It names the tests that pass only when it is verbose."""

import re
from pathlib import PurePosixPath

from dev3d_desktop.workspace.runners.python import MAX_TESTS_READ, PythonRunner, exception_in
from dev3d_desktop.workspace.runners.report import Report
from dev3d_desktop.workspace.runners.runner import Folder, Leavings, Request
from dev3d_desktop.workspace.shell import python_command

_TOTALS = re.compile(r"(?m)^Ran (\d+) tests? in .*\n\n((?:OK|FAILED|NO TESTS RAN).*)")
_STARTED = re.compile(r"(?m)(?:^|(?<=\.\.\. ))(\w+) \(([\w.<>]+)\)(?:\n[^\n]*?)?? \.\.\. (skipped|expected failure)?")
_FAILED = re.compile(
    r"(?ms)^={70}\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([^\s)]+)\)(.*?)(?=^={70}\n|^-{70}\nRan \d)"
)
_FAILED_TO_LOAD = "unittest.loader._FailedTest"


class Unittest(PythonRunner):
    starts = re.compile(r"(.* )?(-m unittest|\S*manage\.py test)( .*)?")

    def detect(self, folder: Folder) -> str:
        tests = self.own_tests(folder)
        if tests and "manage.py" in folder.files:
            return f"{python_command()} manage.py test --noinput"
        if not any("TestCase" in source for source in folder.texts(*tests[:MAX_TESTS_READ])):
            return ""
        start = next((name for name in ("tests", "test") if tests[0].startswith(f"{name}/")), "")
        if start and f"{start}/__init__.py" not in folder.files:
            return f"{python_command()} -m unittest discover -s {start}"
        return f"{python_command()} -m unittest"

    def arguments(self, command: str, request: Request) -> list[str]:
        verbose = "--verbosity=2" if "manage.py" in command else "-v"
        return [verbose, *(f"-k{PurePosixPath(file).stem}." for file in request.test_files)]

    def read(self, leavings: Leavings) -> Report | None:
        totals = _TOTALS.findall(leavings.output)
        if not totals:
            return None
        report = Report()
        for test, where, was_skipped in _STARTED.findall(leavings.output):
            report.add(_name(test, where), "skipped" if was_skipped else "passed")
        was_verbose = bool(report.tests)
        for test, where, rest in _FAILED.findall(leavings.output):
            traceback = rest.partition("-" * 70)[2]
            is_load_error = where.startswith(_FAILED_TO_LOAD) or test in ("setUpClass", "setUpModule")
            report.add(_name(test, where), "failed", exception_in(traceback), traceback, load_error=is_load_error)
        if not was_verbose:
            ran = sum(int(count) for count, _ in totals)
            skipped = sum(int(count) for _, verdict in totals for count in re.findall(r"skipped=(\d+)", verdict))
            report.unnamed_passes = max(0, ran - skipped - len(report.failed))
        return report


def _name(test: str, where: str) -> str:
    """Before Python 3.11, `where` left out the test's own name."""
    if where.startswith(_FAILED_TO_LOAD):
        return where.removeprefix(_FAILED_TO_LOAD).lstrip(".") or test
    return where if where.endswith(f".{test}") else f"{where}.{test}"
