"""Runs a check on one tree, in a fresh copy that no model has touched. Nothing that one run builds reaches another."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.checks import Check, CheckResult
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.evidence.coverage import Watch
from dev3d_desktop.workspace.processes import Finished
from dev3d_desktop.workspace.runners.invocation import Invocation
from dev3d_desktop.workspace.runners.obstacles import obstacle
from dev3d_desktop.workspace.runners.report import Report
from dev3d_desktop.workspace.runners.runner import FileCoverage, Leavings, Request
from dev3d_desktop.workspace.shell import Command

AT_ONCE = 3
"""The whole suite on the old files and on the new, and one small selection."""
OUTPUT_KEPT_TOKENS = 8000
OUTPUT_READ_BYTES = 40_000_000


@dataclass(frozen=True)
class Experiment:
    """A check to run on one tree. Paths of test files are relative to the check's folder."""

    check: Check
    tree: str
    test_files: tuple[str, ...] = ()
    """If given, only these are run."""
    watched: Mapping[str, Sequence[int]] = field(default_factory=dict, compare=False)
    """The lines whose coverage is wanted, by file."""
    is_shown: bool = field(default=False, compare=False)
    """Whether its output streams to the user."""
    timeout_s: float | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Trial:
    """What an experiment showed. If the check failed and named no test for it, the report has the check as one."""

    result: CheckResult
    report: Report
    is_bare: bool
    """It gave only an exit status."""
    coverage: Mapping[str, FileCoverage] = field(default_factory=dict)


class Laboratory:
    """The copies that one run's experiments take turns in."""

    def __init__(self, context: Context, *, checks_are_the_users: bool) -> None:
        self._context = context
        self._checks_are_the_users = checks_are_the_users
        self._idle: list[Copy] = []
        self._used: list[Copy] = []
        # Without a network of its own, one suite would take another's ports.
        self._room = asyncio.Semaphore(AT_ONCE if context.commands.shell.isolates else 1)

    async def invocation(self, check: Check, tree: str) -> Invocation:
        manifest = Path(check.folder, "package.json").as_posix()
        texts = await asyncio.to_thread(self._context.copies.trees.texts, tree, [manifest])
        return Invocation.of(check.command, texts.get(manifest, ""))

    async def run(self, experiment: Experiment) -> Trial:
        context = self._context
        check = experiment.check
        invocation = await self.invocation(check, experiment.tree)
        async with self._fresh_copy(experiment.tree) as copy:
            if not await asyncio.to_thread((copy.root / check.folder).is_dir):
                return _trial(check, Finished(1, f"The folder {check.folder} does not exist.", 0), None, 0)
            root, temp = context.commands.shell.as_seen(copy)
            watch = await asyncio.to_thread(Watch, experiment.watched, copy.root, root)
            with_node = not (invocation.runner and invocation.runner.has_own_coverage)
            watching = await asyncio.to_thread(watch.set_up, copy.temp, temp, with_node=with_node)
            request = Request(temp, experiment.test_files, tuple(check.inside(experiment.watched)))
            command = Command(
                invocation.command_for(request),
                experiment.timeout_s or context.floor.settings.check_timeout_s,
                check.folder,
                env=invocation.environment_for(request) | watching,
                from_user=check.command if self._checks_are_the_users else "",
                kept_bytes=OUTPUT_READ_BYTES,
            )
            finished = await context.commands.run(command, copy, self._show if experiment.is_shown else None)
            leavings = Leavings(finished.output, copy.temp, root / check.folder, copy.new_xml_files)

            def read() -> Trial:
                coverage = watch.read(leavings)
                if invocation.runner:
                    by_runner = invocation.runner.coverage(leavings, request.watched)
                    coverage |= {Path(check.folder, file).as_posix(): each for file, each in by_runner.items()}
                report = None if finished.code is None else invocation.read(leavings)
                return replace(_trial(check, finished, self._masked(report), command.timeout_s), coverage=coverage)

            return await asyncio.to_thread(read)

    async def free_copies(self) -> None:
        for copy in self._used:
            await asyncio.to_thread(copy.free)

    @asynccontextmanager
    async def _fresh_copy(self, tree: str) -> AsyncIterator[Copy]:
        async with self._room:
            if not self._idle:
                self._used.append(self._context.copies.named(f"check-{len(self._used) + 1}"))
                self._idle.append(self._used[-1])
            copy = self._idle.pop()
            try:
                await asyncio.shield(self._context.tasks.start_in_thread(lambda: copy.start_afresh(tree)))
                yield copy
            finally:
                self._idle.append(copy)

    def _show(self, text: str) -> None:
        self._context.journal.show(ev.CheckOutput(text=text))

    def _masked(self, report: Report | None) -> Report | None:
        """A report may come from a file that the shell has not seen, and a test's name can hold its parameters."""
        if not report:
            return None
        mask = self._context.mask
        names = mask("\0".join(report.tests)).split("\0")  # in one go, since there can be tens of thousands
        if len(names) != len(report.tests):
            names = [mask(name) for name in report.tests]
        outcomes = [
            replace(each, message=mask(each.message), detail=mask(each.detail)) if each.status == "failed" else each
            for each in report.tests.values()
        ]
        return Report(dict(zip(names, outcomes, strict=True)), report.unnamed_passes)


def _trial(check: Check, finished: Finished, read: Report | None, timeout_s: float) -> Trial:
    report = read or Report()
    output = sizes.ends_of(finished.output, OUTPUT_KEPT_TOKENS)
    cause = _telling_line(output)
    if finished.code is None:
        cause = f"it timed out after {timeout_s:g} s"
        output += f"\n[Stopped: {cause}.]"
    if finished.code == 0:
        for name, outcome in report.failed.items():  # the check does not hold itself to them
            report.tests[name] = replace(outcome, status="skipped")
    named_failures = tuple(report.failed)
    result = CheckResult(
        check=check,
        passed=finished.code == 0,
        output=output,
        seconds=finished.seconds,
        failures=named_failures if read else None,
        passes=report.passes,
        obstacle=obstacle(finished.code, finished.output, report.passes),
        timed_out=finished.code is None,
    )
    if finished.code != 0 and not named_failures:
        report.add(str(check), "failed", cause, output)
    elif not read:
        report.add(str(check), "passed")
    return Trial(result, report, is_bare=not read)


def _telling_line(output: str) -> str:
    """The last line that names an error, or else the last of all. Make's own says only that there was one."""
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("make")]
    errors = [line for line in lines if "error" in line.lower() and "could not compile" not in line]
    return next(reversed(errors or lines), "it printed nothing")
