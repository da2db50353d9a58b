"""Vitest. Asked directly it writes Jest's JSON, and otherwise its failures are read from what it prints."""

import re

from dev3d_desktop.workspace.runners.jest import read_jest_json
from dev3d_desktop.workspace.runners.npm import JavaScriptRunner
from dev3d_desktop.workspace.runners.report import Report, total
from dev3d_desktop.workspace.runners.runner import Leavings, Request

REPORT_FILE = "vitest.json"


class Vitest(JavaScriptRunner):
    starts = re.compile(r"(.* )?(\S*/)?vitest( .*)?")
    has_own_coverage = True  # it needs a package that the project may lack, so only whole files are told apart

    def arguments(self, command: str, request: Request) -> list[str]:
        reporting = ["--reporter=default", "--reporter=json", f"--outputFile.json={request.temp / REPORT_FILE}"]
        return [*reporting, *(f"./{file}" for file in request.test_files)]

    def read(self, leavings: Leavings) -> Report | None:
        return read_jest_json(leavings, REPORT_FILE) or _read_printed(leavings.output)


def _read_printed(output: str) -> Report | None:
    totals = "\n".join(re.findall(r"(?m)^ +Test Files .*\n +Tests +(.*)", output))
    if not totals:
        return None
    report = Report(unnamed_passes=total("passed", totals))
    for name, whole_file, message in re.findall(r"(?m)^ FAIL +(.+?)( \[ .* \])?$(?=\n(.*))", output):
        report.add(name.replace(" > ", " › "), "failed", message, load_error=bool(whole_file))
    return report
