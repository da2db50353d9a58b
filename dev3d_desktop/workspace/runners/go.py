"""`go test`. It runs whole packages, and names the tests that pass only when it is verbose."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from dev3d_desktop.workspace.runners.report import Report, Status, first_line
from dev3d_desktop.workspace.runners.runner import FileCoverage, Folder, Leavings, Request, Runner, quoted

PROFILE_FILE = "go.cover"
_PACKAGE_END = re.compile(r"(?m)^(ok  |FAIL)\t(\S+)(.*)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(")
_NOW_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_STATUSES: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class Go(Runner):
    language = "go"
    covers_nested_components = False  # ./... stops at the border of a nested module
    manifests = ("go.mod",)
    starts = re.compile(r"(.* )?go test( .*)?")
    test_file = re.compile(r".*_test\.go")

    def detect(self, folder: Folder) -> str:
        has_tests = any(file.endswith("_test.go") for file in folder.files)
        return "go test ./..." if "go.mod" in folder.files and has_tests else ""

    def arguments(self, command: str, request: Request) -> list[str]:
        arguments = ["-v", "-count=1"]
        if packages := _packages([file for file in request.watched if file.endswith(".go")]):
            arguments += [f"-coverprofile={request.temp / PROFILE_FILE}", f"-coverpkg={','.join(packages)}"]
        return arguments

    def rewritten(self, command: str, request: Request) -> str:
        if not request.test_files:
            return command
        return re.sub(r"(?<= )\./\.\.\.(?= |$)", lambda _: quoted(_packages(request.test_files)), command)

    def read(self, leavings: Leavings) -> Report | None:
        output = leavings.output
        ends = list(_PACKAGE_END.finditer(output))
        if not ends:
            return None
        report = Report()
        start = 0
        for end in ends:
            package = end[2]
            failures_before = len(report.failed)
            named = _add_tests(report, package, output[start : end.start()])
            if end[1] == "FAIL" and len(report.failed) == failures_before:
                errors = re.search(rf"(?m)^# {re.escape(package)}.*\n((?:[^#\n].*\n)+)", output)
                detail = errors[1] if errors else output[start : end.end()]
                report.add(package, "failed", first_line(detail), detail, load_error=True)
            elif end[1] != "FAIL" and not named and "no tests to run" not in end[3]:
                report.unnamed_passes += 1
            start = end.end()
        return report

    def file_of(self, test: str, test_files: Sequence[str]) -> str:
        package = re.split(r"\.(?=Test|Example|Fuzz)", test)[0]
        inside = [file for file in test_files if "/" not in file or package.endswith(f"/{posixpath.dirname(file)}")]
        return max(inside, key=lambda file: len(posixpath.dirname(file)), default="")

    def coverage(self, leavings: Leavings, watched: Sequence[str]) -> dict[str, FileCoverage]:
        profile = leavings.text_of(leavings.temp / PROFILE_FILE)
        blocks: dict[str, dict[range, int]] = defaultdict(lambda: defaultdict(int))
        for path, first, last, count in re.findall(r"(?m)^(.+):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)$", profile):
            blocks[path][range(int(first), int(last) + 1)] += int(count)
        found = {}
        for file in watched:
            if paths := [path for path in blocks if path.endswith(f"/{file}")]:
                counts = blocks[min(paths, key=len)]
                ran = {line for lines, count in counts.items() if count for line in lines}
                found[file] = FileCoverage(bool(ran), frozenset(line for lines in counts for line in lines) - ran)
        return found


def _packages(files: Sequence[str]) -> list[str]:
    return sorted({f"./{posixpath.dirname(file)}".rstrip("/") for file in files})


def _add_tests(report: Report, package: str, output: str) -> int:
    """Returns how many were named."""
    statuses = {}
    said: dict[str, list[str]] = defaultdict(list)
    current = ""
    for line in output.split("\n"):
        if result := _RESULT.search(line):
            current = result[2]
            statuses[current] = _STATUSES[result[1]]
        elif running := _NOW_RUNNING.match(line):
            current = running[1]
        elif line.strip() and not line.startswith(("=== ", "FAIL", "coverage:", "exit status")):
            said[current].append(line)
    for name, status in statuses.items():
        if status != "failed":
            report.add(f"{package}.{name}", status)
            continue
        # A test whose cases failed says nothing itself.
        lines = said[name] or [line for each in list(said) if each.startswith(f"{name}/") for line in said[each]]
        report.add(f"{package}.{name}", status, " ".join(lines[:4]), "\n".join(lines))
    return len(statuses)
