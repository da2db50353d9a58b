"""The integrate stage. The engine merges; a person is paid only for a conflict or a failed check."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from dev3d_desktop.domain.company import Role, Stage
from dev3d_desktop.engine.job import EDITING, Job
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.stages.case import Built, Case
from dev3d_desktop.engine.stages.repairs import repair_job, repair_until_acceptable
from dev3d_desktop.engine.stops import Failed
from dev3d_desktop.engine.turn import take_turn
from dev3d_desktop.engine.verdict import Verdict
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.git import printable
from dev3d_desktop.workspace.trees import CONFLICT_MARKER, Merged

RESOLVE_ATTEMPTS = 2


async def integrate(case: Case, stage: Stage) -> None:
    run, engineer = case.run, case.role(stage.owners[0])
    merged = run.tree
    for built in case.built:
        merged = await merge_in(case, f"integrate/{built.task}", run.main, merged, built)
    if case.built:
        await run.put("integrate/all", run.main, merged)
        await run.checkpoint("integrate")
    if not (verdict := await case.verdict()).changed:
        raise Failed(verdict.failure())
    background = await case.background("architect", "build")

    def job_for(key: str, verdict: Verdict, number: int) -> Job:
        follows = f"integrate/repair-{number - 1}" if number > 1 else ""
        job = repair_job(case, key, engineer, follows, verdict, number, "integrate")
        return job if follows else replace(job, sections=[*background, *job.sections])

    await repair_until_acceptable(case, "integrate", stage.rounds, job_for)


async def merge_in(case: Case, key: str, copy: Copy, ours: str, built: Built) -> str:
    """`ours` with one task's work. Conflicts are resolved in `copy`."""
    stage = case.pipeline.stage("integrate")
    assert stage
    merged = await _with_task(case, ours, built)
    if not merged.conflicts:
        return merged.tree
    sides = f"the work merged so far, then the task '{built.task}'"
    return await resolve(case, key, case.role(stage.owners[0]), copy, merged, sides)


async def _with_task(case: Case, ours: str, built: Built) -> Merged:
    labels = ("the work merged so far", f"the task {built.task}")
    return await asyncio.to_thread(case.run.trees.merge, built.start, ours, built.end, labels)


async def resolve(case: Case, key: str, engineer: Role, copy: Copy, merged: Merged, sides: str) -> str:
    run, names = case.run, tuple(map(printable, merged.conflicts))
    await run.put(f"{key}/conflict", copy, merged.tree, names)
    task = f"{case.goal}\n\n## Now\n{prompt('conflict', files=', '.join(names), sides=sides)}"
    # A file that the brief names would be shown as it was before the merge.
    sections = [each for each in await case.background("architect") if each.name not in merged.conflicts]
    job = Job(key, engineer, "integrate", "resolving a conflict", task, sections, EDITING)
    for attempt in range(1, RESOLVE_ATTEMPTS + 1):
        await take_turn(run, replace(job, copy=copy, files=len(names), about=run.state.brief))
        tree = await run.save(job.key, copy)
        await case.credit(engineer, job.key, merged.tree, tree)
        texts = await asyncio.to_thread(run.trees.texts, tree, merged.conflicts)
        if not any(map(CONFLICT_MARKER.search, texts.values())):
            return tree
        job = replace(job, key=f"{key}/{attempt + 1}", follows=job.key, sections=(), revisions=attempt)
    raise Failed(f"The conflict in {', '.join(names)} was not resolved.")


async def salvage(case: Case, task_keys: Mapping[str, str]) -> None:
    """When parallel builds stop short: puts all that was built, finished or not, where the run's diff shows it.

    It logs nothing, so a resumed run still builds and merges from where each task was.
    """
    run, tree = case.run, case.run.tree
    for task_id, key in task_keys.items():
        start, saved = run.state.saved.get(f"{key}/start"), run.state.saved.get(key)
        end = saved.tree if saved else await run.snapshot(task_copy(case, task_id))
        if start and end:
            tree = (await _with_task(case, tree, Built(task_id, start.tree, end))).tree
    await asyncio.to_thread((await run.ready(run.main)).reset, tree)


def task_copy(case: Case, task_id: str) -> Copy:
    return case.run.copy(f"task-{task_id}")
