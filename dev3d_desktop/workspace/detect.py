"""Finds a project's own checks from its files."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.shell import python_command

MAX_DEPTH = 2
MAX_TESTS_READ = 20

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "manage.py")
_MANIFESTS = {*_PYTHON_MANIFESTS, "requirements.txt", "package.json", "Cargo.toml", "go.mod", "Makefile"}
_NOT_A_COMPONENT = re.compile(
    r"(?i)(^|/)(docs?|examples?|samples?|fixtures?|tests?|vendor|third.party|templates?)(/|$)"
)
_PYTHON_TEST = re.compile(r"(^|/)(test[^/]*|[^/]*_test)\.py$")

ReadTexts = Callable[[Sequence[str]], dict[str, str]]


def detect(files: Sequence[str], read: ReadTexts) -> tuple[Check, ...]:
    """One check per language and component. A component inside another of the same language is covered by that one."""
    homes = {file.rpartition("/")[0] for file in files if file.rpartition("/")[2] in _MANIFESTS}
    homes = {home for home in homes if home.count("/") < MAX_DEPTH and not _NOT_A_COMPONENT.search(home)}
    found: list[tuple[object, Check]] = []
    for home in sorted(homes | {""}):
        folder = _Folder(home, files, read, nested={each for each in homes if each != home})
        for finder in (_python, _node, _rust, _go):
            covered = any(by is finder and PurePosixPath(home).is_relative_to(check.folder) for by, check in found)
            # Go's ./... stops at the border of a nested module.
            if (finder is _go or not covered) and (command := finder(folder)):
                found.append((finder, Check(command=command, folder=home)))
        if not any(check.folder == home for _, check in found) and (command := _make(folder)):
            found.append((_make, Check(command=command, folder=home)))
    return tuple(check for _, check in found)


class _Folder:
    def __init__(self, home: str, files: Sequence[str], read: ReadTexts, nested: set[str]) -> None:
        self._prefix = f"{home}/" if home else ""
        self._read = read
        self.files = {file.removeprefix(self._prefix) for file in files if file.startswith(self._prefix)}
        self.components = tuple(
            f"{each.removeprefix(self._prefix)}/" for each in nested if each.startswith(self._prefix)
        )

    def texts(self, *names: str) -> list[str]:
        return list(self._read([self._prefix + name for name in names if name in self.files]).values())


def _python(folder: _Folder) -> str:
    is_package = any(name in folder.files for name in _PYTHON_MANIFESTS)
    named_so = [file for file in folder.files if "test" in file and _PYTHON_TEST.search(file)]
    tests = sorted(file for file in named_so if is_package or not file.startswith(folder.components))
    if not tests:
        return ""
    python = python_command()
    settings = "".join(folder.texts(*_PYTHON_MANIFESTS, "requirements.txt", "requirements-dev.txt"))
    sources = folder.texts(*tests[:MAX_TESTS_READ])
    if "pytest" in settings or any(file.endswith("conftest.py") for file in folder.files):
        return f"{python} -m pytest -q"
    if "manage.py" in folder.files:
        return f"{python} manage.py test --noinput"
    if any(re.search(r"(?m)^(async )?def test|^(import|from) pytest", source) for source in sources):
        return f"{python} -m pytest -q"
    if not any("TestCase" in source for source in sources):
        return f"{python} -m pytest -q" if any("def test" in source for source in sources) else ""
    start = next((name for name in ("tests", "test") if tests[0].startswith(f"{name}/")), "")
    discover = f" discover -s {start}" if start and f"{start}/__init__.py" not in folder.files else ""
    return f"{python} -m unittest{discover}"


def _node(folder: _Folder) -> str:
    script = package_settings("".join(folder.texts("package.json"))).get("test", "")
    return "npm test --silent" if script and "no test specified" not in str(script) else ""


def package_settings(text: str) -> dict[str, object]:
    """The parts of a package.json that decide what its tests do."""
    try:
        package = json.loads(text)
        scripts = {name: script for name, script in package.get("scripts", {}).items() if "test" in name}
        return scripts | {name: package[name] for name in ("jest", "vitest", "mocha", "ava") if name in package}
    except (ValueError, AttributeError):
        return {}


def _rust(folder: _Folder) -> str:
    return "cargo test --offline --no-fail-fast --workspace" if "Cargo.toml" in folder.files else ""


def _go(folder: _Folder) -> str:
    return "go test ./..." if "go.mod" in folder.files and any(f.endswith("_test.go") for f in folder.files) else ""


def _make(folder: _Folder) -> str:
    targets = re.findall(r"(?m)^(test|check)\s*:(?!=)", "".join(folder.texts("Makefile")))
    return f"make {max(targets)}" if targets else ""
