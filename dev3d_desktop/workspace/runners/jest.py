"""Jest. Asked directly it writes JSON, and otherwise its failures are read from what it prints."""

import json
import re
from collections.abc import Sequence
from typing import Any

from dev3d_desktop.workspace.runners.npm import JavaScriptRunner
from dev3d_desktop.workspace.runners.report import Report, Status, total
from dev3d_desktop.workspace.runners.runner import FileCoverage, Leavings, Request

REPORT_FILE = "jest.json"
COVERAGE_FOLDER = "jest-coverage"
_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


class Jest(JavaScriptRunner):
    starts = re.compile(r"(.* )?(\S*/)?jest(\.js)?( .*)?")
    has_own_coverage = True

    def arguments(self, command: str, request: Request) -> list[str]:
        arguments = ["--json", f"--outputFile={request.temp / REPORT_FILE}", "--bail=0"]
        if request.watched and "--coverage" not in command:
            arguments += ["--coverage", "--coverageReporters=lcovonly", "--coverageThreshold={}"]
            arguments += [f"--coverageDirectory={request.temp / COVERAGE_FOLDER}"]
            arguments += [f"--collectCoverageFrom={file}" for file in request.watched]
        if request.test_files:
            arguments += ["--runTestsByPath", *(f"./{file}" for file in request.test_files)]
        return arguments

    def read(self, leavings: Leavings) -> Report | None:
        return read_jest_json(leavings, REPORT_FILE) or _read_printed(leavings.output)

    def coverage(self, leavings: Leavings, watched: Sequence[str]) -> dict[str, FileCoverage]:
        lcov = leavings.relative(leavings.text_of(leavings.temp / COVERAGE_FOLDER / "lcov.info"))
        found = {}
        for file, record in re.findall(r"(?ms)^SF:(.*?)$(.*?)^end_of_record", lcov):
            counts = {int(line): int(count) for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", record)}
            if counts:
                missed = frozenset(line for line, count in counts.items() if not count)
                found[file] = FileCoverage(any(counts.values()), missed)
        return found


def read_jest_json(leavings: Leavings, name: str) -> Report | None:
    report = Report()
    try:
        for file in json.loads(leavings.text_of(leavings.temp / name))["testResults"]:
            _add_file(report, leavings.relative(file["name"].replace("\\", "/")), file)
    except (ValueError, LookupError, TypeError, AttributeError):  # there is none, or a test wrote over it
        return None
    return report


def _add_file(report: Report, path: str, file: dict[str, Any]) -> None:
    for test in file["assertionResults"]:
        name = " › ".join(filter(None, [path, *test["ancestorTitles"], test["title"]]))
        detail = _COLOURS.sub("", "\n".join(test.get("failureMessages") or []))
        report.add(name, _STATUSES.get(test["status"], "skipped"), detail.partition("    at ")[0], detail)
    if file["status"] == "failed" and not any(test["status"] == "failed" for test in file["assertionResults"]):
        detail = _COLOURS.sub("", file["message"]).replace("● Test suite failed to run", "").strip()
        report.add(path, "failed", detail.partition("\n")[0], detail, load_error=True)


def _read_printed(output: str) -> Report | None:
    totals = "\n".join(re.findall(r"(?m)^Tests: +(.*\d+ total)", output))
    if not totals:
        return None
    report = Report(unnamed_passes=total("passed", totals))
    file = ""
    once_each = output.partition("Summary of all failing tests")[0]
    for failed_file, title, message in re.findall(r"(?m)^ ?FAIL +(\S+)|^  ● (?!Console$)(.+)\n\n(.*)", once_each):
        file = failed_file or file
        if title == "Test suite failed to run":
            report.add(file, "failed", message, load_error=True)
        elif title:
            report.add(f"{file} › {title}", "failed", message)
    return report
