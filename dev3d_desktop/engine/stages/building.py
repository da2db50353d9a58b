"""The build stage: one engineer up the ladder, or several at once in copies of their own."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Role, Stage
from dev3d_desktop.domain.handoffs import Task, bullets
from dev3d_desktop.domain.intent import is_question
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.dispatch import catalog_of
from dev3d_desktop.engine.job import CALL_COMPANY, Job
from dev3d_desktop.engine.judging import judge
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stages import ladder, merging
from dev3d_desktop.engine.stages.case import DECISIONS, Built, Case
from dev3d_desktop.engine.stages.repairs import check_advice, repair_job
from dev3d_desktop.engine.stops import CompanyCalled, Failed, Pause
from dev3d_desktop.engine.turn import take_turn


async def build(case: Case, stage: Stage) -> None:
    tasks = case.tasks.in_order() if case.tasks else []
    if len(tasks) > 1:
        await _build_together(case, tasks)
    else:
        engineer = case.role(tasks[0].engineer if tasks else stage.owners[0])
        job = await _job(case, case.build_key, engineer, tasks[0] if tasks else None, case.run.tree)
        await _build_alone(case, job, stage.rounds + 1)
        if case.answer:
            return
        verdict = await case.verdict()
        if not verdict.changed or (verdict.failing and not case.pipeline.stage("integrate")):
            raise Failed(verdict.failure())
    if stage is not case.pipeline.stages[-1]:
        turns = case.run.state.turns
        said = [f"{a.role.name}: {done.text}" for a in case.authors.values() if (done := turns[a.last_turn].finished)]
        await case.hand_on("build", next(iter(case.authors.values())).role, bullets(said), stage)


async def _job(case: Case, key: str, engineer: Role, task: Task | None, tree: str) -> Job:
    alone = not case.tasks or len(case.tasks.tasks) == 1
    brief = case.run.state.brief
    about = str(task) if task and not alone else f"{brief}{case.clarified}\n{task or ''}"
    handoffs = ["research", *DECISIONS, *([] if alone else ["architect"])]
    sections = await case.background(*handoffs, show="code", about=about, tree=tree)
    asks = not task and is_question(brief)
    assignment = f"\n\n## Your task\n{task}" if task else ""
    assignment += "" if alone else f"\n{prompt('together')}"
    return Job(
        key,
        engineer,
        "build",
        "answering the question" if asks else "building the change" if alone or not task else f"building {task.id}",
        f"{case.goal}{assignment}",
        sections,
        case.builder_tools,
        advice=prompt("question") if asks else check_advice(case),
        is_question=asks,
        about=task.instructions if task and not alone else brief,
        files=len(task.files) if task else 0,
    )


async def _build_alone(case: Case, first: Job, attempts: int) -> None:
    """A rung may repair its own work. The next rung starts from clean files."""
    run, start = case.run, case.run.tree
    rungs = await ladder.plan_rungs(case, first)
    job, rung_cost, earlier_work = replace(ladder.on_rung(first, rungs, 0), key=f"{first.key}/1"), 0.0, start
    for number in range(1, attempts + 1):
        stopped = None
        try:
            await take_turn(run, job)
        except Failed as failure:
            stopped = failure
        await run.checkpoint(job.key)
        await case.credit(job.role, job.key, start, run.tree)
        turn = run.state.turns[job.key]
        if turn.succeeded_with(CALL_COMPANY):
            raise CompanyCalled
        if case.may_answer and turn.finished and not stopped and run.tree == run.state.base:
            case.answer = turn.finished.text
            return
        rung_cost += turn.cost_usd
        verdict = None if stopped else await case.verdict()
        solved = bool(verdict and verdict.acceptable)
        following = (
            None if solved else await ladder.next_rung(case, first, rungs, turn, attempts - number, bool(stopped))
        )
        if verdict and (verdict.comparisons or not solved) and (solved or following or number == attempts):
            await judge(run, turn, "check", success=solved, cost_usd=rung_cost)
        if solved:
            return
        key = f"{first.key}/{number + 1}"
        if following:
            earlier_work = run.tree if run.tree != start else earlier_work
            await run.put(f"{key}/clean", run.main, start)
            job, rung_cost = replace(following, key=key, revisions=number), 0.0
        elif verdict and number < attempts and await _needs_a_fresh_start(run, job, turn):
            earlier_work = run.tree if run.tree != start else earlier_work
            await run.put(f"{key}/afresh", run.main, start)
            job = ladder.afresh(replace(job, key=key), turn)
        elif verdict and number < attempts:
            repair = repair_job(case, key, job.role, job.key, verdict, number)
            job = ladder.on_same_rung(replace(repair, files=job.files), turn)
        else:
            if run.tree == start and earlier_work != start:
                await run.put(f"{first.key}/kept", run.main, earlier_work)
            if stopped:
                raise stopped
            return


async def _needs_a_fresh_start(run: Run, last: Job, turn: TurnState) -> bool:
    """A tiny model only repeats a reply that it can see, so it starts again while there is other code to show it."""
    if not any(len(each.glimpses) > last.fresh_starts + 1 for each in last.sections):
        return False
    models = (await catalog_of(run.services, demo=run.state.demo)).models
    return turn.started.edits == "blocks" and any(model.is_tiny for model in models if model.id == turn.model)


async def _build_together(case: Case, tasks: list[Task]) -> None:
    run, base = case.run, case.run.tree
    keys = {task.id: f"build/task/{task.id}" for task in tasks}
    building: dict[str, asyncio.Task[Built]] = {}
    desks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def needed_by(task: Task) -> set[str]:
        return {*task.after, *(each for other in tasks if other.id in task.after for each in needed_by(other))}

    async def build_one(task: Task) -> Built:
        key, copy, start = keys[task.id], merging.task_copy(case, task.id), base
        for earlier in [await building[other.id] for other in tasks if other.id in needed_by(task)]:
            start = await merging.merge_in(case, f"{key}/after/{earlier.task}", copy, start, earlier)
        if key not in run.state.saved:
            if f"{key}/start" not in run.state.saved:
                await asyncio.to_thread(copy.free)  # it may hold a half-merged state from resolving a conflict
                await run.record(ev.WorkSaved(key=f"{key}/start", tree=start))
            run.make(copy, start)
            async with desks[task.engineer]:
                job = await _job(case, key, case.role(task.engineer), task, start)
                await take_turn(run, replace(job, copy=copy, start=start))
        end = await run.save(key, copy)
        run.in_background(asyncio.to_thread(copy.free))
        return Built(task.id, start, end)

    for task in tasks:
        building[task.id] = asyncio.create_task(build_one(task))
    try:
        finished = await _all_of(building.values())
    except (Failed, Pause, asyncio.CancelledError):
        if run.state.stages["build"] != "done":  # else this is a replay, and the main copy holds later work
            await merging.salvage(case, keys)
        raise
    for task, built in zip(tasks, finished, strict=True):
        case.built.append(built)
        await case.credit(case.role(task.engineer), keys[task.id], built.start, built.end)


async def _all_of(builds: Iterable[asyncio.Task[Built]]) -> list[Built]:
    """One builder's trouble does not throw away calls that the others have paid for. A pause outranks a failure."""
    results = await asyncio.gather(*builds, return_exceptions=True)
    if troubles := [each for each in results if isinstance(each, BaseException)]:
        raise next((each for each in troubles if not isinstance(each, Failed)), troubles[0])
    return [each for each in results if isinstance(each, Built)]
