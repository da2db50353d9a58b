"""Chooses one model for a turn. The same inputs give the same decision, in any catalog order."""

from collections.abc import Sequence

from dev3d_desktop.domain.routes import (
    CLAUSE_BREAK,
    TIERS,
    Ask,
    Considered,
    Model,
    Needs,
    Policy,
    Posture,
    Route,
    Rule,
    Tier,
    tier_above,
)
from dev3d_desktop.routing.gist import PREFERRED, gist_of
from dev3d_desktop.routing.score import EVICTION_PENALTY, Scored, affinity, rule_bonus, score_all

NEARLY_EXHAUSTED_USD = 0.05


def route(ask: Ask, models: Sequence[Model]) -> Route:
    policy = ask.policy
    target, posture, notes = _aim(ask)
    rejected = _filter(ask, models, notes)
    rules = [rule for rule in ask.rules if rule.task_class in (None, ask.task_class)]
    ranked = score_all([m for m in models if m.id not in rejected], ask.task_class, target, posture, rules)

    open_tiers = {*policy.band, *(rule.tier for rule in rules)}
    eligible = [each for each in ranked if each.model.tier in open_tiers]
    if not eligible:
        eligible = ranked
        notes.append(f"no model is inside {policy.bounds}; every model is eligible")
    preferred = _preferred(policy, ranked, rejected, notes)
    chosen = preferred or eligible[0]
    notes += _rule_notes(rules, ranked, chosen, target, policy)

    rivals = [
        Considered(
            model=each.model.id, score=each.score, terms=each.terms, reason=_loss(each, chosen, preferred, policy)
        )
        for each in ranked
        if each is not chosen
    ]
    return Route(
        model=chosen.model.id,
        provider=chosen.model.provider,
        tier=chosen.model.tier,
        target_tier=target,
        task_class=ask.task_class,
        quality=round(chosen.quality, 4),
        fitness=round(chosen.fitness, 4),
        score=chosen.score,
        terms=chosen.terms,
        reason=CLAUSE_BREAK.join([*notes, *_choice_notes(chosen, ask)]),
        gist=PREFERRED if preferred else gist_of(eligible, len(ranked)),
        fallbacks=_fallbacks(chosen, eligible),
        considered=(*rivals, *(Considered(model=id, reason=why) for id, why in sorted(rejected.items()))),
    )


def _aim(ask: Ask) -> tuple[Tier, Posture, list[str]]:
    policy = ask.policy
    posture = ask.posture
    target = policy.by_task_class.get(ask.task_class, policy.default_tier)
    notes = [f"task '{ask.task_class}' maps to {target} under this role's policy"]
    if ask.budget_left is not None and ask.budget_left < NEARLY_EXHAUSTED_USD:
        posture = "cheap"
        notes.append("budget nearly exhausted")
    if policy.pin:
        notes.append("the tier is pinned, so posture and complexity do not move it")
    else:
        if posture != "balanced":
            target = policy.min_tier if posture == "cheap" else tier_above(target)
            notes.append(f"{posture} posture aims at {target}")
        threshold = policy.escalate_at_complexity
        if threshold is not None and policy.escalate_to and ask.complexity >= threshold:
            target = policy.escalate_to
            notes.append(f"escalated to {target} (complexity {ask.complexity:.2f}, threshold {threshold:.2f})")
    if target not in policy.band:
        target = policy.min_tier if TIERS.index(target) < TIERS.index(policy.min_tier) else policy.max_tier
        notes.append(f"clamped to {target} ({policy.bounds})")
    return target, posture, notes


def _filter(ask: Ask, models: Sequence[Model], notes: list[str]) -> dict[str, str]:
    """Why each rejected model was rejected, under the strictest needs that leave any."""
    excluded = set(ask.exclude)
    attempts = [
        (ask.needs, ""),
        (
            Needs(context=ask.needs.context),
            "no model met the capability requirements; dropped tool/vision requirements",
        ),
        (Needs(), "no model met capability or context requirements; dropped both"),
    ]
    for needs, note in attempts:
        rejected = {model.id: why for model in models if (why := _rejection(model, needs, excluded))}
        if len(rejected) < len(models):
            notes += [note] if note else []
            return rejected
    notes.append("no model satisfied the request; fell back to the full catalog")
    return {}


def _rejection(model: Model, needs: Needs, excluded: set[str]) -> str:
    if model.id in excluded:
        return "excluded"
    if needs.tools and not model.tools:
        return "lacks tool calling"
    if needs.vision and not model.vision:
        return "lacks vision"
    if model.context is not None and model.context < needs.context:
        return "context window too small"
    return ""


def _preferred(policy: Policy, ranked: list[Scored], rejected: dict[str, str], notes: list[str]) -> Scored | None:
    wanted = policy.preferred_model_id
    if not wanted:
        return None
    found = next((each for each in ranked if each.model.id == wanted), None)
    if found and found.model.tier in policy.band:
        notes.append(f"'{wanted}' is the preferred model")
        return found
    if found:
        problem = f"is {found.model.tier}, outside {policy.bounds}"
    else:
        problem = "is excluded or lacks a required capability" if wanted in rejected else "is not in the catalog"
    notes.append(f"pinned model '{wanted}' {problem}; chose normally instead")
    return None


def _rule_notes(rules: list[Rule], ranked: list[Scored], chosen: Scored, target: Tier, policy: Policy) -> list[str]:
    notes = []
    for rule in rules:
        if any(each.model.tier == rule.tier or rule_bonus(rule, each.model, target) for each in ranked):
            note = f"rule '{rule.id}' applied" + (f": {rule.description}" if rule.description else "")
            if rule.tier == chosen.model.tier and rule.tier not in policy.band:
                note += f" (it led outside {policy.bounds})"
            notes.append(note)
    return notes


def _choice_notes(chosen: Scored, ask: Ask) -> list[str]:
    model = chosen.model
    notes = [
        f"chose {model.name} ({model.id})" if model.name else f"chose {model.id}",
        f"fitness {chosen.fitness:.2f} for {ask.task_class}, quality {chosen.quality:.2f}, "
        f"tier affinity {affinity(chosen.position):.2f} at walk position {chosen.position}, score {chosen.score:.3f}",
    ]
    if model.would_evict:
        notes.append(f"less {EVICTION_PENALTY} because it would evict a loaded model")
    if model.quality is None:
        notes.append("unrated")
    elif model.rating_source:
        notes.append(f"quality from {model.rating_source}")
    return notes


def _loss(loser: Scored, chosen: Scored, preferred: Scored | None, policy: Policy) -> str:
    if preferred:
        return "a pin is in force for this role"
    if loser.rank < chosen.rank:
        return f"outside {policy.bounds}"
    if loser.score == chosen.score:
        return "tied on score; more expensive, or later by id"
    return f"scored {loser.score:.3f} against the chosen {chosen.score:.3f}"


def _fallbacks(chosen: Scored, eligible: list[Scored]) -> tuple[str, ...]:
    first = chosen.model
    others = [each.model for each in eligible if each is not chosen]
    peers = [model for model in others if model.tier == first.tier and model.provider != first.provider]
    stronger = [model for model in others if model.tier == tier_above(first.tier) != first.tier]
    return tuple(model.id for model in peers + stronger[:1] or others[:1])
