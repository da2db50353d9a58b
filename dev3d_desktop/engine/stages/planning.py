"""The stages in which one person thinks and hands on a result: intake, plan, research, design and architect."""

from dataclasses import replace

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.handoffs import Design, Intake, Plan, Research, TechnicalPlan, Triage, bullets
from dev3d_desktop.engine.job import READING, Job, Section
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.stages import staffing
from dev3d_desktop.engine.stages.case import DECISIONS, Case
from dev3d_desktop.engine.turn import take_handoff

QUESTION_KEY = "intake/question"


def _job(case: Case, stage: Stage, purpose: str, sections: list[Section]) -> Job:
    owner = case.role(stage.owners[0])
    return Job(stage.kind, owner, stage.kind, purpose, case.goal, sections, about=case.run.state.brief)


async def intake(case: Case, stage: Stage) -> None:
    run, choices = case.run, staffing.choices(case)
    shape = Triage if choices else Intake
    job = replace(_job(case, stage, "taking in the brief", await case.background()), handoff=shape)
    if choices:
        menu = prompt("triage", pipelines=bullets(f"{each.id}: {each.description}" for each in choices))
        job = replace(job, task=f"{job.task}\n\n{menu}", choices={"pipeline": [each.id for each in choices]})
    result = await take_handoff(run, job, shape)
    if result.question.rstrip(" .").lower() not in ("", "none", "n/a", "no", "null", "empty"):
        answer = await run.user.answers(QUESTION_KEY, job.role.id, result.question)
        case.clarified = _exchange(result.question, answer)
        task = f"{job.task}{case.clarified}\n\n{prompt('answered')}"
        result = await take_handoff(run, replace(job, key="intake/answered", task=task), shape)
    case.intake = result
    await case.hand_on("intake", job.role, str(result), stage)


def recall_intake(case: Case) -> None:
    """For a follow-up, which does not go through intake again."""
    state = case.run.state
    handed_on = [
        each.finished.data for each in state.turns.values() if each.started.stage == "intake" and each.finished
    ]
    results = [Intake.model_validate(data) for data in handed_on if data]
    case.intake = results[-1] if results else None
    if answer := state.answers.get(QUESTION_KEY):
        case.clarified = _exchange(results[0].question, answer)


def _exchange(question: str, answer: str) -> str:
    return f"\n\nAsked: {question}\nThe user answered: {answer}"


async def plan(case: Case, stage: Stage) -> None:
    job = replace(_job(case, stage, "planning the work", await case.background()), handoff=Plan)
    case.plan = await take_handoff(case.run, job, Plan)
    await case.hand_on("plan", job.role, str(case.plan), stage)


def why_not_needed(case: Case, stage: Stage) -> str:
    if case.plan and stage.kind == "research" and not case.plan.needs_research:
        return "the plan needs no research"
    if case.plan and stage.kind == "design" and not case.plan.needs_design:
        return "nothing that a user sees changes"
    return ""


async def research(case: Case, stage: Stage) -> None:
    job = _job(case, stage, "researching", await case.background("plan", show="code"))
    findings = await take_handoff(case.run, replace(job, tools=(*READING, "fetch_page"), handoff=Research), Research)
    await case.hand_on("research", job.role, str(findings), stage)


async def design(case: Case, stage: Stage) -> None:
    job = _job(case, stage, "designing", await case.background("research", *DECISIONS))
    result = await take_handoff(case.run, replace(job, tools=READING, handoff=Design), Design)
    await case.hand_on("design", job.role, str(result), stage)


async def architect(case: Case, stage: Stage) -> None:
    builders = case.pipeline.stage("build")
    assert builders
    staff = bullets(f"{each} ({case.role(each).title})" for each in builders.owners)
    job = _job(case, stage, "writing the technical plan", await case.background("research", *DECISIONS, show="code"))
    job = replace(
        job,
        task=f"{job.task}\n\n## Engineers\n{staff}",
        tools=(*READING, "ask_user"),
        handoff=TechnicalPlan,
        choices={"engineer": builders.owners},
    )
    case.tasks = await take_handoff(case.run, job, TechnicalPlan)
    engineers = tuple(dict.fromkeys(task.engineer for task in case.tasks.tasks))
    await case.hand_on("architect", job.role, str(case.tasks), stage, engineers)
