"""Chooses a run's checks, has their experiments run, and puts the findings together as a verdict."""

import asyncio
import os
import re
from pathlib import PurePosixPath

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.checks import Check, CheckResult, ExperimentKind, Verdict, covering
from dev3d_desktop.domain.steps import ReadBrief, WriteTests
from dev3d_desktop.engine.checks import outcome
from dev3d_desktop.engine.checks.abandoning import in_abandonable_thread
from dev3d_desktop.engine.checks.change import SplitChange, Standard, split_change
from dev3d_desktop.engine.checks.comparison import Comparison, Findings
from dev3d_desktop.engine.checks.experiments import Experiment, Laboratory, Trial
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.core.stops import Pause
from dev3d_desktop.store import documents
from dev3d_desktop.workspace.runners.detect import detect
from dev3d_desktop.workspace.runners.obstacles import missing_packages

FEWEST_CORES_TO_SHARE = 6
"""With fewer, tests that run beside a model on this machine would starve it."""


class Checker:
    """Judges a run's change. It recalls an experiment only within one process, and until the dependencies change."""

    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._begun_on = ""
        self._laboratory: Laboratory | None = None
        self._trials: dict[tuple[Experiment, object], asyncio.Task[Trial]] = {}

    async def begin(self) -> None:
        """Logs which checks apply, and starts them on the unchanged files beside the first turns."""
        run = self._run
        if self._begun_on == run.state.base:
            return
        self._begun_on = run.state.base
        chosen = await self.choose()
        if not run.state.check or run.state.check.checks != chosen.checks:
            await run.record(chosen)
        has_a_model_here = not run.state.demo and run.services.models.runs_on_this_machine
        would_starve_it = has_a_model_here and (os.cpu_count() or 1) < FEWEST_CORES_TO_SHARE
        if not would_starve_it and not run.state.verdict_holds:
            run.tasks.start(self.fails_before())

    async def choose(self) -> ev.CheckChosen:
        run = self._run
        if given := run.state.options.check:
            chosen = ev.CheckChosen(checks=(Check(command=given),), source="given")
        elif run.floor.settings.checks:
            chosen = ev.CheckChosen(checks=run.floor.settings.checks, source="floor")
        else:
            chosen = ev.CheckChosen(checks=await self._detect(run.state.base), source="detected")
        self._laboratory = self._laboratory or Laboratory(run, checks_are_the_users=chosen.source != "detected")
        known = [await run.services.database.read(documents.get, self._duration_key(each)) for each in chosen.checks]
        return chosen.model_copy(update={"usual_seconds": sum(float(each or 0) for each in known)})

    async def fails_before(self) -> bool:
        failing = []
        for check in self._checks:
            if await self._may_run(check):
                result = (await self._trial(Experiment(check, self._standard().old), "old")).result
                failing.append(not result.passed and not result.obstacle)
        return any(failing)

    async def run_once(self, check: Check, tree: str) -> CheckResult:
        """With no approval and no record, and never from memory."""
        assert self._laboratory
        return (await self._laboratory.run(Experiment(check, tree, is_shown=True))).result

    async def judge(self, tree: str) -> Verdict:
        run = self._run
        state = run.state
        changed = await run.copies.changed_names(state.base, tree)
        if not changed:
            return outcome.concluded(Verdict())
        standard = self._standard(unless_it_is=tree)
        added = await self._added_checks(tree)
        checks = (*self._checks, *added)
        change = await in_abandonable_thread(lambda: split_change(run.copies.trees, checks, standard, tree))
        covers = {check for file in changed for check in covering(self._checks, file) + covering(added, file)}
        due = [check for check in checks if check in covers]
        allowed = [check for check in due if await self._may_run(check)]
        findings = [await self._compare(check, change, is_new=check in added) for check in allowed]
        wishes = outcome.Wishes(
            words=" ".join(each.text for each in state.words),
            check_was_given=bool(state.options.check),
            tests_to_pass=frozenset(name for step in state.finished(ReadBrief) for name in step.result.tests),
        )
        return outcome.verdict_from(findings, change, wishes, changed, was_declined=allowed != due)

    async def free_copies(self) -> None:
        if self._laboratory:
            await self._laboratory.free_copies()

    @property
    def _checks(self) -> tuple[Check, ...]:
        return self._run.state.check.checks if self._run.state.check else ()

    def _standard(self, unless_it_is: str = "") -> Standard:
        """A change that is applied whole is still judged against the files that it started from."""
        state = self._run.state
        applied = state.applies[-1].source if state.applies else state.base
        old = state.base if applied == unless_it_is else applied
        return Standard(
            old=old,
            users_tests=state.accepted_tree or applied,
            qa_trees=tuple(step.result.tree for step in state.finished(WriteTests)),
            accepted=frozenset(state.accepted_tests),
        )

    async def _detect(self, tree: str) -> tuple[Check, ...]:
        copies = self._run.copies
        files = await copies.files_of(tree)
        return await asyncio.to_thread(detect, files, lambda paths: copies.trees.texts(tree, paths))

    async def _added_checks(self, tree: str) -> tuple[Check, ...]:
        """A change can bring the first tests of a project or component. They add to the checks and replace none."""
        chosen = self._run.state.check
        if not chosen or chosen.source != "detected":
            return ()
        return tuple(check for check in await self._detect(tree) if check not in chosen.checks)

    async def _compare(self, check: Check, change: SplitChange, *, is_new: bool) -> Findings:
        assert self._laboratory
        invocation = await self._laboratory.invocation(check, change.new)
        is_new = is_new and check not in await self._detect(change.old)
        try:
            found = await Comparison(check, invocation, change, self._trial, is_new=is_new).findings()
        finally:
            await self._drop_unneeded_trials(change)
        if cause := self._why_no_test_can_run(found, change):
            last_words = sizes.ends_of(found.after.result.output.strip(), 150)
            raise Pause("environment", f"The check `{check}` cannot start: {cause}. Then resume.\n{last_words}")
        return found

    async def _drop_unneeded_trials(self, change: SplitChange) -> None:
        """The whole suite's run on the old files is of use to every later verdict, so it goes on."""
        unfinished = [key for key, task in self._trials.items() if not task.done()]
        tasks = [self._trials.pop(key) for key in unfinished if key[0] != Experiment(key[0].check, change.old)]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _why_no_test_can_run(self, found: Findings, change: SplitChange) -> str:
        """Only if that was so before the change too. No builder is sent after a fault of the machine's."""
        after = found.after.result
        if after.obstacle and (not found.before or found.before.result.obstacle):
            return after.obstacle
        if after.passed or after.passes or not found.before or found.before.result.passes:
            return ""
        missing = missing_packages(after.output) & missing_packages(found.before.result.output)
        # A module that the project has, or that the user names, is the builder's to write or mend.
        own = {PurePosixPath(part).stem for file in change.files_of[change.new] for part in file.split("/")}
        named = {word for each in self._run.state.words for word in re.findall(r"\w+", each.text)}
        if packages := sorted(missing - own - named):
            return f"it needs {', '.join(packages)}, which is not installed. Install the project's dependencies"
        return ""

    async def _trial(self, experiment: Experiment, kind: ExperimentKind | None) -> Trial:
        run = self._run
        assert self._laboratory
        if not kind:
            return await self._laboratory.run(experiment)
        stamp = await asyncio.to_thread(run.commands.shell.dependencies.stamp)
        # What was run without a watch on these lines cannot say which of them ran.
        key = (experiment, (tuple(stamp), len(run.state.arguments_of("install")), repr(experiment.watched)))
        if key not in self._trials or self._trials[key].cancelled():
            self._trials[key] = run.tasks.start(self._run_and_log(experiment, kind))
        return await asyncio.shield(self._trials[key])  # others may be waiting for the same one

    async def _run_and_log(self, experiment: Experiment, kind: ExperimentKind) -> Trial:
        run = self._run
        check = experiment.check
        assert self._laboratory
        if kind in ("old", "new"):
            await run.record(ev.CheckStarted(check=check, baseline=kind == "old"))
        trial = await self._laboratory.run(experiment)
        if kind != "selected":
            crossed = kind if kind in ("old code", "old tests") else None
            await run.record(
                ev.CheckFinished(baseline=kind == "old", crossed=crossed, tree=experiment.tree, result=trial.result)
            )
        if kind == "new" and trial.result.passed:
            await run.services.database.write(documents.put, self._duration_key(check), str(trial.result.seconds))
        return trial

    def _duration_key(self, check: Check) -> str:
        return f"check-seconds/{self._run.project.root}/{check}"

    async def _may_run(self, check: Check) -> bool:
        run = self._run
        if not run.commands.unconfined_because or run.state.demo:
            return True
        title = f"Run the check on this run's code with no sandbox ({run.commands.unconfined_because})"
        roles = run.floor.company.by_id
        asker = "qa-lead" if "qa-lead" in roles else next(iter(roles))
        return await run.user.approves(f"check/{check}", asker, title, str(check), remember_as=f"run/{check}")
