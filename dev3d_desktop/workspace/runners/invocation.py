"""Works out which runner a check starts, and so how to ask it for more and how to read what it leaves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dev3d_desktop.workspace.runners.npm import RUNS_A_SCRIPT, scripts_in
from dev3d_desktop.workspace.runners.report import Report
from dev3d_desktop.workspace.runners.runner import Leavings, Request, Runner, quoted
from dev3d_desktop.workspace.runners.table import FALLBACKS, RUNNERS

# With any of these, an argument at the end might not reach the runner.
_NOT_SIMPLE = re.compile(r"[|<>()`&#\n]|(^| )(-c|-e)( |$)")


@dataclass(frozen=True)
class Invocation:
    """One check's command, with the runner that would get any arguments put after it."""

    command: str
    runner: Runner | None = None
    runners_command: str = ""
    separator: str = ""
    """What makes a package manager pass arguments on to its script."""
    is_only_command: bool = False

    @classmethod
    def of(cls, command: str, package_json: str) -> "Invocation":
        commands = _commands_in(command)
        separator = ""
        if script := RUNS_A_SCRIPT.fullmatch(commands[-1]):
            commands += _commands_in(scripts_in(package_json).get(script[2], ""))
            separator = " --" if script[1] == "npm" and "--" not in script[3].split() else ""
        last = commands[-1]
        for runner in RUNNERS:
            if runner.starts and runner.starts.fullmatch(last) and not _NOT_SIMPLE.search(last):
                return cls(command, runner, last, separator, is_only_command=len(commands) == 1 + bool(script))
        return cls(command)

    def can_select(self, file: str) -> bool:
        return bool(self.runner and self.runner.test_file and self.runner.test_file.fullmatch(file))

    def files_of(self, tests: Sequence[str], test_files: Sequence[str]) -> tuple[str, ...]:
        """The files that run all of these tests. Empty if any cannot be told."""
        files = {self.runner.file_of(test, test_files) if self.runner else "" for test in tests}
        return () if "" in files else tuple(sorted(files))

    def command_for(self, request: Request) -> str:
        if not self.runner or not (arguments := self.runner.arguments(self.runners_command, request)):
            return self.command
        return f"{self.runner.rewritten(self.command.rstrip(), request)}{self.separator} {quoted(arguments)}"

    def environment_for(self, request: Request) -> dict[str, str]:
        return {name: value for runner in RUNNERS for name, value in runner.environment(request).items()}

    def read(self, leavings: Leavings) -> Report | None:
        """A check may start several runners. None if no runner left a report."""
        likely = [self.runner] if self.runner and self.is_only_command else RUNNERS
        for runners in (likely, FALLBACKS):
            if reports := [report for runner in runners if (report := runner.read(leavings))]:
                tests = {name: outcome for report in reports for name, outcome in report.tests.items()}
                return Report(tests, sum(report.unnamed_passes for report in reports))
        return None


def _commands_in(line: str) -> list[str]:
    return [each.strip() for each in re.split(r"&&|;", line)]
