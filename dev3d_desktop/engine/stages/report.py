"""The closing prose. The engine's own facts stand beside it, and it changes none of them."""

from dataclasses import replace

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action
from dev3d_desktop.engine.stages import planning, repairs
from dev3d_desktop.engine.stages.step_context import DECISIONS, StepContext
from dev3d_desktop.engine.turn.loop import take_turn

FILES_NAMED = 40


def next_action(state: RunState, stage: Stage) -> Action | None:
    if state.pipeline.stage("build") and (action := repairs.next_action(state)):
        return action
    return planning.lead_once(state, stage)


async def report(step: StepContext) -> None:
    if step.state.pipeline.stage("build"):
        verdict = step.state.verdict
        facts = f"## Facts\n{verdict.summary}\nFiles changed: {', '.join(verdict.changed[:FILES_NAMED])}"
        turn = step.leaders_turn("writing the report", facts)
    else:
        turn = replace(step.leaders_turn("writing the answer"), prompt="answer")
    sections = await step.background("research", *DECISIONS, "build", "review", "test", show="nothing")
    reply = await take_turn(step.run, replace(turn, sections=sections))
    step.hand_on(turn.role.id, reply.text)
