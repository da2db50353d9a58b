"""Finds out which changed files and lines a check runs, with nothing installed in the user's environment.

Python is watched by a module that its interpreter loads at start, and Node by V8's own counters. For any other file,
its time of last access shows whether something opened it. Everything here blocks.
"""

import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.workspace.edits import lines_of
from dev3d_desktop.workspace.runners.runner import FileCoverage, Leavings

PYTHON_FOLDER = "python-probe"
NODE_FOLDER = "v8-coverage"
LONG_AGO_S = 1_000_000_000


class Watch:
    """Watches one run of a check for the given lines of each file."""

    def __init__(self, lines: Mapping[str, Sequence[int]], root: Path, root_as_seen: Path) -> None:
        self._lines = {path: numbers for path, numbers in lines.items() if not (root / path).is_symlink()}
        self._root = root
        self._by_seen_path = {root_as_seen / path: path for path in self._lines}

    def set_up(self, temp: Path, temp_as_seen: Path, *, with_node: bool) -> dict[str, str]:
        """Returns what the check's environment needs."""
        for path in self._lines:
            # A new time of change also makes a compiler with a cache read the file again.
            os.utime(self._root / path, (LONG_AGO_S, time.time()))
        environment = {}
        python_files = {str(seen): list(self._lines[path]) for seen, path in self._with_suffix(".py").items()}
        if python_files:
            (temp / PYTHON_FOLDER).mkdir()
            shutil.copy(RESOURCES / "probe" / "sitecustomize.py", temp / PYTHON_FOLDER)
            (temp / PYTHON_FOLDER / "wanted").write_text(ascii(python_files), "ascii")
            environment["PYTHONPATH"] = str(temp_as_seen / PYTHON_FOLDER)
        if with_node and self._with_suffix(".js", ".cjs", ".mjs"):
            environment["NODE_V8_COVERAGE"] = str(temp_as_seen / NODE_FOLDER)
        return environment

    def read(self, leavings: Leavings) -> dict[str, FileCoverage]:
        found = {path: FileCoverage(self._was_opened(path)) for path in self._lines}
        with suppress(ValueError, LookupError, TypeError):  # a test wrote over the records
            found |= self._python_lines(leavings) | self._node_lines(leavings)
        return found

    def _with_suffix(self, *suffixes: str) -> dict[Path, str]:
        return {seen: path for seen, path in self._by_seen_path.items() if seen.suffix in suffixes}

    def _was_opened(self, path: str) -> bool:
        try:
            return (self._root / path).lstat().st_atime > LONG_AGO_S
        except OSError:
            return False

    def _python_lines(self, leavings: Leavings) -> dict[str, FileCoverage]:
        lines: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for record in leavings.text_of(leavings.temp / PYTHON_FOLDER / "seen").splitlines():
            what, numbers, seen = record.split(" ", 2)
            lines[self._by_seen_path[Path(seen)]][what].update(int(each) for each in numbers.split(",") if each)
        return {path: FileCoverage(True, frozenset(each["loaded"] - each["ran"])) for path, each in lines.items()}

    def _node_lines(self, leavings: Leavings) -> dict[str, FileCoverage]:
        by_url = {seen.as_uri(): path for seen, path in self._with_suffix(".js", ".cjs", ".mjs").items()}
        missed: dict[str, set[int]] = {}
        for file in (leavings.temp / NODE_FOLDER).glob("*.json"):
            text = leavings.text_of(file)
            if not any(url in text for url in by_url):
                continue
            for script in json.loads(text)["result"]:
                if path := by_url.get(script["url"]):
                    found = _missed_by_v8(leavings.text_of(self._root / path), self._lines[path], script["functions"])
                    missed[path] = missed.get(path, found) & found
        return {path: FileCoverage(True, frozenset(lines)) for path, lines in missed.items()}


def _missed_by_v8(source: str, wanted: Sequence[int], functions: list[dict[str, Any]]) -> set[int]:
    """V8 counts nested ranges of UTF-16 units. The innermost one around a line's start says whether that ran."""
    ranges = [each for function in functions for each in function["ranges"]]
    lines = lines_of(source)
    starts = [0]
    for line in lines:
        starts.append(starts[-1] + len(line.encode("utf-16-le")) // 2)
    if abs(max(each["endOffset"] for each in ranges) - starts[-1]) > 1:  # what ran was a transformed text
        return set()
    missed = set()
    for number in wanted:
        line = lines[number - 1]
        offset = starts[number - 1] + len(line) - len(line.lstrip())
        around = [each for each in ranges if each["startOffset"] <= offset < each["endOffset"]]
        if around and not min(around, key=lambda each: each["endOffset"] - each["startOffset"])["count"]:
            missed.add(number)
    return missed
