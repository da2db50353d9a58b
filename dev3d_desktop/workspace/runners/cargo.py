"""`cargo test`. It names every test, and cannot be asked for the tests of one file."""

import re
from collections.abc import Mapping

from dev3d_desktop.workspace.runners.report import Report, Status, total
from dev3d_desktop.workspace.runners.runner import Folder, Leavings, Request, Runner

_TARGET = re.compile(r"(?m)^ +(?:Running .*[/\\](\w+)-[0-9a-f]+(?:\.exe)?\)|(Doc-tests \S+))$")
_RESULT = re.compile(r"(?m)^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)")
_DETAIL = re.compile(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:)")
_STATUSES: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


class Cargo(Runner):
    language = "rust"
    manifests = ("Cargo.toml",)
    starts = re.compile(r"(.* )?cargo( \+\S+)? test( .*)?")

    def detect(self, folder: Folder) -> str:
        return "cargo test --offline --no-fail-fast --workspace" if "Cargo.toml" in folder.files else ""

    def environment(self, request: Request) -> Mapping[str, str]:
        # Dependencies are then built once for a run. Cargo itself rebuilds whatever a changed file affects.
        return {"CARGO_TARGET_DIR": str(request.temp / ".cache" / "cargo")}

    def arguments(self, command: str, request: Request) -> list[str]:
        return [] if "--no-fail-fast" in command or " -- " in command else ["--no-fail-fast"]

    def read(self, leavings: Leavings) -> Report | None:
        totals = "\n".join(re.findall(r"(?m)^test result: .*", leavings.output))
        if not totals:
            return None
        report = Report()
        untitled, *rest = _TARGET.split(leavings.output)
        _add_tests(report, "", untitled)
        for binary, documentation, output in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            _add_tests(report, "" if documentation else f"{binary}::", output)
        if not report.passes:  # with --quiet
            report.unnamed_passes = total("passed", totals)
        return report


def _add_tests(report: Report, prefix: str, output: str) -> None:
    details = dict(_DETAIL.findall(output))
    statuses = {name: _STATUSES[word] for name, word in _RESULT.findall(output)}
    for name in details:  # with --quiet, only these are named
        statuses[name] = "failed"
    for name, status in statuses.items():
        detail = details.get(name, "")
        message = re.sub(r"(?s)^.*?panicked at [^\n]*\n|\nnote: run with.*|\nstack backtrace.*", "", detail)
        report.add(prefix + name, status, message, detail)
