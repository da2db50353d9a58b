"""A stopped run goes on: with the user's comments, or onto their newer files."""

import asyncio

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.handoffs import Intake
from dev3d_desktop.engine.job import READING, Job
from dev3d_desktop.engine.judging import last_build_turns
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.stages import merging
from dev3d_desktop.engine.stages.case import Author, Case
from dev3d_desktop.engine.stages.repairs import check_advice, have_builders_repair, rework, rework_job
from dev3d_desktop.engine.turn import take_turn

REPAIR_ROUNDS = 2


async def take_up(case: Case) -> ev.RunFinished:
    run, state = case.run, case.run.state
    request, key = state.follow_ups[-1], f"follow-up-{len(state.follow_ups)}"
    if "build" not in state.stages and "report" in state.stages:
        return await _answer(case, key, request.follow_up)
    _recall(case, key)
    author = list(case.authors.values())[-1]
    await run.checkpoint(f"{key}/start")
    if request.onto:
        await _move_onto(case, key, author, request.onto)
    await case.checker.begin()
    if request.follow_up:
        background = [] if author.last_turn else await case.background("research", "report")
        text = prompt("follow_up", text=request.follow_up) + check_advice(case)
        await rework(
            case, rework_job(case, key, author.role, author.last_turn, "working on your follow-up", text, background)
        )
    await have_builders_repair(case, key, REPAIR_ROUNDS)
    return (await case.verdict()).outcome()


async def _answer(case: Case, key: str, question: str) -> ev.RunFinished:
    """A run that was to change nothing goes on that way."""
    last = list(case.run.state.turns.values())
    earlier = next((turn.started for turn in reversed(last) if turn.started.turn_id != key), None)
    role = case.role(earlier.employee) if earlier else case.run.floor.company.roles[0]
    job = Job(key, role, "chat", "answering your follow-up", question, (), READING, earlier.turn_id if earlier else "")
    return ev.RunFinished(status="done", summary=(await take_turn(case.run, job)).text)


def _recall(case: Case, key: str) -> None:
    """What the earlier stages settled, from the log."""
    state = case.run.state
    for turn in state.turns.values():
        if turn.started.stage == "intake" and turn.finished and turn.finished.data:
            case.intake = Intake.model_validate(turn.finished.data)
    case.clarified = "".join(
        f"\n\nLater the user added: {each.follow_up}" for each in state.follow_ups[:-1] if each.follow_up
    )
    builders = list(last_build_turns(case.run, unless_under=key).items())
    solo = case.run.floor.staffed_pipeline("solo").stages[0].owners[0] if not builders else ""
    name, last_turn = (builders[-1][0], builders[-1][1].started.turn_id) if builders else (solo, "")
    case.authors[name] = Author(case.role(name), last_turn)


async def _move_onto(case: Case, key: str, author: Author, onto: str) -> None:
    run, state = case.run, case.run.state
    if f"{key}/from" not in state.saved:
        await run.record(ev.WorkSaved(key=f"{key}/from", tree=state.base))
    merged = await asyncio.to_thread(run.trees.merge, state.saved[f"{key}/from"].tree, onto, run.tree)
    if state.base != onto:
        await run.record(ev.WorkSaved(key="base", tree=onto))
    tree = merged.tree
    if merged.conflicts:
        sides = "the user's newer edits, which must stay, then this run's change"
        tree = await merging.resolve(case, f"{key}/merge", author.role, run.main, merged, sides)
    await run.put(f"{key}/moved", run.main, tree)
