"""Which models a lone engineer's attempts go to, and in what order. Each model is a rung."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.domain.routes import TIERS, Basis, Model, Needs, Observed, tier_above
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Build, Step
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.turn.dispatch import Dispatcher
from dev3d_desktop.engine.turn.spec import RouteWishes, TurnSpec
from dev3d_desktop.routing import ladder
from dev3d_desktop.routing.pool import decide, pool

USUAL_PROMPT_BOUND = 8000


async def plan(step: StepContext, turn: TurnSpec) -> ev.LadderPlanned:
    no_ladder = ev.LadderPlanned(rungs=())
    catalog, basis, candidates = await _candidates(step, turn)
    if basis.ask.posture == "quality":
        return no_ladder
    evidence = [found for m in candidates if (found := ladder.evidence_for(m, basis.observed.get(m.id, Observed())))]
    if len(evidence) < 2:
        return no_ladder
    own_choice = decide(catalog, basis).model
    planned = ladder.plan(evidence, posture=basis.ask.posture)
    own = next((each for each in evidence if each.model == own_choice), None)
    # A ladder is there to save money, not to overrule the router upwards or on no evidence.
    if not own or len(planned.rungs) < 2 or planned.expected_usd >= own.usd_per_task:
        return no_ladder
    if not await step.checker.fails_before():  # a check that already passes cannot tell which rung was enough
        return no_ladder
    reason = f"ladder {' > '.join(planned.rungs)}, expected to cost {dollars(planned.expected_usd)}"
    return ev.LadderPlanned(rungs=planned.rungs, reason=f"{reason} against {dollars(own.usd_per_task)}")


async def should_move_up(step: StepContext, turn: TurnSpec, last: Step[Build], attempts_left: int) -> bool:
    """False if the model that has just failed should repair its own work, or if nothing is left to try."""
    state = step.state
    if not attempts_left or last.turn_id not in state.turns:
        return False
    cannot_repair = last.status == "failed"
    if state.ladder and state.ladder.rungs:
        rungs_left = len(state.ladder.rungs) - 1 - _rungs_climbed(state)
        return rungs_left > 0 and (cannot_repair or rungs_left >= attempts_left)
    _, _, candidates = await _candidates(step, turn)
    tier = state.turns[last.turn_id].route.tier
    has_stronger = any(TIERS.index(model.tier) > TIERS.index(tier) for model in candidates)
    return has_stronger and (cannot_repair or attempts_left == 1)


def route_for(state: RunState, attempt: Build) -> RouteWishes:
    if state.ladder and state.ladder.rungs and attempt.way in ("first", "next_rung"):
        number = _rungs_climbed(state) + (2 if attempt.way == "next_rung" else 1)
        rungs = state.ladder.rungs
        return RouteWishes(
            model=rungs[number - 1],
            gist=f"To save money, up to {len(rungs)} models try in turn until the check passes. It is number {number}.",
            note=f"rung {number} of the {state.ladder.reason}",
        )
    if attempt.way == "first":
        return RouteWishes()
    last = state.turns[state.finished(Build)[-1].turn_id]
    if attempt.way == "next_rung":
        return RouteWishes(at_least=tier_above(last.route.tier), note=f"one tier up, after {last.model} did not pass")
    if attempt.way == "afresh":
        gist = "Its last try did not work, so it starts again."
        return RouteWishes(model=last.model, gist=gist, note="the same model starts again, on less code")
    gist = "It is repairing its own work."
    return RouteWishes(
        model=last.model, at_least=last.route.tier, gist=gist, note="the same model repairs its own work"
    )


def _rungs_climbed(state: RunState) -> int:
    return sum(step.action.way == "next_rung" for step in state.finished(Build))


async def _candidates(step: StepContext, turn: TurnSpec) -> tuple[tuple[Model, ...], Basis, list[Model]]:
    """The catalog, what the router would decide on, and the models that may be rungs."""
    dispatcher = Dispatcher(step.run, turn, Needs(tools=True))
    catalog = (await dispatcher.catalog()).models
    basis = await dispatcher.basis(USUAL_PROMPT_BOUND)
    policy = turn.role.policy
    if policy.pin or policy.preferred_model_id:
        return catalog, basis, []
    return catalog, basis, [model for model in pool(catalog, basis) if model.tier in policy.band and model.tools]
