"""The project's own checks, and what running one showed."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import Field, field_validator

from dev3d_desktop.domain.base import Frozen, UserInput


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

    def __str__(self) -> str:
        return f"{self.command} (in {self.folder})" if self.folder else self.command


class CheckResult(Frozen):
    """What one run of a check on one tree showed."""

    check: Check
    passed: bool
    output: str = ""
    seconds: float = 0
    failures: tuple[str, ...] | None = None
    """The failing tests, or None if the runner did not name them all."""
    passes: int = 0
    obstacle: str = ""
    """If the check could not start: the likely cause and cure."""
    timed_out: bool = False
    flaky: bool = False


class Verdict(Frozen):
    """What the checks showed about one tree. A model's word is no part of it."""

    changed: tuple[str, ...] = ()
    acceptable: bool = False
    """Something changed, and nothing fails that is this run's to fix."""
    verified: bool = False
    was_checked: bool = False
    summary: str = ""
    altered: tuple[str, ...] = ()
    altered_checks: tuple[str, ...] = ()
    failure_output: str = ""
    new_failures: tuple[str, ...] = ()
    old_failures: tuple[str, ...] = ()


def covering(checks: Sequence[Check], file: str) -> list[Check]:
    path = PurePosixPath(file)
    by_paths = [check for check in checks if any(path.is_relative_to(each) for each in check.paths)]
    by_folder = [check for check in checks if not check.paths and path.is_relative_to(check.folder)]
    nearest = max((len(check.folder) for check in by_folder), default=0)
    return by_paths + [check for check in by_folder if len(check.folder) == nearest]
