"""The integrate stage, and merging in general. The engine merges; a person is paid only for a conflict or a repair."""

import asyncio
from dataclasses import replace

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.handoffs import Task, TechnicalPlan
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, BaseAction, BuildTask, Merge, Repair, Resolve, Step, StepResult
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages import repairs
from dev3d_desktop.engine.stages.authors import Author
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.tools.table import EDITING
from dev3d_desktop.engine.turn.loop import take_turn
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.trees import CONFLICT_MARKER, Merged


def planned_tasks(state: RunState) -> list[Task]:
    """Each comes after those that it waits for."""
    planned = state.handoff_of("architect", TechnicalPlan)
    return planned.in_order() if planned else []


def next_action(state: RunState, stage: Stage) -> Action | None:
    if state.finished(BuildTask) and (action := next_in_merge(state, "")):
        return action
    if state.verdict_holds and not state.verdict.changed:
        raise Failed(state.verdict.summary)
    earlier = state.finished(Repair, stage.kind)
    integrator = Author(stage.owners[0], earlier[-1].turn_id if earlier else "")
    return repairs.next_action(state, stage.rounds, integrator)


def next_in_merge(state: RunState, task: str) -> Action | None:
    """None once a task has all the work that it waits for; or, with no task, once the run has that of every task."""
    merges = [step for step in state.finished(Merge) if step.action.task == task]
    if not merges:
        return Merge(task=task)
    last = merges[-1]
    if not last.result.conflicts:
        return None
    integrate = state.pipeline.stage("integrate")
    assert integrate
    return next_resolve(state, last, integrate.owners[0]) or Merge(task=task, after=last.result.stopped_at)


def next_resolve(state: RunState, merge: Step[BaseAction], employee: str) -> Resolve | None:
    """None once the conflicts that this step left are gone."""
    task = merge.action.task
    tries = [step for step in state.finished(Resolve) if step.action.task == task and step.number > merge.number]
    if not (tries[-1] if tries else merge).result.conflicts:
        return None
    return Resolve(
        task=task,
        employee=employee,
        follows=tries[-1].turn_id if tries else "",
        conflicts=merge.result.conflicts,
        with_task=merge.result.stopped_at,
    )


async def merge(step: StepContext, action: Merge) -> StepResult:
    built = {each.action.task: each for each in step.state.finished(BuildTask)}
    sources = _sources(planned_tasks(step.state), action.task)
    if action.after:
        sources = sources[sources.index(action.after) + 1 :]
    tree = step.tree
    for source in sources:
        merged = await _with_task(step.run, tree, built[source], built[source].result.tree)
        tree = merged.tree
        if merged.conflicts:
            return StepResult(tree=tree, conflicts=tuple(map(printable, merged.conflicts)), stopped_at=source)
    return StepResult(tree=tree)


async def resolve(step: StepContext, action: Resolve) -> StepResult:
    """A first try that leaves markers gets a second."""
    names = ", ".join(action.conflicts)
    sides = "the user's newer edits, which must stay, then this run's change"
    if action.with_task:
        sides = f"the work merged so far, then the task '{action.with_task}'"
    request = f"## Now\n{prompt('conflict', files=names, sides=sides)}"
    turn = step.turn(action.employee, "integrate", "resolving a conflict", request)
    turn = replace(turn, tools=EDITING, files=len(action.conflicts))
    if action.follows:
        turn = replace(turn, follows=action.follows, revisions=1)
    else:
        # A file that the brief names would be shown as it was before the merge.
        sections = [each for each in await step.background("architect") if each.name not in action.conflicts]
        turn = replace(turn, sections=sections)
    await take_turn(step.run, turn)
    still_marked = await _still_marked(step, action.conflicts)
    if still_marked and action.follows:
        raise Failed(f"The conflict in {names} was not resolved.")
    return StepResult(conflicts=still_marked)


async def unmerged_work(run: RunContext) -> str:
    """The run's files with all that its tasks have built, finished or not. Empty if no task awaits a merge."""
    state = run.state
    if any(isinstance(step.action, Merge) and not step.action.task for step in state.current_steps):
        return ""
    builds = {step.action.task: step for step in state.current_steps if isinstance(step.action, BuildTask)}
    if not builds:
        return ""
    tree = state.tree
    for build in [builds[task.id] for task in planned_tasks(state) if task.id in builds]:
        end = build.result.tree or await run.copies.snapshot(run.copies.named(build.copy_name))
        if end:
            tree = (await _with_task(run, tree, build, end)).tree
    return tree


def _sources(tasks: list[Task], into: str) -> list[str]:
    """In order: the tasks that this one waits for, directly or not. With no task, all of them."""
    if not into:
        return [task.id for task in tasks]
    needed = {into}
    for task in reversed(tasks):
        if task.id in needed:
            needed.update(task.after)
    return [task.id for task in tasks if task.id in needed - {into}]


async def _with_task(run: RunContext, ours: str, build: Step[BaseAction], end: str) -> Merged:
    labels = ("the work merged so far", f"the task {build.action.task}")
    return await asyncio.to_thread(run.copies.trees.merge, build.tree, ours, end, labels)


async def _still_marked(step: StepContext, conflicts: tuple[str, ...]) -> tuple[str, ...]:
    copies = step.run.copies
    tree = await copies.snapshot(step.copy) or step.tree
    paths = [path for path in await copies.files_of(tree) if printable(path) in conflicts]
    texts = await asyncio.to_thread(copies.trees.texts, tree, paths)
    return tuple(printable(path) for path, text in texts.items() if CONFLICT_MARKER.search(text))
