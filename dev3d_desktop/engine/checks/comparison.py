"""The experiments for one check, and what they show. Tests are compared by name, and never judged by their text.

| Code | Tests | Shows                                    |
|------|-------|------------------------------------------|
| old  | old   | what failed already                      |
| new  | new   | whether anything fails now               |
| new  | old   | whether edits to tests hid a failure     |
| old  | new   | which tests fail without the change      |
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field

from dev3d_desktop.domain.checks import Check, ExperimentKind, TestChange, Witness
from dev3d_desktop.engine.checks.change import SplitChange
from dev3d_desktop.engine.checks.experiments import Experiment, Trial
from dev3d_desktop.workspace.evidence.kinds import related_tests
from dev3d_desktop.workspace.runners.invocation import Invocation
from dev3d_desktop.workspace.runners.report import Outcome

SLOW_SUITE_S = 5
"""A suite that takes longer has the tests that concern the change run beside it, so that a repair can start sooner."""
HANG_FACTOR = 10
HANG_MARGIN_S = 60

_MISSING_NAME = re.compile(
    r"ImportError|ModuleNotFoundError|NameError|ReferenceError|has no attribute|unexpected keyword|positional argument"
    r"|is not a (function|constructor)|does not provide an export|Cannot find module|undefined(:| reference)|E04\d\d"
    r"|FileNotFoundError|ENOENT"
)

Run = Callable[[Experiment, ExperimentKind | None], Awaitable[Trial]]
"""Runs an experiment, or recalls it. With a kind it is logged, and with none it is always run anew."""


@dataclass
class Findings:
    """What one check's experiments showed."""

    check: Check
    after: Trial
    before: Trial | None = None
    new_failures: dict[str, Outcome] = field(default_factory=dict)
    old_failures: dict[str, Outcome] = field(default_factory=dict)
    flaky: list[str] = field(default_factory=list)
    changed_tests: dict[str, TestChange] = field(default_factory=dict)
    witnesses: list[Witness] = field(default_factory=list)


@dataclass(frozen=True)
class _MixedTrials:
    """The experiments that cross one side's code with the other's tests, all on the same selection."""

    on_new: Trial | None = None
    """The same selection on the new files. None if the whole suite was run."""
    on_old_code: tuple[Trial, ...] = ()
    """The new tests: twice if any failed."""
    earlier_tests: tuple[Trial, ...] = ()
    """On the new code."""


