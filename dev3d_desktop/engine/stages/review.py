"""Review of the real diff, by a chair who wrote none of it. An approval holds only for the files that it saw."""

from collections import defaultdict
from dataclasses import replace

from dev3d_desktop.domain import handoffs
from dev3d_desktop.domain.company import Role, Stage
from dev3d_desktop.domain.handoffs import bullets
from dev3d_desktop.domain.proof import listed
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, AnswerReview, Review, Step, StepResult, WriteTests
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages import proving, repairs
from dev3d_desktop.engine.stages.authors import author_of, authors
from dev3d_desktop.engine.stages.step_context import DECISIONS, StepContext
from dev3d_desktop.engine.tools.table import READING
from dev3d_desktop.engine.turn import background
from dev3d_desktop.engine.turn.loop import take_handoff, take_turn
from dev3d_desktop.engine.turn.rating import rate
from dev3d_desktop.engine.turn.spec import Section, TurnSpec


def next_action(state: RunState, stage: Stage) -> Action | None:
    rounds = state.finished(Review)
    if rounds:
        answered = {step.action.employee for step in _answers_to(state, rounds[-1])}
        for employee in rounds[-1].result.findings:
            if employee not in answered:
                author = authors(state).get(employee)
                return AnswerReview(employee=employee, follows=author.last_turn if author else "")
    if action := repairs.next_action(state):
        return action
    return None if rounds and approval_holds(state) else Review()


def approval_holds(state: RunState) -> bool:
    """Whether the newest review approved, and nothing but QA's tests has changed since it began."""
    rounds = [step for step in state.steps if isinstance(step.action, Review) and step.status in ("done", "failed")]
    if not rounds or rounds[-1].status == "failed" or rounds[-1].result.findings:
        return False
    later = state.steps[rounds[-1].number :]
    return not any(step.result.files for step in later if not isinstance(step.action, WriteTests))


def is_outdated(state: RunState) -> bool:
    """A review from before the user's follow-up is not held again. The summary says so instead."""
    return bool(state.finished(Review)) and not approval_holds(state)


async def review(step: StepContext) -> StepResult:
    state = step.state
    earlier_rounds = state.finished(Review)
    chair = _chair(step)
    result = await take_handoff(step.run, await _review_turn(step, chair), handoffs.Review)
    findings: dict[str, tuple[str, ...]] = defaultdict(tuple)
    if result.verdict == "changes":
        for finding in result.findings:
            findings[author_of(state, finding.file).employee] += (str(finding),)
    model = state.turns[step.step.turn_id].model
    written = {name: state.turns[author.last_turn] for name, author in authors(state).items()}
    remark = ""
    if any(turn.model == model for turn in written.values()):
        remark = f"Reviewed by the model that wrote the code ({model})."
    elif not earlier_rounds:
        for name, turn in written.items():
            await rate(step.run, turn, "review", success=name not in findings)
    step.hand_on(chair.id, f"{result}\n{remark}".strip(), to=tuple(findings))
    refusals = 1 + sum(bool(each.result.findings) for each in earlier_rounds)
    if findings and refusals >= step.stage.rounds:
        raise Failed(f"{chair.name} had not approved after {refusals} rounds. The work is kept.\n{result}")
    return StepResult(findings=findings, remark=remark)


async def answer_review(step: StepContext, action: AnswerReview) -> None:
    last_round = step.state.finished(Review)[-1]
    chair = step.role(step.state.reply_of(last_round).employee)
    request = prompt("findings", chair=chair.name, findings=bullets(last_round.result.findings[action.employee]))
    await take_turn(step.run, await repairs.rework_turn(step, action, "answering the review", request))


def _answers_to(state: RunState, asking: Step[Review]) -> list[Step[AnswerReview]]:
    next_round = next((each.number for each in state.finished(Review) if each.number > asking.number), None)
    later = [step for step in state.finished(AnswerReview) if step.number > asking.number]
    return [step for step in later if next_round is None or step.number < next_round]


def _chair(step: StepContext) -> Role:
    """The builders' own lead if possible."""
    writers = authors(step.state)
    free = [step.role(owner) for owner in step.stage.owners if owner not in writers]
    if not free:
        raise Failed("Nobody can review: every owner of the review stage wrote part of the change.")
    roles = step.run.floor.company.by_id
    leads = [roles[name].reports_to for name in writers if name in roles]
    return max(free, key=lambda role: leads.count(role.id))


async def _review_turn(step: StepContext, chair: Role) -> TurnSpec:
    state = step.state
    verdict = state.verdict
    facts = proving.facts_for_a_colleague(state)
    if verdict.changed_tests:
        facts += f"\n\n{prompt('altered', tests=listed(verdict.changed_tests))}"
    exchanges = []
    for earlier in state.finished(Review):
        for answer in _answers_to(state, earlier):
            found = bullets(earlier.result.findings[answer.action.employee])
            name = step.role(answer.action.employee).name
            exchanges.append(f"You found:\n{found}\n{name} answered: {state.reply_of(answer).text}")
    sections = [
        *await step.background(*DECISIONS, "architect", "build", show="nothing"),
        Section("earlier", "Earlier rounds", "\n\n".join(exchanges)),
        await background.diff(step.run, step.tree),
    ]
    return replace(
        step.turn(chair.id, "review", "reviewing the change", facts),
        sections=sections,
        tools=READING,
        files=len(verdict.changed),
        revisions=len(state.finished(Review)),
    )
