"""Takes a brief through its pipeline's stages, or a follow-up back to its engineer."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Pipeline, Stage, StageKind
from dev3d_desktop.domain.intent import is_question
from dev3d_desktop.engine.job import BUILDING, CALL_COMPANY
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stages import (
    building,
    follow_up,
    meetings,
    merging,
    planning,
    report,
    review,
    staffing,
    testing,
)
from dev3d_desktop.engine.stages.case import Case
from dev3d_desktop.engine.stages.mentions import warn_of_mentions
from dev3d_desktop.engine.stops import CompanyCalled, Failed

STAGES: dict[StageKind, Callable[[Case, Stage], Awaitable[None]]] = {
    "intake": planning.intake,
    "plan": planning.plan,
    "research": planning.research,
    "debate": meetings.meet,
    "workshop": meetings.meet,
    "design": planning.design,
    "architect": planning.architect,
    "build": building.build,
    "integrate": merging.integrate,
    "review": review.review,
    "test": testing.test,
    "report": report.report,
}


async def work_on_brief(run: Run) -> ev.RunFinished:
    await run.prepare()
    if run.state.follow_ups:
        return await _follow_up(Case(run, run.floor.staffed_pipeline(run.state.pipeline or "solo")))
    case = Case(run, run.floor.staffed_pipeline(run.state.options.pipeline or run.floor.settings.pipeline))
    await warn_of_mentions(run, run.state.brief, run.state.base)
    case.may_answer = is_question(run.state.brief)
    if case.pipeline.choices:
        if result := await _start_alone(case):
            return result
        await _take_in(case)
    elif not run.state.pipeline:
        await _announce(run, case.pipeline)
    return await _work_through_all(case)


async def _start_alone(case: Case) -> ev.RunFinished | None:
    """None if intake is worth a call, or if the engineer has called in the company."""
    run = case.run
    if not (direct := await staffing.direct_start(case)):
        return None
    if not staffing.company_was_called(run.state):
        alone = Case(run, direct[0])
        alone.may_answer = case.may_answer
        alone.builder_tools = (*BUILDING, CALL_COMPANY) if staffing.teams(case) else BUILDING
        if not run.state.pipeline:
            await _announce(run, *direct)
        with suppress(CompanyCalled):
            return await _work_through_all(alone)
    await run.checkpoint("company")
    case.build_key = "company-build"
    if run.state.pipeline == direct[0].id:
        await _announce(run, case.pipeline, "the engineer called in the company")
    return None


async def _take_in(case: Case) -> None:
    run = case.run
    if not run.state.pipeline:
        await _announce(run, case.pipeline)
    await _work_through(case, case.pipeline.stages[0])
    case.pipeline, reason = await staffing.after_intake(case)
    if run.state.pipeline != case.pipeline.id:
        await _announce(run, case.pipeline, reason, after_intake=True)


async def _work_through_all(case: Case) -> ev.RunFinished:
    run = case.run
    if case.pipeline.stage("build"):
        await case.checker.begin()
    for stage in case.pipeline.stages:
        if not (stage.kind == "intake" and case.intake):
            await _work_through(case, stage)
        if case.answer:
            return ev.RunFinished(status="done", summary=case.answer)
    if case.pipeline.stage("build"):
        return (await case.verdict()).outcome(case.remarks)
    answers = list(run.state.artifacts.values())
    return ev.RunFinished(status="done", summary=answers[-1].text if answers else "Nothing was handed back.")


async def _follow_up(case: Case) -> ev.RunFinished:
    if not case.pipeline.stage("build") and not case.pipeline.choices:
        return await follow_up.answer(case)
    await follow_up.take_up(case)
    if case.answer:
        return ev.RunFinished(status="done", summary=case.answer)
    for stage in follow_up.stages_owed(case):
        await _work_through(case, stage)
    return (await case.verdict()).outcome(case.remarks)


async def _announce(run: Run, pipeline: Pipeline, reason: str = "", *, after_intake: bool = False) -> None:
    first: list[StageKind] = ["intake"] if after_intake else []
    kinds = tuple(dict.fromkeys([*first, *(stage.kind for stage in pipeline.stages)]))
    await run.record(ev.PipelineChosen(pipeline=pipeline.id, stages=kinds, reason=reason))


async def _work_through(case: Case, stage: Stage) -> None:
    run = case.run

    async def conclude(finished: ev.StageFinished) -> None:
        if run.state.stages.get(stage.kind) != finished.status:
            await run.record(finished)

    await asyncio.sleep(0)  # replaying a long run must not starve the window
    if reason := planning.why_not_needed(case, stage):
        return await conclude(ev.StageFinished(stage=stage.kind, status="skipped", note=reason))
    if run.state.stages.get(stage.kind, "waiting") in ("waiting", *(["failed"] if case.prefix else [])):
        await run.record(ev.StageStarted(stage=stage.kind))
    try:
        await STAGES[stage.kind](case, stage)
    except Failed as failure:
        await conclude(ev.StageFinished(stage=stage.kind, status="failed", note=str(failure)))
        if not stage.optional:
            raise
        case.remarks.append(f"The optional {stage.kind} stage failed.")
    else:
        await conclude(ev.StageFinished(stage=stage.kind, status="done"))
