"""Has the change judged, and sends it back for repair until its verdict is acceptable."""

from collections.abc import Sequence
from dataclasses import replace

from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, EditingAction, Repair
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages import proving
from dev3d_desktop.engine.stages.authors import Author, author_of
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.tools.table import BUILDING
from dev3d_desktop.engine.turn import background
from dev3d_desktop.engine.turn.loop import take_turn
from dev3d_desktop.engine.turn.spec import Section, TurnSpec

USUAL_ROUNDS = 2
SLOW_CHECK_S = 30


def next_action(state: RunState, rounds: int = USUAL_ROUNDS, repairer: Author | None = None) -> Action | None:
    """None once an acceptable verdict holds. Without a `repairer`, it goes to the author of what fails."""
    if action := proving.next_for_a_verdict(state):
        return action
    verdict = state.verdict
    if verdict.acceptable:
        return None
    if _repairs_in_a_row(state) >= rounds:
        raise Failed(verdict.summary)
    repairer = repairer or author_of(state, " ".join(each.name for each in verdict.failures), verdict.failure_output)
    return Repair(employee=repairer.employee, follows=repairer.last_turn)


async def repair(step: StepContext, action: Repair) -> None:
    turn = await repair_turn(step, action, revisions=_repairs_in_a_row(step.state) + 1)
    if step.step.stage == "integrate":
        turn = replace(turn, stage="integrate", prompt="build")
    await take_turn(step.run, turn)


async def repair_turn(step: StepContext, action: EditingAction, revisions: int) -> TurnSpec:
    verdict = step.state.verdict
    if verdict.changed:
        failures = [background.failures(verdict)]
        turn = await rework_turn(step, action, "fixing a failed check", prompt("repair"), failures)
    else:
        turn = await rework_turn(step, action, "trying again, since nothing changed", prompt("nothing_changed"))
    return replace(turn, revisions=revisions)


async def rework_turn(
    step: StepContext, action: EditingAction, purpose: str, request: str, sections: Sequence[Section] = ()
) -> TurnSpec:
    """A turn that goes back to the change, in its author's own conversation if they have one."""
    if not action.follows:
        sections = [*await step.background("research", "architect", "build", "report", show="code"), *sections]
    turn = step.turn(action.employee, "build", purpose, f"## Now\n{request}")
    return replace(turn, sections=sections, tools=BUILDING, follows=action.follows, revisions=1)


def check_advice(state: RunState) -> str:
    if not state.check or not state.check.checks:
        return prompt("no_check")
    checks = " and ".join(f"`{check}`" for check in state.check.checks)
    seconds = max([state.check.usual_seconds, *(each.result.seconds for each in state.checks)])
    slowness = [prompt("slow_check", seconds=round(seconds))] if seconds > SLOW_CHECK_S else []
    return " ".join([prompt("has_check", checks=checks), *slowness, prompt("witness")])


def _repairs_in_a_row(state: RunState) -> int:
    repairs = 0
    for step in state.current_steps:
        if step.result.verdict and step.result.verdict.acceptable:
            repairs = 0
        elif isinstance(step.action, Repair) and step.status != "open":
            repairs += 1
    return repairs
