"""The intake stage: restates the brief, asks the user at most one question, and may propose a pipeline."""

from dataclasses import replace

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.handoffs import Intake, Triage, bullets
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, AskUser, Lead
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.stages import staffing
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.turn.loop import take_handoff

QUESTION_KEY = "intake/question"
_NOT_A_QUESTION = ("", "none", "n/a", "no", "null", "empty")


def next_action(state: RunState, stage: Stage) -> Action | None:
    turns_taken = len(state.finished(Lead, stage.kind))
    if not turns_taken:
        return Lead()
    intake = state.handoff_of(stage.kind, Intake)
    if turns_taken > 1 or not intake or not _has_a_question(intake):
        return None
    return Lead() if state.finished(AskUser) else AskUser(question=intake.question)


async def take_in(step: StepContext) -> None:
    choices = staffing.choices(step.state)
    is_second_turn = bool(step.state.finished(Lead, "intake"))
    assignment = []
    if choices:
        assignment.append(prompt("triage", pipelines=bullets(f"{each.id}: {each.description}" for each in choices)))
    if is_second_turn:
        assignment.append(prompt("answered"))
    turn = replace(
        step.leaders_turn("taking in the brief", "\n\n".join(assignment)),
        sections=await step.background(),
        choices={"pipeline": [each.id for each in choices]} if choices else {},
    )
    intake = await take_handoff(step.run, turn, Triage if choices else Intake)
    if is_second_turn or not _has_a_question(intake):
        step.hand_on(turn.role.id, str(intake))


async def ask_user(step: StepContext, action: AskUser) -> None:
    await step.run.user.answers(QUESTION_KEY, step.stage.owners[0], action.question)


def _has_a_question(intake: Intake) -> bool:
    return intake.question.rstrip(" .").lower() not in _NOT_A_QUESTION
