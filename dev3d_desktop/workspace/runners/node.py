"""Node's own runner. Into a pipe it prints TAP, or from Node 23 on a tree of ticks and crosses."""

import re

from dev3d_desktop.workspace.runners.npm import JavaScriptRunner
from dev3d_desktop.workspace.runners.report import Report, Status
from dev3d_desktop.workspace.runners.runner import Leavings, Request
from dev3d_desktop.workspace.runners.tap import read_tap

_TREE_LINE = re.compile(r"(?m)^( *)([▶✔✖﹣⚠]) (.+?)( \([\d.]+ms\))?( # .*)?$")
_FAILURE = re.compile(r"(?m)^✖ (.+?) \([\d.]+ms\)\n((?:  .*\n|\n)*)")


class Node(JavaScriptRunner):
    starts = re.compile(r"(.* )?node (.* )?--test( .*)?")

    def arguments(self, command: str, request: Request) -> list[str]:
        return [f"./{file}" for file in request.test_files]

    def read(self, leavings: Leavings) -> Report | None:
        output = leavings.relative(leavings.output)
        if re.search(r"(?m)^ℹ pass \d+\nℹ fail \d+", output):
            return _read_tree(output)
        return read_tap(output) if re.search(r"(?m)^# pass \d+\n# fail \d+", output) else None


def _read_tree(output: str) -> Report:
    tree, _, failures = output.partition("✖ failing tests:")
    details = dict(_FAILURE.findall(failures))
    report = Report()
    groups: dict[int, str] = {}
    for indent, mark, title, duration, directive in _TREE_LINE.findall(tree):
        depth = len(indent)
        closes_a_group = groups.get(depth) == title and duration
        groups = {each: name for each, name in groups.items() if each < depth}
        if closes_a_group:
            continue
        if mark == "▶":
            groups[depth] = title
            continue
        status: Status = "failed" if mark == "✖" else "passed"
        if directive or mark in "﹣⚠":
            status = "skipped"
        detail = details.get(title, "")
        is_load_error = status == "failed" and detail.strip() == "'test failed'"
        message = detail.partition("    at ")[0]
        report.add(" › ".join([*groups.values(), title]), status, message, detail, load_error=is_load_error)
    return report
