"""A stopped run goes on: with the user's comments, or onto their newer files. This takes the pipeline's place."""

import asyncio
from dataclasses import replace

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.intent import is_question
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, AnswerFollowUp, FollowUp, MoveBack, MoveOnto, Resolve, StepResult
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.stages import merging, repairs
from dev3d_desktop.engine.stages.authors import last_builder
from dev3d_desktop.engine.stages.hand_edits import with_hand_edits
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.tools.table import READING
from dev3d_desktop.engine.turn import background
from dev3d_desktop.engine.turn.loop import take_turn
from dev3d_desktop.engine.turn.mentions import mention_warnings, mentioned_files
from dev3d_desktop.engine.turn.spec import Section
from dev3d_desktop.workspace.git import printable


def next_action(state: RunState) -> Action | None:
    """None once the request itself has been worked on. The change is then judged like any other."""
    if state.follow_ups[-1].onto:
        return _next_in_update(state)
    if not changes_files(state):
        return None if state.finished(AnswerFollowUp) else AnswerFollowUp()
    if state.finished(FollowUp):
        return None
    builder = last_builder(state)
    return FollowUp(employee=builder.employee, follows=builder.last_turn)


def changes_files(state: RunState) -> bool:
    """Whether the run's pipeline builds, or might have."""
    return bool(state.pipeline.stage("build") or state.pipeline.choices or state.head != state.base)


def answer(state: RunState) -> str:
    """The reply, if the follow-up was a question and there is no change to judge. Otherwise empty."""
    for step in state.finished(AnswerFollowUp):
        return state.reply_of(step).text
    for worked in state.finished(FollowUp):
        if worked.result.tree == state.base and is_question(state.follow_ups[-1].follow_up):
            return state.reply_of(worked).text
    return ""


async def work_on(step: StepContext, action: FollowUp) -> None:
    text = step.state.follow_ups[-1].follow_up
    sections = await _attached(step, text)
    if action.follows:
        sections.append(await background.new_code(step.run, text, step.tree, action.follows, sections))
    request = f"{prompt('follow_up')}\n\n{repairs.check_advice(step.state)}"
    turn = await repairs.rework_turn(step, action, "working on your follow-up", request, sections)
    await take_turn(step.run, replace(turn, is_question=is_question(text)))


async def answer_follow_up(step: StepContext) -> None:
    state = step.state
    earlier = [turn.started for turn in state.turns.values() if turn.started.turn_id != step.step.turn_id]
    employee = earlier[-1].employee if earlier else state.pipeline.stages[0].owners[0]
    turn = replace(
        step.turn(employee, "chat", "answering your follow-up", prompt("answer_follow_up")),
        sections=await _attached(step, state.follow_ups[-1].follow_up),
        tools=READING,
        follows=earlier[-1].turn_id if earlier else "",
    )
    await take_turn(step.run, turn)


async def move_onto(step: StepContext, action: MoveOnto) -> StepResult:
    onto = step.state.follow_ups[-1].onto
    labels = ("newer edits in the project", "this run's change")
    merged = await asyncio.to_thread(step.run.copies.trees.merge, action.old_base, onto, step.tree, labels)
    step.closing_events.append(ev.WorkSaved(key="base", tree=onto))
    return StepResult(tree=merged.tree, conflicts=tuple(map(printable, merged.conflicts)))


async def move_back(step: StepContext) -> StepResult:
    moved = step.state.finished(MoveOnto)[-1]
    why = step.state.finished(Resolve)[-1].result.failure
    step.closing_events.append(ev.WorkSaved(key="base", tree=moved.action.old_base))
    tree = await with_hand_edits(step.run, moved.tree, since=moved.number)
    return StepResult(tree=tree, failure=f"{why} The change is as it was, and you can try again.")


def _next_in_update(state: RunState) -> Action | None:
    moves = state.finished(MoveOnto)
    if not moves:
        return MoveOnto(old_base=state.base)
    if any(step.status == "failed" for step in state.finished(Resolve)):
        return None if state.finished(MoveBack) else MoveBack()
    return merging.next_resolve(state, moves[-1], last_builder(state).employee)


async def _attached(step: StepContext, text: str) -> list[Section]:
    """The follow-up's @paths, as the run has left them."""
    warnings = await mention_warnings(step.run, text, step.tree)
    since = step.state.events[step.state.events.index(step.state.follow_ups[-1]) :]
    said = {event.text for event in since if isinstance(event, ev.Warned)}
    await step.run.record(*(warning for warning in warnings if warning.text not in said))
    return await mentioned_files(step.run, text, step.tree)
