"""Any runner that prints the Test Anything Protocol, with or without indented subtests."""

import re

from dev3d_desktop.workspace.runners.report import Report, Status
from dev3d_desktop.workspace.runners.runner import Leavings, Runner

_PLAN = re.compile(r"(?m)^1\.\.\d+")
_LINE = re.compile(r"( *)(?:(ok|not ok)\b *\d* *-? *(.*)|# (Subtest: )?(.*))")
_DIRECTIVE = re.compile(r"(?i)(?<!\\)\s*#\s*(?:(skip|todo)\b|time=).*")
_MESSAGE = re.compile(r"(?ms)^( *)(?:error|message): (?:[|>]-?\n)?(.*?)(?=^\1\S|\Z)")


class Tap(Runner):
    def read(self, leavings: Leavings) -> Report | None:
        return read_tap(leavings.relative(leavings.output))


def read_tap(output: str) -> Report | None:
    if not _PLAN.search(output):
        return None
    report = Report()
    lines = output.split("\n")
    parents: dict[int, str] = {}
    """By indentation: the subtests that are open."""
    # tape names only assertions, under a comment for each test. Other runners' comments are diagnostics.
    has_headings = bool(re.search(r"(?m)^# tests \d+\n# pass  \d+", output))
    heading = ""
    at = 0
    while at < len(lines):
        line = _LINE.fullmatch(lines[at])
        at += 1
        if not line:
            continue
        depth = len(line[1])
        if line[4]:
            parents[depth] = line[5]
        elif not line[2]:
            heading = line[5] if has_headings else ""
        else:
            details = _block_at(lines, at)
            at += len(details)
            parents = {each: name for each, name in parents.items() if each < depth}
            _add(report, [heading, *parents.values()], line[2] == "ok", line[3], "\n".join(details))
    return report


def _add(report: Report, parents: list[str], is_ok: bool, description: str, details: str) -> None:
    if "subtestsFailed" in details or (is_ok and "type: 'suite'" in details):  # Node's groups repeat their members
        return
    directive = _DIRECTIVE.search(description)
    title = _DIRECTIVE.sub("", description).replace("\\#", "#") or "(unnamed)"
    status: Status = "passed" if is_ok else "failed"
    if directive and directive[1]:
        status = "skipped"
    name = " › ".join(filter(None, [*parents, title]))
    if status != "failed":
        report.add(name, status)
        return
    message = _MESSAGE.search(details)
    said = message[2].strip().strip("'\"") if message else details.replace("---", "").replace("...", "")
    report.add(name, status, said, details, load_error="exitCode:" in details)


def _block_at(lines: list[str], start: int) -> list[str]:
    """The YAML block that starts at this line, if one does."""
    if start == len(lines) or lines[start].strip() != "---":
        return []
    ending = lines[start].replace("---", "...")
    end = start
    while end + 1 < len(lines) and lines[end] != ending:
        end += 1
    return lines[start : end + 1]
