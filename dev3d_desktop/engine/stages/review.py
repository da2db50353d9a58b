"""Review of the real diff, by a chair who wrote none of it. Only a valid `approve` approves."""

from collections import defaultdict
from dataclasses import replace

from dev3d_desktop.domain.company import Role, Stage
from dev3d_desktop.domain.handoffs import Objection, Review, bullets
from dev3d_desktop.engine.job import READING, Job, Section
from dev3d_desktop.engine.judging import judge
from dev3d_desktop.engine.prompts import prompt
from dev3d_desktop.engine.stages import context
from dev3d_desktop.engine.stages.case import DECISIONS, Case
from dev3d_desktop.engine.stages.repairs import have_builders_repair, rework, rework_job
from dev3d_desktop.engine.stops import Failed
from dev3d_desktop.engine.turn import take_handoff

REPAIRS_AFTER_A_ROUND = 2


async def review(case: Case, stage: Stage) -> None:
    run, chair = case.run, _chair(case, stage)
    exchanges: list[str] = []
    for number in range(1, stage.rounds + 1):
        job = await _job(case, f"{case.prefix}review/{number}", chair, exchanges)
        result = await take_handoff(run, replace(job, revisions=number - 1), Review)
        model = run.state.turns[job.key].model
        same_model = any(run.state.turns[a.last_turn].model == model for a in case.authors.values() if a.last_turn)
        label = f"Reviewed by the model that wrote the code ({model})." if same_model else ""
        by_author: dict[str, list[Objection]] = defaultdict(list)
        for finding in result.findings if result.verdict == "changes" else ():
            by_author[case.author_of(finding.file).role.id].append(finding)
        await case.hand_on("review", chair, f"{result}\n{label}".strip(), stage, tuple(by_author))
        for name, author in case.authors.items() if number == 1 and not same_model else ():
            await judge(run, run.state.turns[author.last_turn], "review", success=name not in by_author)
        if result.verdict == "approve":
            case.remarks += [label] if label else []
            return
        if number == stage.rounds:
            raise Failed(f"{chair.name} had not approved after {number} rounds. The work is kept.\n{result}")
        for name, findings in by_author.items():
            author, request = case.authors[name], prompt("findings", chair=chair.name, findings=bullets(findings))
            answer = await rework(
                case,
                rework_job(case, f"{job.key}/{name}", author.role, author.last_turn, "answering the review", request),
            )
            exchanges.append(f"You found:\n{bullets(findings)}\n{author.role.name} answered: {answer}")
        await have_builders_repair(case, job.key, REPAIRS_AFTER_A_ROUND)


def _chair(case: Case, stage: Stage) -> Role:
    """The builders' own lead if possible."""
    free = [case.role(owner) for owner in stage.owners if owner not in case.authors]
    if not free:
        raise Failed("Nobody can review: every owner of the review stage wrote part of the change.")
    leads = [author.role.reports_to for author in case.authors.values()]
    return max(free, key=lambda role: leads.count(role.id))


async def _job(case: Case, key: str, chair: Role, exchanges: list[str]) -> Job:
    verdict = await case.verdict()
    altered = f"\n\n{prompt('altered', files=', '.join(verdict.altered))}" if verdict.altered else ""
    sections = [
        *await case.background(*DECISIONS, "architect", "build", show="nothing"),
        Section("earlier", "Earlier rounds", "\n\n".join(exchanges)),
        await context.diff(case.run),
    ]
    task = f"{case.goal}\n\n## The engine's own check\n{verdict.outcome().summary}{altered}"
    brief, files = case.run.state.brief, len(verdict.changed)
    return Job(
        key, chair, "review", "reviewing the change", task, sections, READING, handoff=Review, about=brief, files=files
    )
