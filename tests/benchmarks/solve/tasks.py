"""The tasks, and the project that each starts from.

A task names an installed `package` or an invented `project`. A repair has a `bug`, which is planted in it, and a
feature has a reference `solution`; either is one exact replacement. `failing_tests` are files that the model can see.
"""

import shutil
import tomllib
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).parent
SETS = {"tuning": "tuning.toml", "held-out": "held_out.toml"}


def _read(name):
    return tomllib.loads((HERE / name).read_text(encoding="utf-8"))


PROJECTS = _read("projects.toml")


@dataclass(frozen=True)
class Task:
    set: str
    id: str
    brief: str
    hidden_test: str
    package: str | None = None
    project: str | None = None
    bug: dict | None = None
    solution: dict | None = None
    failing_tests: dict = field(default_factory=dict)

    @property
    def file(self):
        """Where the reference solution makes its change."""
        return (self.bug or self.solution)["file"]

    def write_start(self, folder):
        self._write_sources(folder)
        _write(folder, {".gitignore": "__pycache__/\n", **self.failing_tests})
        if self.bug:
            _replace(folder, **self.bug)

    def write_solved(self, folder):
        self._write_sources(folder)
        _write(folder, self.failing_tests)
        if self.solution:
            _replace(folder, **self.solution)

    def _write_sources(self, folder):
        if self.project:
            _write(folder, PROJECTS[self.project]["files"])
            return
        installed = Path(find_spec(self.package).origin).parent
        shutil.copytree(installed, folder / self.package, ignore=shutil.ignore_patterns("__pycache__", "*.so", "*.pyd"))


def load_tasks():
    return [Task(set=name, **fields) for name, file in SETS.items() for fields in _read(file)["task"]]


def _write(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _replace(folder, file, old, new):
    path = folder / file
    text = path.read_text(encoding="utf-8")
    if (matches := text.count(old)) != 1:
        raise ValueError(f"The text to replace is in {file} {matches} times. Has the package been updated?")
    path.write_text(text.replace(old, new), encoding="utf-8")
