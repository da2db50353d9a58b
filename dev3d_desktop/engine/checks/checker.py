"""Runs the project's checks itself, in a copy that no model has touched."""

import asyncio
import hashlib
from collections import defaultdict

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.checks import Check, CheckResult, Verdict, covering
from dev3d_desktop.domain.steps import WriteTests
from dev3d_desktop.engine.checks.abandoning import in_abandonable_thread
from dev3d_desktop.engine.checks.verdict import Comparison, Findings
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.core.stops import Pause
from dev3d_desktop.store import documents
from dev3d_desktop.workspace import reports
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.detect import detect
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.intact import concerns_checks, weakens
from dev3d_desktop.workspace.processes import Finished
from dev3d_desktop.workspace.shell import Command

OUTPUT_KEPT_TOKENS = 8000
MAX_REPORT_BYTES = 100_000_000


class Checker:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self.checks: tuple[Check, ...] = ()
        self._begun_on = ""
        self._copies: set[Copy] = set()
        self._baselines: dict[Check, asyncio.Task[CheckResult | None]] = {}
        self._busy: dict[Check, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def begin(self) -> None:
        """Shows the checks, and starts them on the unchanged files beside the first turns."""
        state = self._context.state
        if self._begun_on == state.base:
            return
        self._begun_on = state.base
        chosen = await self.choose()
        if not state.check or state.check.checks != chosen.checks:
            await self._context.record(chosen)
        self.checks = chosen.checks
        self._baselines = {check: self._context.tasks.start(self._baseline(check)) for check in self.checks}

    async def fails_before(self) -> bool:
        results = await asyncio.gather(*map(asyncio.shield, self._baselines.values()))
        return any(result and not result.passed and not result.obstacle for result in results)

    async def free_copies(self) -> None:
        for copy in self._copies:
            await asyncio.to_thread(copy.free)

    async def judge(self, tree: str) -> Verdict:
        context = self._context
        changed = await context.copies.changed_files(context.state.base, tree)
        added = await self._added_checks(tree) if changed else ()
        covered = {file: covering(self.checks, file) + covering(added, file) for file in changed}
        due = [check for check in (*self.checks, *added) if any(check in each for each in covered.values())]
        compared = [await self._compare(check, tree) for check in due]
        altered = await self._altered(context.state.base, tree)
        if accepted := context.state.accepted_tree:
            since = await self._altered(accepted, tree)
            altered = [path for path in altered if path in since]
        for written in context.state.finished(WriteTests):
            altered += await self._altered(written.result.tree, tree)
        return Findings(
            changed=tuple(map(printable, changed)),
            comparisons=tuple(each for each in compared if each),
            declined=not all(compared),
            uncovered=tuple(printable(file) for file, checks in covered.items() if not checks),
            altered=tuple(dict.fromkeys(map(printable, altered))),
            given=bool(context.state.options.check),
            brief=" ".join([context.state.brief, *(each.follow_up for each in context.state.follow_ups)]),
        ).verdict()

    async def choose(self) -> ev.CheckChosen:
        context = self._context
        if given := context.state.options.check:
            chosen = ev.CheckChosen(checks=(Check(command=given),), source="given")
        elif context.floor.settings.checks:
            chosen = ev.CheckChosen(checks=context.floor.settings.checks, source="floor")
        else:
            chosen = ev.CheckChosen(checks=await self._detect(context.state.base), source="detected")
        return chosen

    async def _detect(self, tree: str) -> tuple[Check, ...]:
        trees = self._context.copies.trees
        files = await self._context.copies.files_of(tree)
        return await asyncio.to_thread(detect, files, lambda paths: trees.texts(tree, paths))

    async def _added_checks(self, tree: str) -> tuple[Check, ...]:
        """A change can bring the first tests of a project or component. They add to the checks and replace none."""
        if not self._context.state.check or self._context.state.check.source != "detected":
            return ()
        return tuple(check for check in await self._detect(tree) if check not in self.checks)

    async def _compare(self, check: Check, tree: str) -> Comparison | None:
        before = await asyncio.shield(self._baselines[check]) if check in self._baselines else None
        after = await self._result(check, tree, before)
        if after and after.obstacle and (not before or before.obstacle):
            last_words = sizes.ends_of(after.output.strip(), 150)
            raise Pause(
                "environment", f"The check `{check}` cannot start: {after.obstacle}. Then resume.\n{last_words}"
            )
        return Comparison(before, after) if after else None

    async def _baseline(self, check: Check) -> CheckResult | None:
        context = self._context
        base = self._context.state.base
        stamp = await asyncio.to_thread(context.commands.shell.dependencies.stamp)
        inputs = (str(context.project.root), base, check, stamp, context.floor.settings.grants)
        key = f"check/{hashlib.sha256(repr(inputs).encode()).hexdigest()}"
        if not self._logged(check, base) and (stored := await context.services.database.read(documents.get, key)):
            result = CheckResult.model_validate_json(stored)
            await context.record(ev.CheckFinished(baseline=True, tree=base, result=result, cached=True))
        found = await self._result(check, base)
        # A failure that names no tests may be the machine's fault, and not the files'.
        if found and (found.passed or found.failures) and not found.obstacle:
            await context.services.database.write(documents.put, key, found.model_dump_json())
        return found

    def _logged(self, check: Check, tree: str) -> CheckResult | None:
        state = self._context.state
        for event in reversed(state.events):
            if isinstance(event, ev.ToolFinished) and event.tool == "install" and event.ok and tree != state.base:
                break  # the same files may fare differently now
            if isinstance(event, ev.CheckFinished) and (event.tree, event.result.check) == (tree, check):
                return None if event.result.obstacle else event.result
        return None

    async def _result(self, check: Check, tree: str, before: CheckResult | None = None) -> CheckResult | None:
        """None if the user would not have it run."""
        context = self._context
        async with self._busy[check]:
            if logged := self._logged(check, tree):
                return logged
            if not await self._may_run(check):
                return None
            baseline = tree == context.state.base
            await context.record(ev.CheckStarted(check=check, baseline=baseline))
            assert context.state.check
            result = await self.execute(check, tree, context.state.check)
            if before and Comparison(before, result).deserves_a_second_try:
                again = await self.execute(check, tree, context.state.check)
                result = again.model_copy(update={"flaky": again.failures != result.failures or again.passed})
            await context.record(ev.CheckFinished(baseline=baseline, tree=tree, result=result))
            return result

    async def _may_run(self, check: Check) -> bool:
        context = self._context
        if not context.commands.unconfined_because or context.state.demo:
            return True
        title = f"Run the check on this run's code with no sandbox ({context.commands.unconfined_because})"
        roles = context.floor.company.by_id
        asker = "qa-lead" if "qa-lead" in roles else next(iter(roles))
        return await context.user.approves(f"check/{check}", asker, title, str(check), remember_as=f"run/{check}")

    async def execute(self, check: Check, tree: str, chosen: ev.CheckChosen) -> CheckResult:
        context = self._context
        copy = context.copies.named(f"check-{hashlib.sha256(str(check).encode()).hexdigest()[:8]}")
        self._copies.add(copy)
        await asyncio.to_thread(_lay_out, copy, tree)
        timeout_s = context.floor.settings.check_timeout_s
        from_user = chosen.source != "detected"
        command = Command(check.command, timeout_s, check.folder, env=reports.REPORTING_ENV, from_user=from_user)
        if not await asyncio.to_thread((copy.root / check.folder).is_dir):
            return CheckResult(check=check, passed=False, output=f"The folder {check.folder} does not exist.")
        finished = await context.commands.run(
            command, copy, lambda text: context.journal.show(ev.CheckOutput(text=text))
        )
        result = await asyncio.to_thread(_read_result, check, copy, finished, timeout_s)
        # Test names can hold their parameters, and come from a report that the shell has not seen.
        return result.model_copy(update={"failures": result.failures and tuple(map(context.mask, result.failures))})

    async def _altered(self, old: str, new: str) -> list[str]:
        trees = self._context.copies.trees
        paths = [
            path for path in await self._context.copies.changed_files(old, new) if concerns_checks(path, self.checks)
        ]

        def weakened() -> list[str]:
            before = trees.texts(old, paths)
            after = trees.texts(new, paths)
            return [path for path in paths if weakens(path, before.get(path), after.get(path), self.checks)]

        return await in_abandonable_thread(weakened)


def _lay_out(copy: Copy, tree: str) -> None:
    copy.reset(tree, keep_ignored=copy.exists())  # its own build caches make the second run quick
    (copy.temp / reports.JUNIT_FILE).unlink(missing_ok=True)


def _read_result(check: Check, copy: Copy, finished: Finished, timeout_s: float) -> CheckResult:
    file = copy.temp / reports.JUNIT_FILE
    usable = file.is_file() and not file.is_symlink() and file.stat().st_size < MAX_REPORT_BYTES
    timed_out = finished.code is None
    report = None if timed_out else reports.read_report(finished.output, file.read_bytes() if usable else None)
    ran_nothing = bool(report and not report.passes and "Ran 0 tests" in finished.output)
    note = f"\n[Stopped after {timeout_s:g} s.]" if timed_out else "\n[No test ran.]" if ran_nothing else ""
    passes = report.passes if report else 0
    return CheckResult(
        check=check,
        passed=finished.code == 0 and not ran_nothing,
        output=sizes.ends_of(finished.output, OUTPUT_KEPT_TOKENS) + note,
        seconds=finished.seconds,
        failures=report.failures if report else None,
        passes=passes,
        obstacle=reports.obstacle(finished.code, finished.output, passes),
        timed_out=timed_out,
    )
