"""One engineer's attempts at the whole change. A model may repair its own work; the next model starts clean."""

from dataclasses import replace
from itertools import pairwise

from dev3d_desktop.domain.handoffs import Task
from dev3d_desktop.domain.intent import is_question
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, Build, ChooseAttempt, Step, StepResult
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages import ladder, proving, staffing
from dev3d_desktop.engine.stages.hand_edits import with_hand_edits
from dev3d_desktop.engine.stages.merging import planned_tasks
from dev3d_desktop.engine.stages.repairs import check_advice, repair_turn
from dev3d_desktop.engine.stages.step_context import DECISIONS, StepContext
from dev3d_desktop.engine.tools.table import BUILDING, BUILDING_ALONE
from dev3d_desktop.engine.turn.loop import take_turn
from dev3d_desktop.engine.turn.rating import rate
from dev3d_desktop.engine.turn.spec import Section, TurnSpec


def next_action(state: RunState) -> Action | None:
    """Each attempt is judged, and then a choice is made of what follows it."""
    if answer(state):
        return None
    attempts = state.finished(Build)
    last = attempts[-1] if attempts else None
    choices = [step for step in state.finished(ChooseAttempt) if not last or step.number > last.number]
    if choices and choices[-1].result.next_attempt:
        return choices[-1].result.next_attempt
    if last and last.status == "done" and (action := proving.next_for_a_verdict(state)):
        return action
    if not last or not choices:
        return ChooseAttempt()
    if last.status == "failed":
        raise Failed(last.result.failure)
    is_left_to_integration = state.verdict.changed and state.pipeline.stage("integrate")
    if not state.verdict.acceptable and not is_left_to_integration:
        raise Failed(state.verdict.summary)
    return None


def answer(state: RunState) -> str:
    """What the engineer said, if they changed nothing because the brief was a question. Otherwise empty."""
    attempts = state.finished(Build)
    if not attempts or attempts[-1].status != "done" or attempts[-1].result.tree != state.base:
        return ""
    may_be_question = is_question(state.brief) or (state.chosen and state.chosen.may_be_question)
    return state.reply_of(attempts[-1]).text if may_be_question else ""


async def build(step: StepContext, action: Build) -> None:
    earlier = step.state.finished(Build)
    if action.way == "repair":
        turn = replace(await repair_turn(step, action, len(earlier)), files=_first_turn(step).files)
    else:
        fresh_starts = _fresh_starts([*(each.action for each in earlier), action])
        turn = replace(_first_turn(step), sections=await _sections(step), revisions=len(earlier))
        turn = replace(turn, fresh_starts=fresh_starts)
    tools = BUILDING_ALONE if staffing.may_call_company(step.state) else BUILDING
    await take_turn(step.run, replace(turn, tools=tools, route=ladder.route_for(step.state, action)))


async def choose_attempt(step: StepContext) -> StepResult:
    state = step.state
    turn = _first_turn(step)
    attempts = state.finished(Build)
    if not attempts:
        step.closing_events.append(await ladder.plan(step, turn))
        return StepResult(next_attempt=Build(employee=turn.role.id, way="first"))
    last = attempts[-1]
    attempts_left = step.stage.rounds + 1 - len(attempts)
    was_judged = last.status == "done"
    is_solved = was_judged and state.verdict.acceptable
    moves_up = not is_solved and await ladder.should_move_up(step, turn, last, attempts_left)
    if was_judged and (moves_up or not attempts_left or (is_solved and state.verdict.passes)):
        await _rate_the_rung(step, attempts, success=is_solved)
    if is_solved:
        return StepResult()
    clean = await with_hand_edits(step.run, attempts[0].tree, since=attempts[0].number)
    if moves_up:
        return StepResult(next_attempt=Build(employee=turn.role.id, way="next_rung"), tree=clean)
    if not was_judged or not attempts_left:
        return StepResult(tree=await _work_to_keep(step, attempts, clean))
    if await _needs_a_fresh_start(step, attempts):
        return StepResult(next_attempt=Build(employee=turn.role.id, way="afresh"), tree=clean)
    return StepResult(next_attempt=Build(employee=turn.role.id, way="repair", follows=last.turn_id))


def _task(state: RunState) -> Task | None:
    return next(iter(planned_tasks(state)), None)


def _first_turn(step: StepContext) -> TurnSpec:
    """Without its background, which takes time to find."""
    task = _task(step.state)
    if task:
        turn = step.turn(task.engineer, "build", "building the change", f"## Your task\n{task}")
        return replace(turn, advice=check_advice(step.state), files=len(task.files))
    if is_question(step.state.brief):
        turn = step.leaders_turn("answering the question")
        return replace(turn, advice=prompt("question"), is_question=True)
    return replace(step.leaders_turn("building the change"), advice=check_advice(step.state))


async def _sections(step: StepContext) -> list[Section]:
    about = "\n".join([*(each.text for each in step.state.words), str(_task(step.state) or "")])
    return await step.background("research", *DECISIONS, show="code", about=about)


def _fresh_starts(attempts: list[Build]) -> int:
    """How often the present model has started again."""
    count = 0
    for attempt in attempts:
        if attempt.way == "afresh":
            count += 1
        elif attempt.way == "next_rung":
            count = 0
    return count


async def _needs_a_fresh_start(step: StepContext, attempts: list[Step[Build]]) -> bool:
    """A tiny model only repeats a reply that it can see, so it starts again while there is other code to show it."""
    turn = step.state.turns[attempts[-1].turn_id]
    is_tiny = await step.is_tiny(turn.model)
    if not is_tiny or turn.started.edits != "blocks" or attempts[-1].action.way == "repair":
        return False
    glimpses_used = _fresh_starts([each.action for each in attempts]) + 1
    return any(len(section.glimpses) > glimpses_used for section in await _sections(step))


async def _rate_the_rung(step: StepContext, attempts: list[Step[Build]], *, success: bool) -> None:
    """A model is rated once, with the cost of all its attempts."""
    cost_usd = 0.0
    for attempt in attempts:
        if attempt.action.way == "next_rung":
            cost_usd = 0
        if turn := step.state.turns.get(attempt.turn_id):
            cost_usd += turn.cost_usd
    await rate(step.run, step.state.turns[attempts[-1].turn_id], "check", success=success, cost_usd=cost_usd)


async def _work_to_keep(step: StepContext, attempts: list[Step[Build]], clean: str) -> str:
    """If the last attempt started clean and changed nothing, an earlier one's work is better than none."""
    set_aside = [
        attempt
        for attempt, following in pairwise(attempts)
        if following.action.way != "repair" and attempt.result.tree != attempts[0].tree
    ]
    if step.tree != clean or not set_aside:
        return step.tree
    return await with_hand_edits(step.run, set_aside[-1].result.tree, since=set_aside[-1].number)
