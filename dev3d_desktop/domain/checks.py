"""The project's own checks, and what running one showed."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field, field_validator

from dev3d_desktop.domain.base import Frozen, UserInput

Evidence = Literal["verified", "unbroken", "untested", "tests-changed"]
TestChange = Literal["fails", "gone", "loosened"]
ExperimentKind = Literal["old", "new", "old code", "old tests", "selected"]
"""The whole suite on the old files or the new; one side's code with the other's tests; or a few of the new tests."""


class Check(UserInput):
    """A command whose result says whether the project works, such as its test suite."""

    command: str = Field(min_length=1)
    folder: str = ""
    """Where it runs, relative to the project."""
    paths: tuple[str, ...] = ()
    """The files and folders that it covers. By default, its own folder less those of other checks."""

    @field_validator("folder")
    @classmethod
    def _inside_the_project(cls, folder: str) -> str:
        path = PurePosixPath(folder.replace("\\", "/"))
        if path.is_absolute() or ".." in path.parts:
            raise ValueError("give a folder inside the project, relative to it")
        return "/".join(path.parts)

    def inside(self, paths: Iterable[str]) -> list[str]:
        """Those of the project's paths that lie in its folder, relative to that."""
        prefix = f"{self.folder}/" if self.folder else ""
        return [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]

    def __str__(self) -> str:
        return f"{self.command} (in {self.folder})" if self.folder else self.command


class CheckResult(Frozen):
    """What one run of a check on one tree showed."""

    check: Check
    passed: bool
    output: str = ""
    seconds: float = 0
    failures: tuple[str, ...] | None = None
    """The failing tests, or None if it gave only an exit status."""
    passes: int = 0
    obstacle: str = ""
    """If the check could not start: the likely cause and cure."""
    timed_out: bool = False


class Witness(Frozen):
    """A test that fails on the old code and passes on the new."""

    name: str
    before: str
    """How it failed."""
    lacked_a_name: bool = False
    """It failed for want of something to call, which says less than a failed assertion."""


class Failure(Frozen):
    """A test that fails, or a file that no longer parses, and is this run's to fix."""

    name: str
    message: str


class Verdict(Frozen):
    """What the experiments showed about one tree. A model's word is no part of it."""

    changed: tuple[str, ...] = ()
    changes_code: bool = False
    """False if only tests, prose and comments changed."""
    checks: tuple[str, ...] = ()
    was_declined: bool = False
    """The user would not have a check run."""
    passes: int = 0
    failures: tuple[Failure, ...] = ()
    failure_output: str = ""
    """The failures' details, for whoever repairs them."""
    old_failures: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    changed_tests: dict[str, TestChange] = {}
    """Earlier tests, and the check's scripts and settings, that no longer hold the code to what they did."""
    witnesses: tuple[Witness, ...] = ()
    unrun_files: tuple[str, ...] = ()
    unrun_lines: dict[str, tuple[int, ...]] = {}
    """The changed lines of code that no test ran, by file."""
    evidence: Evidence | None = None
    """None if nothing changed, or if something fails."""
    summary: str = ""

    @property
    def acceptable(self) -> bool:
        return self.evidence is not None


def covering(checks: Sequence[Check], file: str) -> list[Check]:
    path = PurePosixPath(file)
    by_paths = [check for check in checks if any(path.is_relative_to(each) for each in check.paths)]
    by_folder = [check for check in checks if not check.paths and path.is_relative_to(check.folder)]
    nearest = max((len(check.folder) for check in by_folder), default=0)
    return by_paths + [check for check in by_folder if len(check.folder) == nearest]