class Comparison:
    """Finds out what one check says about one change."""

    def __init__(self, check: Check, invocation: Invocation, change: SplitChange, run: Run, *, is_new: bool) -> None:
        self._check = check
        self._invocation = invocation
        self._change = change
        self._run = run
        self._is_new = is_new
        """The change brought the check, so there is no run of it before."""

    async def findings(self) -> Findings:
        change = self._change
        whole = Experiment(self._check, change.new, watched=change.lines, is_shown=True)
        after = asyncio.ensure_future(self._run(whole, "new"))
        before = asyncio.ensure_future(self._before())
        mixed = asyncio.ensure_future(self._mixed_trials(self._selection()))
        early = asyncio.ensure_future(self._early_failures())
        try:
            await asyncio.wait([after, early], return_when=asyncio.FIRST_COMPLETED)
            if not after.done() and (found := early.result()):
                return found
            early.cancel()
            found = await self._failures(await after, await before)
            if not found.new_failures and not found.after.result.obstacle:
                await self._weigh(found, await mixed)
            return found
        finally:
            for task in (after, before, mixed, early):
                task.cancel()
            await asyncio.gather(after, before, mixed, early, return_exceptions=True)

    async def _before(self) -> Trial | None:
        return None if self._is_new else await self._run(Experiment(self._check, self._change.old), "old")

    def _selection(self) -> tuple[str, ...]:
        """The changed test files. Empty, which means all, if a helper, some data or a setting changed too."""
        changed = self._check.inside(self._change.test_paths)
        if not all(map(self._invocation.can_select, changed)):
            return ()
        users = filter(self._invocation.can_select, self._check.inside(self._change.test_users))
        return tuple(sorted({*changed, *users}))

    async def _run_selected(
        self, tree: str, files: Collection[str], kind: ExperimentKind | None = None
    ) -> Trial | None:
        """None if the tree has none of these files."""
        present = self._check.inside(self._change.files_of[tree])
        selected = tuple(sorted(set(present).intersection(files)))
        if files and not selected:
            return None
        return await self._run(Experiment(self._check, tree, selected), kind)

    async def _early_failures(self) -> Findings | None:
        await asyncio.sleep(SLOW_SUITE_S)
        change = self._change
        related = [test for path in change.lines for test in related_tests(path, change.files_of[change.new])]
        files = list(filter(self._invocation.can_select, self._check.inside([*related, *change.test_paths])))
        first = await self._run_selected(change.new, files, "selected") if files else None
        if not first or not first.result.failures:
            return None
        on_old = await self._run_selected(change.old, files)
        fresh = _newly_failing(first, on_old)
        again = await self._run_selected(change.new, files) if fresh else None
        repeated = {name: each for name, each in fresh.items() if again and name in again.report.failed}
        return Findings(self._check, first, on_old, new_failures=repeated) if repeated else None

    async def _failures(self, after: Trial, before: Trial | None) -> Findings:
        """A new failure counts only if it repeats, with nothing watching the code."""
        fresh = _newly_failing(after, before)
        found = Findings(self._check, after, before, fresh)
        found.old_failures = {name: each for name, each in after.report.failed.items() if name not in fresh}
        if not fresh or after.result.timed_out or after.result.obstacle:
            return found
        if files := self._files_of(fresh):
            selected = await self._run_selected(self._change.new, files)
            if selected and any(name in selected.report.failed for name in fresh):
                return found
        again = await self._run(Experiment(self._check, self._change.new), None)
        found.new_failures = {name: each for name, each in _newly_failing(again, before).items() if name in fresh}
        if not found.new_failures:
            found.flaky = sorted({*fresh, *_newly_failing(again, before)})
            found.after = Trial(again.result, again.report, again.is_bare, after.coverage)
            if after.is_bare != again.is_bare:  # the first run never got as far as the failures that the second names
                found.new_failures = _newly_failing(again, before)
        return found

    async def _mixed_trials(self, files: tuple[str, ...]) -> _MixedTrials:
        change = self._change
        if not self._check.inside(change.test_paths):
            return _MixedTrials()
        on_new = await self._run_selected(change.new, files, "selected") if files else None
        on_old_code = []
        if change.can_have_witnesses and (on_new or not files):
            # Without the change, a test may never end.
            patience_s = HANG_FACTOR * on_new.result.seconds + HANG_MARGIN_S if on_new else None
            present = tuple(sorted(set(files) & set(self._check.inside(change.files_of[change.new]))))
            experiment = Experiment(self._check, change.old_code_new_tests, present, timeout_s=patience_s)
            on_old_code.append(await self._run(experiment, "old code"))
            if on_old_code[0].report.failed:
                on_old_code.append(await self._run(experiment, None))
        earlier_tests = [
            await self._run_selected(tree, files, "old tests")
            for tree, is_the_users in change.new_code_earlier_tests.items()
            if not (self._is_new and is_the_users)
        ]
        return _MixedTrials(on_new, tuple(on_old_code), tuple(filter(None, earlier_tests)))

    async def _weigh(self, found: Findings, mixed: _MixedTrials) -> None:
        if mixed.on_new and not _agrees(mixed.on_new, found.after):  # these tests cannot be run by themselves
            mixed = await self._mixed_trials(())
        found.changed_tests = self._changed_tests(found, mixed)
        if self._change.can_have_witnesses:
            witnesses = self._witnesses_among_changed(found, mixed) | await self._witnesses_among_unchanged(
                found, mixed
            )
            found.witnesses = [each for name, each in witnesses.items() if name not in found.flaky]

    def _changed_tests(self, found: Findings, mixed: _MixedTrials) -> dict[str, TestChange]:
        """The earlier tests that fail on the new code, or that are gone or skipped."""
        now = found.after.report
        whole_check = str(self._check)
        failing = []
        lost = []
        for trial in mixed.earlier_tests:
            hidden = [name for name in trial.report.failed if name not in now.failed]
            # Old tests leave new code uncovered, say. That is a loss only if the check's settings were changed.
            if not trial.is_bare and not self._change.settings_changed:
                hidden = [name for name in hidden if name != whole_check]
            failing += hidden
        for trial in filter(None, (found.before, *mixed.earlier_tests)):
            ran = [name for name, each in trial.report.tests.items() if each.status != "skipped"]
            tests = [name for name in ran if name != whole_check and not trial.report.tests[name].is_load_error]
            gone = [name for name in tests if name not in now.failed and not now.has_passed(name)]
            lost += [name for name in gone if trial is not found.before or name not in self._change.accepted]
        before = found.before.report if found.before else None
        if before and before.unnamed_passes and now.passes + len(now.failed) < before.passes + len(before.failed):
            lost += [] if whole_check in self._change.accepted else [whole_check]
        changed: dict[str, TestChange] = {**dict.fromkeys(lost, "gone"), **dict.fromkeys(failing, "fails")}
        return {name: how for name, how in changed.items() if name not in found.flaky}

    def _witnesses_among_changed(self, found: Findings, mixed: _MixedTrials) -> dict[str, Witness]:
        if len(mixed.on_old_code) < 2:
            return {}
        return self._witnesses(found, mixed.on_new or found.after, *mixed.on_old_code)

    async def _witnesses_among_unchanged(self, found: Findings, mixed: _MixedTrials) -> dict[str, Witness]:
        """Tests that failed before the change. They are tried again on the old code, with the new tests around them."""
        before = found.before
        if not before or (mixed.on_old_code and not mixed.on_new):  # then the whole suite has been tried already
            return {}
        cured = [name for name in before.report.failed if name not in found.after.report.failed]
        if not cured:
            return {}
        tree = self._change.old_code_new_tests
        files = self._files_of(cured)
        on_new = await self._run_selected(self._change.new, files, "selected") if files else None
        if not on_new or not _agrees(on_new, found.after):
            files = ()
            on_new = found.after
        again = await self._run_selected(tree, files)
        return self._witnesses(found, on_new, before, again) if again else {}

    def _witnesses(self, found: Findings, on_new: Trial, first: Trial, second: Trial) -> dict[str, Witness]:
        """The tests that pass on the new code, and failed both times on the old."""
        failed = {name: each for name, each in first.report.failed.items() if name in second.report.failed}
        failed = {name: each for name, each in failed.items() if name not in found.after.report.failed}
        whole_check = str(self._check)
        never_had_tests = bool(found.before and found.before.is_bare and not found.before.result.passed)
        if on_new.is_bare or (never_had_tests and first.is_bare):
            is_proof = whole_check in failed and on_new.result.passed and on_new.report.passes
            return {whole_check: _witness(whole_check, failed[whole_check])} if is_proof else {}
        witnesses = {
            name: _witness(name, outcome)
            for name, outcome in failed.items()
            if on_new.report.has_passed(name) and (name != whole_check or first.is_bare)
        }
        load_errors = [each for name, each in failed.items() if each.is_load_error or first.is_bare]
        for name, outcome in on_new.report.tests.items() if load_errors else ():
            if outcome.status == "passed" and name not in first.report.tests and self._is_added_or_edited(found, name):
                witnesses[name] = Witness(name=name, before=load_errors[0].message, lacked_a_name=True)
        return witnesses

    def _is_added_or_edited(self, found: Findings, test: str) -> bool:
        if not found.before or test not in found.before.report.tests:
            return True
        return not self._change.edited_tests.isdisjoint(re.findall(r"\w+", test.partition("[")[0]))

    def _files_of(self, tests: Collection[str]) -> tuple[str, ...]:
        files = filter(self._invocation.can_select, self._check.inside(self._change.files_of[self._change.new]))
        return self._invocation.files_of(list(tests), list(files))


def _newly_failing(trial: Trial, before: Trial | None) -> dict[str, Outcome]:
    old: Mapping[str, Outcome] = before.report.failed if before else {}
    failed = trial.report.failed
    return {name: each for name, each in failed.items() if name not in old or each.failures > old[name].failures}


def _agrees(selected: Trial, whole: Trial) -> bool:
    """Whether the selected tests ran, under the same names, and fared as they did in the whole suite."""
    theirs = whole.report.tests
    named = selected.report.tests.items()
    return bool(named) and all(name in theirs and theirs[name].status == each.status for name, each in named)


def _witness(name: str, before: Outcome) -> Witness:
    lacked_a_name = before.is_load_error or bool(_MISSING_NAME.search(before.message))
    return Witness(name=name, before=before.message, lacked_a_name=lacked_a_name)
