"""The build stage. One engineer makes `attempts` at the whole change, or several build `tasks` at the same time."""

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.handoffs import bullets
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, HandOn
from dev3d_desktop.engine.stages import attempts, tasks
from dev3d_desktop.engine.stages.authors import authors
from dev3d_desktop.engine.stages.merging import planned_tasks
from dev3d_desktop.engine.stages.step_context import StepContext


def next_action(state: RunState, stage: Stage) -> Action | None:
    if len(planned_tasks(state)) > 1:
        action = tasks.next_action(state)
    else:
        action = attempts.next_action(state)
    if action or state.open_steps:
        return action
    is_last = stage == state.pipeline.stages[-1] or attempts.answer(state)
    return None if is_last or state.finished(HandOn) else HandOn()


async def hand_on(step: StepContext) -> None:
    builders = list(authors(step.state).values())
    said = []
    for builder in builders:
        if finished := step.state.turns[builder.last_turn].finished:
            said.append(f"{step.role(builder.employee).name}: {finished.text}")
    step.hand_on(builders[0].employee, bullets(said))
