"""Which models a checked build task tries, and in what order."""

from dataclasses import replace

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.domain.routes import TIERS, Basis, Model, Needs, Observed, tier_above
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.dispatch import Dispatcher
from dev3d_desktop.engine.job import Job
from dev3d_desktop.engine.stages.case import Case
from dev3d_desktop.routing import ladder
from dev3d_desktop.routing.pool import decide, pool

USUAL_PROMPT_BOUND = 8000


async def plan_rungs(case: Case, job: Job) -> ev.LadderPlanned:
    run = case.run
    if job.key not in run.state.ladders:
        await run.record(await _plan(case, job) or ev.LadderPlanned(key=job.key, rungs=()))
    return run.state.ladders[job.key]


async def _plan(case: Case, job: Job) -> ev.LadderPlanned | None:
    catalog, basis, candidates = await _candidates(case, job)
    if basis.ask.posture == "quality":
        return None
    evidence = [found for m in candidates if (found := ladder.evidence_for(m, basis.observed.get(m.id, Observed())))]
    if len(evidence) < 2:
        return None
    own_choice = decide(catalog, basis).model
    planned = ladder.plan(evidence, posture=basis.ask.posture)
    own = next((each for each in evidence if each.model == own_choice), None)
    # A ladder is there to save money, not to overrule the router upwards or on no evidence.
    if not own or len(planned.rungs) < 2 or planned.expected_usd >= own.usd_per_task:
        return None
    if not await case.checker.fails_before():  # a check that already passes cannot tell which rung was enough
        return None
    reason = f"ladder {' > '.join(planned.rungs)}, expected to cost {dollars(planned.expected_usd)}"
    return ev.LadderPlanned(key=job.key, rungs=planned.rungs, reason=f"{reason} against {dollars(own.usd_per_task)}")


async def _candidates(case: Case, job: Job) -> tuple[tuple[Model, ...], Basis, list[Model]]:
    dispatcher, policy = Dispatcher(case.run, job, Needs(tools=True)), job.role.policy
    catalog, basis = (await dispatcher.catalog()).models, await dispatcher.basis(USUAL_PROMPT_BOUND)
    may_move = not policy.pin and not policy.preferred_model_id
    return catalog, basis, [m for m in pool(catalog, basis) if may_move and m.tier in policy.band and m.tools]


def on_rung(job: Job, planned: ev.LadderPlanned, at: int) -> Job:
    if not planned.rungs:
        return job
    gist = (
        f"To save money, up to {len(planned.rungs)} models try in turn until the check passes. It is number {at + 1}."
    )
    return replace(job, model=planned.rungs[at], model_gist=gist, route_note=f"rung {at + 1} of the {planned.reason}")


def on_same_rung(job: Job, last: TurnState) -> Job:
    note, gist = "the same model repairs its own work", "It is repairing its own work."
    return replace(job, model=last.model, at_least=last.route.tier, model_gist=gist, route_note=note)


def afresh(job: Job, last: TurnState) -> Job:
    note, gist = "the same model starts again, on less code", "Its last try did not work, so it starts again."
    return replace(job, model=last.model, model_gist=gist, route_note=note, fresh_starts=job.fresh_starts + 1)


async def next_rung(
    case: Case, job: Job, planned: ev.LadderPlanned, last: TurnState, attempts_left: int, stopped: bool
) -> Job | None:
    """None if the model that has just failed should repair its own work, or if nothing is left to try."""
    run = case.run
    if not attempts_left:
        return None
    attempt = int(last.started.turn_id.rpartition("/")[2])
    if planned.rungs:
        at = sum(f"{job.key}/{number}/clean" in run.state.saved for number in range(attempt + 1))
        rungs_left = len(planned.rungs) - 1 - at
        return on_rung(job, planned, at + 1) if rungs_left and (stopped or rungs_left >= attempts_left) else None
    up = replace(job, at_least=tier_above(last.route.tier), route_note=f"one tier up, after {last.model} did not pass")
    following = f"{job.key}/{attempt + 1}"
    if following in run.state.turns or f"{following}/clean" in run.state.saved:  # decided before a resume
        return up if f"{following}/clean" in run.state.saved else None
    stronger = any(TIERS.index(m.tier) > TIERS.index(last.route.tier) for m in (await _candidates(case, job))[2])
    return up if stronger and (stopped or attempts_left == 1) else None
