"""A stopped run goes on: with the user's comments, or onto their newer files."""

import asyncio
from dataclasses import replace

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.intent import is_question
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.engine.job import READING, Job, Section
from dev3d_desktop.engine.judging import last_build_turns
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stages import context, merging, planning
from dev3d_desktop.engine.stages.case import Author, Case
from dev3d_desktop.engine.stages.mentions import mentioned_files, warn_of_mentions
from dev3d_desktop.engine.stages.repairs import check_advice, have_builders_repair, rework, rework_job
from dev3d_desktop.engine.stops import Failed
from dev3d_desktop.engine.turn import take_turn

REPAIR_ROUNDS = 2


async def take_up(case: Case) -> None:
    run, state = case.run, case.run.state
    request, key = state.follow_ups[-1], _key(state)
    case.prefix = f"{key}/"
    _recall(case, key)
    author = list(case.authors.values())[-1]
    await run.checkpoint(f"{key}/start")
    if request.onto:
        await _move_onto(case, key, author, request.onto)
    await case.checker.begin()
    if request.follow_up:
        background = await _attached(run, request.follow_up)
        if author.last_turn:
            background.append(await context.new_code(run, request.follow_up, author.last_turn, background))
        else:
            background += await case.background("research", "report", show="code", about=request.follow_up)
        text = "\n\n".join((prompt("follow_up", text=request.follow_up), check_advice(case)))
        job = rework_job(case, key, author.role, author.last_turn, "working on your follow-up", text, background)
        asks = is_question(request.follow_up)
        said = await rework(case, replace(job, is_question=asks))
        if asks and run.tree == state.base:
            case.answer = said
            return
        case.clarified += _addition(request)  # whoever repairs, reviews or tests it must know of it too
    await have_builders_repair(case, key, REPAIR_ROUNDS)


def stages_owed(case: Case) -> list[Stage]:
    """A follow-up is no way round a review or QA that the run never passed."""
    state = case.run.state
    earlier = RunState.of(state.id, state.events[: state.events.index(state.follow_ups[-1])])
    gates = [stage for stage in case.pipeline.stages if stage.kind in ("review", "test")]
    if earlier.stages.get("review") == "done" and state.follow_ups[-1].follow_up:
        case.remarks.append("The follow-up was not reviewed.")
    return [stage for stage in gates if earlier.stages.get(stage.kind) != "done"]


def _key(state: RunState) -> str:
    return f"follow-up-{len(state.follow_ups)}"


async def answer(case: Case) -> ev.RunFinished:
    """A run that was to change nothing goes on that way."""
    key, question = _key(case.run.state), case.run.state.follow_ups[-1].follow_up
    last = list(case.run.state.turns.values())
    earlier = next((turn.started for turn in reversed(last) if turn.started.turn_id != key), None)
    role = case.role(earlier.employee) if earlier else case.run.floor.company.roles[0]
    attached, follows = await _attached(case.run, question), earlier.turn_id if earlier else ""
    job = Job(key, role, "chat", "answering your follow-up", question, attached, READING, follows)
    return ev.RunFinished(status="done", summary=(await take_turn(case.run, job)).text)


async def _attached(run: Run, follow_up: str) -> list[Section]:
    """Its @paths, as the run has left them."""
    await warn_of_mentions(run, follow_up, run.tree)
    return await mentioned_files(run, follow_up, run.tree)


def _recall(case: Case, key: str) -> None:
    """What the earlier stages settled, from the log."""
    planning.recall_intake(case)
    case.clarified += "".join(map(_addition, case.run.state.follow_ups[:-1]))
    for name, turn in last_build_turns(case.run, unless_under=key).items():
        case.authors[name] = Author(case.role(name), turn.started.turn_id)
    if not case.authors and (build := case.pipeline.stage("build") or case.run.floor.pipelines["solo"].stages[0]):
        case.authors[build.owners[0]] = Author(case.role(build.owners[0]), "")


def _addition(request: ev.RunResumed) -> str:
    return f"\n\nLater the user added: {request.follow_up}" if request.follow_up else ""


async def _move_onto(case: Case, key: str, author: Author, onto: str) -> None:
    run, state = case.run, case.run.state
    if f"{key}/from" not in state.saved:
        await run.record(ev.WorkSaved(key=f"{key}/from", tree=state.base))
    labels = ("newer edits in the project", "this run's change")
    merged = await asyncio.to_thread(run.trees.merge, state.saved[f"{key}/from"].tree, onto, run.tree, labels)
    if state.base != onto:
        await run.record(ev.WorkSaved(key="base", tree=onto))
    tree = merged.tree
    if merged.conflicts:
        sides = "the user's newer edits, which must stay, then this run's change"
        try:
            tree = await merging.resolve(case, f"{key}/merge", author.role, run.main, merged, sides)
        except Failed as failure:
            await run.put(f"{key}/restored", run.main, state.saved[f"{key}/start"].tree)
            await run.record(ev.WorkSaved(key="base", tree=state.saved[f"{key}/from"].tree))
            raise Failed(f"{failure} The change is as it was, and you can try again.") from failure
    await run.put(f"{key}/moved", run.main, tree)
