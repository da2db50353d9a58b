"""Takes a run's steps, one after another or side by side, until the planner gives an outcome."""

import asyncio

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.steps import MAIN_COPY, Action, EditingAction, Merge, Step, StepResult
from dev3d_desktop.engine.checks.checker import Checker
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.run import actions, planner, saving
from dev3d_desktop.engine.run.tidying import tidy
from dev3d_desktop.engine.stages import follow_up, merging
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.turn.loop import abandon_turn


class Stepper:
    """The `Work` of a run. Starting and resuming are the same thing: it carries out whichever steps are open."""

    def __init__(self, run: RunContext) -> None:
        self.context = run
        self._checker = Checker(run)
        self._under_way: dict[int, asyncio.Task[None]] = {}
        """By step number. A task that ended with an exception stays, and its step stays open."""

    async def carry_out(self) -> ev.RunFinished:
        run = self.context
        await self._prepare()
        while True:
            if self._is_to_be_checked():
                await self._checker.begin()
            match planner.next_events(run.state):
                case [ev.RunFinished() as outcome]:
                    return outcome
                case []:
                    await self._await_a_step()
                case [ev.StepFinished() as dropped]:
                    await abandon_turn(run, run.state.steps[dropped.step - 1].turn_id)
                    await run.record(dropped)
                case events:
                    await run.record(*events)

    async def wind_up(self, result: ev.RunFinished) -> ev.RunFinished:
        run = self.context
        state = run.state
        await self._checker.free_copies()
        judged = state.head
        await saving.save_copy(run)
        if result.status == "done" and state.head != judged:
            result = saving.edited_outcome(state.base, state.head)
        if unmerged := await merging.unmerged_work(run):  # so that the diff shows it
            await saving.replace_files(run, unmerged, ev.WorkSaved(key="head", tree=unmerged))
        await tidy(run)
        return result.model_copy(update={"files": await run.copies.changed_names(state.base, state.head)})

    async def _prepare(self) -> None:
        """The main copy is made while the first model call is out."""
        run = self.context
        if not run.state.base:
            await run.take_snapshot()
        main = await asyncio.to_thread(lambda: run.copies.main)
        await run.copies.start_making(main, run.state.head)
        await run.prepare([each.onto for each in run.state.follow_ups if each.onto], run.state.head)

    def _is_to_be_checked(self) -> bool:
        state = self.context.state
        if not state.chosen:
            return False
        if not state.follow_ups:
            return bool(state.pipeline.stage("build"))
        return follow_up.changes_files(state) and state.follow_ups[-1].onto in ("", state.base)

    async def _await_a_step(self) -> None:
        """A step that must pause lets the others go on. Its pause is raised once none of them can."""
        for step in self.context.state.open_steps:
            if step.number not in self._under_way:
                self._under_way[step.number] = self.context.tasks.start(self._take(step))
        if working := [task for task in self._under_way.values() if not task.done()]:
            await asyncio.wait(working, return_when=asyncio.FIRST_COMPLETED)
            return
        for task in self._under_way.values():
            task.result()
        raise AssertionError("the planner waits for a step, and none is open")

    async def _take(self, step: Step[Action]) -> None:
        run = self.context
        context = StepContext(run, self._checker, step)
        has_own_copy = step.copy_name != MAIN_COPY
        if has_own_copy and not isinstance(step.action, Merge):
            await run.copies.start_making(context.copy, step.tree)
        try:
            result = await actions.perform(context) or StepResult()
        except Failed as failure:
            result = StepResult(failure=str(failure))
        await self._finish(context, result)
        if has_own_copy:
            run.copies.start_freeing(context.copy)

    async def _finish(self, context: StepContext, result: StepResult) -> None:
        run = self.context
        step = context.step
        tree = result.tree or context.tree
        replaces_main_copy = False
        if isinstance(step.action, EditingAction):
            tree = await run.copies.snapshot(await run.copies.ready(context.copy)) or tree
        elif step.action.task:
            await asyncio.to_thread(context.copy.invalidate)
        elif tree != run.state.head:
            tree = await self._with_latest_hand_edits(tree)
            replaces_main_copy = True
        files = await run.copies.changed_names(context.tree, tree)
        finished = ev.StepFinished(
            step=step.number,
            status="failed" if result.failure else "done",
            result=result.model_copy(update={"tree": tree, "files": files}),
        )
        if replaces_main_copy:
            await saving.replace_files(run, tree, finished, *context.closing_events)
        else:
            await run.record(finished, *context.closing_events)

    async def _with_latest_hand_edits(self, tree: str) -> str:
        """The user may be editing the copy while the run is at work."""
        run = self.context
        before = run.state.tree
        await saving.save_copy(run)
        return await asyncio.to_thread(run.copies.trees.overlay, tree, before, run.state.tree)
