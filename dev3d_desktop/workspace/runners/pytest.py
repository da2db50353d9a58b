"""pytest. It takes options from the environment, so its report is there however the check starts it."""

import re
from collections.abc import Mapping
from dataclasses import replace

from dev3d_desktop.workspace.runners.junit import read_junit
from dev3d_desktop.workspace.runners.python import MAX_TESTS_READ, PythonRunner, exception_in
from dev3d_desktop.workspace.runners.report import Report
from dev3d_desktop.workspace.runners.runner import Folder, Leavings, Request
from dev3d_desktop.workspace.shell import python_command

REPORT_FILE = "pytest.junit"


class Pytest(PythonRunner):
    starts = re.compile(r"(.* )?(\S*/)?(pytest|py\.test)( .*)?")

    def detect(self, folder: Folder) -> str:
        tests = self.own_tests(folder)
        return f"{python_command()} -m pytest -q" if tests and self._is_used(folder, tests) else ""

    def environment(self, request: Request) -> Mapping[str, str]:
        # No old failure may hide the tests after it.
        report = (request.temp / REPORT_FILE).as_posix()
        return {"PYTEST_ADDOPTS": f'"--junitxml={report}" --maxfail=0 --continue-on-collection-errors'}

    def arguments(self, command: str, request: Request) -> list[str]:
        return ["--maxfail=0", *(f"./{file}" for file in request.test_files)]

    def read(self, leavings: Leavings) -> Report | None:
        report = read_junit([leavings.text_of(leavings.temp / REPORT_FILE)])
        if report:
            for name, outcome in report.failed.items():
                if outcome.is_load_error:
                    report.tests[name] = replace(outcome, message=exception_in(outcome.detail))
        return report

    def _is_used(self, folder: Folder, tests: list[str]) -> bool:
        settings = "".join(folder.texts(*self.manifests, "requirements-dev.txt"))
        if "pytest" in settings or any(file.endswith("conftest.py") for file in folder.files):
            return True
        if "manage.py" in folder.files:
            return False
        sources = "\n".join(folder.texts(*tests[:MAX_TESTS_READ]))
        if re.search(r"(?m)^(async )?def test|^(import|from) pytest", sources):
            return True
        return "def test" in sources and "TestCase" not in sources
