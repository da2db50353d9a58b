"""Splits a change into its tests and its code, so that either can be tried without the other. Everything blocks."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.code.languages import language_of
from dev3d_desktop.workspace.code.syntax import parse, tokens_of
from dev3d_desktop.workspace.edits import lines_of
from dev3d_desktop.workspace.evidence.check_files import CheckFiles
from dev3d_desktop.workspace.evidence.kinds import is_prose, is_test_file, may_be_test_data
from dev3d_desktop.workspace.evidence.mixed_files import MixedFile, mixed_kind
from dev3d_desktop.workspace.trees import ABSENT, Change, Trees

MAX_PARSED_CHARS = 1_000_000
MAX_DATA_FILES = 500
"""The most changed files outside test folders whose names are looked for in the tests."""

_IGNORES_A_FAILURE = re.compile(r"\|\||\bexit 0\b|\bset \+e\b|(?m:^\t[@+]*-)")
_HUNK = re.compile(r"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@")
_ONLY_A_COMMENT = re.compile(r"\s*($|#|//|/\*|\*[ /]|[\])};,]+\s*$)")


@dataclass(frozen=True)
class Version:
    """One changed file, as text. A side that lacks the file has None."""

    change: Change
    before: str | None
    after: str | None


class Splitter:
    """Knows which files, and which parts of files, are tests for a project's checks."""

    def __init__(self, trees: Trees, checks: Sequence[Check], old: str, new: str) -> None:
        self._trees = trees
        self._reached = CheckFiles()
        for tree in (old, new):
            self._reached.follow(checks, cache(partial(self._text, tree)))
        self._test_data = self._named_only_by_tests(old, new)

    def with_tests_of(self, code_tree: str, tests_tree: str) -> str:
        """The first tree's code, with the second's tests."""
        taken = []
        for version in self._versions(code_tree, tests_tree):
            change = version.change
            kind = self._mixed_kind(change.path)
            if self._is_all_tests(change.path):
                taken.append(change)
            elif kind and _tests_differ(kind, version):
                if version.before is None:
                    taken += [change] if kind.is_settings else []
                elif version.after is not None or kind.is_settings:
                    grafted = kind.graft(version.before, version.after or "").encode(errors="replace")
                    taken.append(replace(change, new_mode=change.old_mode, new_blob=self._trees.store_blob(grafted)))
        return self._trees.with_changes(code_tree, taken) if taken else code_tree

    def changed_code(self, old: str, new: str) -> list[Version]:
        """The files whose code differs, beyond comments, docstrings and layout."""
        versions = self._versions(old, new)
        candidates = [each for each in versions if not self._is_all_tests(each.change.path)]
        return [each for each in candidates if not is_prose(each.change.path) and self._code_differs(each)]

    def changed_prose(self, old: str, new: str) -> list[str]:
        paths = [change.path for change in self._trees.changes(old, new)]
        return [path for path in paths if is_prose(path) and not self._is_all_tests(path)]

    def is_settings(self, path: str) -> bool:
        """Whether its test part says how tests are run, as against being tests or their data."""
        kind = self._mixed_kind(path)
        return bool(kind and kind.is_settings) or (self._reached.holds(path) and not is_test_file(path))

    def loosened(self, old: str, new: str) -> list[str]:
        """The check's scripts and settings that have lost something, or have come to ignore a failure.

        No experiment shows this until a later change needs it, so it is the one thing that is read from the text.
        """
        found = []
        for change in self._trees.changes(old, new):
            if change.kind != "added" and self.is_settings(change.path):
                before = self._test_part(change.path, self._text(old, change.path))
                after = self._test_part(change.path, self._text(new, change.path))
                has_lost_words = bool(_words(before) - _words(after))
                if has_lost_words or len(_IGNORES_A_FAILURE.findall(after)) > len(_IGNORES_A_FAILURE.findall(before)):
                    found.append(change.path)
        return found

    def changed_lines(self, versions: Sequence[Version]) -> dict[str, list[int]]:
        """For each file that still exists: the numbers of its new or changed lines that hold code."""
        found = {}
        for version in versions:
            change = version.change
            if change.kind == "deleted":
                continue
            lines = lines_of(version.after or "")
            numbers = list(range(1, len(lines) + 1))
            if change.kind == "changed" and lines:
                patch = self._trees.git("diff", "-U0", change.old_blob, change.new_blob).decode(errors="replace")
                hunks = [(int(start), int(count or 1)) for start, count in _HUNK.findall(patch)]
                numbers = [number for start, count in hunks for number in range(start, start + count)]
            found[change.path] = [n for n in numbers if n <= len(lines) and not _ONLY_A_COMMENT.match(lines[n - 1])]
        return found

    def edited_definitions(self, old: str, new: str, paths: Sequence[str]) -> set[str]:
        """The names of the functions in these files whose code differs."""
        names = set()
        for path in paths:
            before = _functions(path, self._text(old, path))
            names |= {name for name, _ in _functions(path, self._text(new, path)) - before}
        return names

    def importers(self, tree: str, paths: Sequence[str]) -> list[str]:
        """The test files that may use these ones, because they hold their names."""
        stems = [path.rpartition("/")[2].rpartition(".")[0] for path in paths]
        return list(dict.fromkeys(file for file, _ in self._mentions(tree, stems) if is_test_file(file)))

    def _mentions(self, tree: str, words: Collection[str]) -> list[tuple[str, str]]:
        """Each file that holds one of these words, with the word."""
        patterns = [part for word in words if word for part in ("-e", word)]
        found = self._trees.git("grep", "-ozFwI", *patterns, tree, ok=(0, 1)) if patterns else b""
        pairs = re.findall(r"([^\0]*)\0([^\n]*)\n", os.fsdecode(found))
        return [(file.removeprefix(f"{tree}:"), word) for file, word in pairs]

    def _named_only_by_tests(self, old: str, new: str) -> set[str]:
        """Tests' data can lie anywhere. Taken for code, a new file or an edited expectation would make a witness."""
        changed = [change.path for change in self._trees.changes(old, new) if not is_test_file(change.path)]
        paths = [path for path in changed if may_be_test_data(path) and not mixed_kind(path, self._reached)]
        names = {posixpath.basename(path) for path in paths[:MAX_DATA_FILES]}
        mentions = [pair for tree in (old, new) for pair in self._mentions(tree, names)]
        by_tests = {name for file, name in mentions if is_test_file(file)}
        by_code = {name for file, name in mentions if not is_test_file(file) and not is_prose(file)}
        return {path for path in paths if posixpath.basename(path) in by_tests - by_code}

    def _is_all_tests(self, path: str) -> bool:
        return is_test_file(path) or self._reached.holds(path) or path in self._test_data

    def _mixed_kind(self, path: str) -> MixedFile | None:
        return None if self._is_all_tests(path) else mixed_kind(path, self._reached)

    def _test_part(self, path: str, text: str) -> str:
        with suppress(ValueError):
            if kind := self._mixed_kind(path):
                return kind.tests_in(text)
        return text

    def _code_differs(self, version: Version) -> bool:
        change = version.change
        if version.before is None or version.after is None or change.old_mode != change.new_mode:
            return True
        texts = [version.before, version.after]
        kind = self._mixed_kind(change.path)
        if kind and _tests_differ(kind, version):
            texts = [kind.graft(text, "") for text in texts]
        if language := language_of(change.path):
            return tokens_of(texts[0], language) != tokens_of(texts[1], language)
        return texts[0] != texts[1] or not kind

    def _versions(self, old: str, new: str) -> list[Version]:
        """Tests' data, and files too large to be source, are not read."""
        changes = self._trees.changes(old, new)
        readable = [each for each in changes if not self._is_all_tests(each.path)]
        sides = [side for each in readable for side in ((each.old_mode, each.old_blob), (each.new_mode, each.new_blob))]
        blobs = [blob for mode, blob in sides if mode != ABSENT]
        small = [blob for blob, size in zip(blobs, self._trees.sizes(blobs), strict=True) if size < MAX_PARSED_CHARS]
        contents = zip(small, self._trees.contents(small), strict=True)
        texts = {blob: content.decode("utf-8-sig", "replace") for blob, content in contents if content is not None}
        return [Version(each, texts.get(each.old_blob), texts.get(each.new_blob)) for each in changes]

    def _text(self, tree: str, path: str) -> str:
        return self._trees.texts(tree, [path]).get(path, "")


def _tests_differ(kind: MixedFile, version: Version) -> bool:
    try:
        return kind.tests_in(version.before or "") != kind.tests_in(version.after or "")
    except (ValueError, RecursionError):  # a manifest that does not parse is judged as code
        return False


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", re.sub(r"(?m)^\s*(#|//).*", "", text)))


def _functions(path: str, text: str) -> set[tuple[str, str]]:
    """The name and the text of each."""
    language = language_of(path)
    if not language or len(text) > MAX_PARSED_CHARS:
        return set()
    lines = lines_of(text)
    functions = [each for each in parse(text, language).every_definition() if each.kind == "function"]
    return {(each.name, "".join(lines[each.lines.start : each.lines.stop]).strip()) for each in functions}
