"""Sends work back to someone, in the run's main copy and in their own conversation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dev3d_desktop.domain.company import Role, TurnKind
from dev3d_desktop.engine.job import Job, Section
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.stages import context
from dev3d_desktop.engine.stages.case import Case
from dev3d_desktop.engine.stops import Failed
from dev3d_desktop.engine.turn import take_turn
from dev3d_desktop.engine.verdict import Verdict


def check_advice(case: Case) -> str:
    checks = case.checker.checks
    return prompt("has_check", checks=" and ".join(f"`{c}`" for c in checks)) if checks else prompt("no_check")


def rework_job(
    case: Case, key: str, role: Role, follows: str, purpose: str, request: str, sections: Sequence[Section] = ()
) -> Job:
    task = f"{case.goal}\n\n## Now\n{request}"
    brief = case.run.state.brief
    return Job(key, role, "build", purpose, task, sections, case.builder_tools, follows, about=brief, revisions=1)


def repair_job(
    case: Case, key: str, role: Role, follows: str, verdict: Verdict, round_number: int, stage: TurnKind = "build"
) -> Job:
    request = prompt("repair" if verdict.changed else "nothing_changed")
    job = rework_job(case, key, role, follows, "fixing a failed check", request, [context.failures(verdict)])
    return replace(job, revisions=round_number, stage=stage, prompt="build")


async def rework(case: Case, job: Job) -> str:
    """Returns what they answered."""
    run, before = case.run, case.run.tree
    finished = await take_turn(run, job)
    await run.checkpoint(job.key)
    await case.credit(job.role, job.key, before, run.tree)
    return finished.text


async def repair_until_acceptable(
    case: Case, key: str, rounds: int, job_for: Callable[[str, Verdict, int], Job]
) -> None:
    for number in range(1, rounds + 1):
        verdict = await case.verdict()
        if verdict.acceptable:
            return
        await rework(case, job_for(f"{key}/repair-{number}", verdict, number))
    if not (verdict := await case.verdict()).acceptable:
        raise Failed(verdict.failure())


async def have_builders_repair(case: Case, key: str, rounds: int) -> None:
    def job_for(turn_key: str, verdict: Verdict, number: int) -> Job:
        names = " ".join(name for each in verdict.failing for name in each.new_failures)
        author = case.author_of(names or context.failures(verdict).text)
        return repair_job(case, turn_key, author.role, author.last_turn, verdict, number)

    await repair_until_acceptable(case, key, rounds, job_for)
