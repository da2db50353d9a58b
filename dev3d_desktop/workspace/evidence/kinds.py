"""Tells by its name whether a file is a test, a test's data, or prose."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

MAX_RELATED = 8

_TEST_FILE = re.compile(
    r"(?i)(^|/)(tests?|__tests__|__snapshots__|__mocks__|specs?|testdata|test[_-]data|(__)?fixtures(__)?|goldens?)/"
    r"|(^|/)(test[_-][^/]*|tests?\.\w+|conftest\.py|[^/]*[_.-](test|spec)\.\w+|(?-i:[^/]*Tests?\.\w+))$"
    r"|\.(snap|golden|expected|approved\.\w+)$"
)
_PROSE = re.compile(
    r"(?i)\.(md|rst|adoc|txt)$|(^|/)(docs?|\.github)/.*\.(png|jpe?g|gif|svg)$|^\.github/"
    r"|(^|/)(licen[cs]e|copying|authors|notice|readme|changelog|changes|news|\.git(ignore|attributes)|\.editorconfig)$"
)
_DATA = re.compile(r"(?i)\.(jsonl?|ndjson|[ct]sv|txt|xml|ya?ml|dat|bin|out|log|png|jpe?g|pdf)$")
_TEXT_THAT_IS_CODE = re.compile(r"(?i)(^|/)(CMakeLists|(requirements|constraints)[^/]*)\.txt$|(^|/)templates?/")


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def may_be_test_data(path: str) -> bool:
    return bool(_DATA.search(path)) and not _TEXT_THAT_IS_CODE.search(path)


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) and not _TEXT_THAT_IS_CODE.search(path)


def related_tests(path: str, files: Iterable[str]) -> list[str]:
    """The test files that are named after this one."""
    file = PurePosixPath(path)
    stem = file.parent.name if file.stem in ("__init__", "index", "mod", "lib") else file.stem.lstrip("_")
    if not stem:
        return []
    named = re.compile(rf"(?i)(^|/)(test[_-]{re.escape(stem)}s?|{re.escape(stem)}s?[_.-]?(tests?|spec))\.\w+$")
    return [each for each in files if stem.lower() in each.lower() and named.search(each)][:MAX_RELATED]
