"""What dev3d needs to know about one test runner."""

import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dev3d_desktop.workspace.runners.report import Report

MAX_REPORT_BYTES = 200_000_000

ReadTexts = Callable[[Sequence[str]], dict[str, str]]


class Folder:
    """A folder in which a check might be found: the project's top, or one of its components."""

    def __init__(self, place: str, files: Sequence[str], read: ReadTexts, others: set[str]) -> None:
        self._prefix = f"{place}/" if place else ""
        self._read = read
        self.files = {file.removeprefix(self._prefix) for file in files if file.startswith(self._prefix)}
        self.components = tuple(
            f"{each.removeprefix(self._prefix)}/" for each in others if each.startswith(self._prefix)
        )

    def texts(self, *names: str) -> list[str]:
        return list(self._read([self._prefix + name for name in names if name in self.files]).values())


@dataclass(frozen=True)
class Request:
    """What one run of a check is asked for. Paths of files are relative to the check's folder."""

    temp: Path
    """Its private temporary folder, as the command sees it."""
    test_files: tuple[str, ...] = ()
    """If given, only these need be run."""
    watched: tuple[str, ...] = ()
    """The source files whose coverage is wanted."""


@dataclass(frozen=True)
class Leavings:
    """What one run of a check left behind."""

    output: str
    temp: Path
    folder_as_seen: Path
    """The check's folder, as the command saw it."""
    new_xml_files: Callable[[], list[Path]] = field(default=list)

    def text_of(self, file: Path) -> str:
        """Empty if there is no such file. A test may have put a link, or anything else, in a report's place."""
        if file.resolve() != file or not file.is_file() or file.stat().st_size > MAX_REPORT_BYTES:
            return ""
        return file.read_text("utf-8", "replace")

    def relative(self, text: str) -> str:
        return text.replace(f"{self.folder_as_seen.as_posix()}/", "")


@dataclass(frozen=True)
class FileCoverage:
    """Whether the tests ran any of a file, and which of its lines they could have run and did not."""

    was_run: bool
    missed: frozenset[int] = frozenset()


class Runner:
    """The base of a test runner. Only `read` is needed; each further method makes verdicts quicker or sharper.

    A check that starts the runner directly, or through a package's script, can be given arguments. One that starts
    it some other way, such as through `make`, gets only the environment.
    """

    language = ""
    """A folder gets one detected check for each language, and it covers the components inside it."""
    covers_nested_components = True
    manifests: tuple[str, ...] = ()
    """Files that mark a folder as a component."""
    starts: re.Pattern[str] | None = None
    """Matches a simple command that starts it."""
    test_file: re.Pattern[str] | None = None
    """Matches the files that it can be asked to run by themselves."""
    has_own_coverage = False

    def detect(self, folder: Folder) -> str:
        """The command that runs the folder's tests, or empty if they are not this runner's."""
        return ""

    def environment(self, request: Request) -> Mapping[str, str]:
        """Given to every check, whether or not it seems to start this runner."""
        return {}

    def arguments(self, command: str, request: Request) -> list[str]:
        """To be appended, so that it names every test, runs just those asked for, and measures coverage."""
        return []

    def rewritten(self, command: str, request: Request) -> str:
        """For a runner whose selection cannot be appended."""
        return command

    def read(self, leavings: Leavings) -> Report | None:
        """None if it left no report."""
        return None

    def file_of(self, test: str, test_files: Sequence[str]) -> str:
        """Which of these files runs the test with this name. Empty if that cannot be told."""
        return ""

    def coverage(self, leavings: Leavings, watched: Sequence[str]) -> dict[str, FileCoverage]:
        return {}


def quoted(arguments: Sequence[str]) -> str:
    return subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)
