"""The stages in which one person thinks and hands on a result: plan, research, design and architect."""

from dataclasses import replace

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.handoffs import Design, Plan, Research, TechnicalPlan, bullets
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, Lead
from dev3d_desktop.engine.stages.step_context import DECISIONS, StepContext
from dev3d_desktop.engine.tools.table import PLANNING, READING, RESEARCHING
from dev3d_desktop.engine.turn.loop import take_handoff


def lead_once(state: RunState, stage: Stage) -> Action | None:
    """For a stage that is a single turn by its first owner."""
    return None if state.finished(Lead, stage.kind) else Lead()


async def plan(step: StepContext) -> None:
    turn = replace(step.leaders_turn("planning the work"), sections=await step.background())
    step.hand_on(turn.role.id, str(await take_handoff(step.run, turn, Plan)))


def why_no_research(state: RunState) -> str:
    planned = state.handoff_of("plan", Plan)
    return "the plan needs no research" if planned and not planned.needs_research else ""


async def research(step: StepContext) -> None:
    sections = await step.background("plan", show="code")
    turn = replace(step.leaders_turn("researching"), sections=sections, tools=RESEARCHING)
    step.hand_on(turn.role.id, str(await take_handoff(step.run, turn, Research)))


def why_no_design(state: RunState) -> str:
    planned = state.handoff_of("plan", Plan)
    return "nothing that a user sees changes" if planned and not planned.needs_design else ""


async def design(step: StepContext) -> None:
    sections = await step.background("research", *DECISIONS)
    turn = replace(step.leaders_turn("designing"), sections=sections, tools=READING)
    step.hand_on(turn.role.id, str(await take_handoff(step.run, turn, Design)))


async def architect(step: StepContext) -> None:
    build = step.state.pipeline.stage("build")
    assert build
    staff = bullets(f"{each} ({step.role(each).title})" for each in build.owners)
    turn = replace(
        step.leaders_turn("writing the technical plan", f"## Engineers\n{staff}"),
        sections=await step.background("research", *DECISIONS, show="code"),
        tools=PLANNING,
        choices={"engineer": build.owners},
    )
    planned = await take_handoff(step.run, turn, TechnicalPlan)
    engineers = tuple(dict.fromkeys(task.engineer for task in planned.tasks))
    step.hand_on(turn.role.id, str(planned), to=engineers)
