"""Several engineers build the technical plan's tasks at the same time, each in a copy of its own."""

from dataclasses import replace

from dev3d_desktop.domain.handoffs import Task
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, BuildTask
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages import merging
from dev3d_desktop.engine.stages.repairs import check_advice
from dev3d_desktop.engine.stages.step_context import DECISIONS, StepContext
from dev3d_desktop.engine.tools.table import BUILDING
from dev3d_desktop.engine.turn.loop import take_turn


def next_action(state: RunState) -> Action | None:
    """One builder's failure stops only the tasks that wait for theirs. The stage fails once the rest have ended."""
    for task in merging.planned_tasks(state):
        if action := _next_on(state, task):
            return action
    failed = [step for step in state.current_steps if step.action.task and step.status == "failed"]
    if failed and not state.open_steps:
        raise Failed(failed[0].result.failure)
    return None


async def build_task(step: StepContext, action: BuildTask) -> None:
    task = next(each for each in merging.planned_tasks(step.state) if each.id == action.task)
    turn = replace(
        step.turn(action.employee, "build", f"building {task.id}", f"## Your task\n{task}\n{prompt('together')}"),
        sections=await step.background("research", *DECISIONS, "architect", show="code", about=str(task)),
        tools=BUILDING,
        advice=check_advice(step.state),
        about=task.instructions,
        files=len(task.files),
    )
    await take_turn(step.run, turn)


def _next_on(state: RunState, task: Task) -> Action | None:
    own_steps = [step for step in state.current_steps if step.action.task == task.id]
    if any(step.status != "done" or isinstance(step.action, BuildTask) for step in own_steps):
        return None
    built = {step.action.task for step in state.finished(BuildTask) if step.status == "done"}
    if not built.issuperset(task.after):
        return None
    if task.after and (action := merging.next_in_merge(state, task.id)):
        return action
    at_work = {step.action.employee for step in state.open_steps if isinstance(step.action, BuildTask)}
    return None if task.engineer in at_work else BuildTask(task=task.id, employee=task.engineer)
