"""Scores the models that survived the filter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from dev3d_desktop.domain.routes import TIERS, Model, Posture, Rule, TaskClass, Tier

PRESSURE: dict[Posture, float] = {"cheap": 0.30, "balanced": 0.12, "quality": 0.03}
EVICTION_PENALTY = 0.02


@dataclass(frozen=True)
class Scored:
    """A model's score, with the terms that make it up."""

    model: Model
    quality: float
    fitness: float
    position: int
    terms: dict[str, float]
    score: float

    @property
    def rank(self) -> tuple[float, float, str]:
        return (-self.score, self.model.mean_price, self.model.id)


def affinity(position: int) -> float:
    return 1 - 0.15 * position


def walk(target: Tier, rules: Sequence[Rule], present: set[Tier]) -> list[Tier]:
    at = TIERS.index(target)
    order = [*(rule.tier for rule in rules if rule.tier), target, *TIERS[at + 1 :], *reversed(TIERS[:at])]
    return [tier for tier in dict.fromkeys(order) if tier in present]


def rule_bonus(rule: Rule, model: Model, target: Tier) -> float:
    if model.tier != (rule.tier or target):
        return 0
    return (
        0.08 * (model.id in rule.prefer_model_ids)
        + 0.04 * (model.provider in rule.prefer_provider_ids)
        - 0.12 * (model.id in rule.avoid_model_ids)
    )


def score_all(
    survivors: Sequence[Model], task_class: TaskClass, target: Tier, posture: Posture, rules: Sequence[Rule]
) -> list[Scored]:
    """Best first."""
    rated = {m.id: (m.quality, m.fitness.get(task_class, m.quality)) for m in survivors if m.quality is not None}
    mean = (fmean(q for q, _ in rated.values()), fmean(f for _, f in rated.values())) if rated else (0.0, 0.0)
    pressure = PRESSURE[posture] if rated else 0
    dearest = math.log1p(max(model.mean_price for model in survivors))
    positions = {tier: at for at, tier in enumerate(walk(target, rules, {model.tier for model in survivors}))}

    def score(model: Model) -> Scored:
        quality, fitness = rated.get(model.id, mean)
        terms = {
            "fitness": 0.45 * fitness,
            "quality": 0.20 * quality,
            "affinity": 0.35 * affinity(positions[model.tier]),
            "cost": -pressure * math.log1p(model.mean_price) / dearest if dearest else 0,
            "uptime": 0 if model.uptime is None else -0.30 * (1 - model.uptime),
            "rules": sum(rule_bonus(rule, model, target) for rule in rules),
            "eviction": -EVICTION_PENALTY * model.would_evict,
        }
        shown = {name: round(value, 4) for name, value in terms.items() if value}
        return Scored(model, quality, fitness, positions[model.tier], shown, round(sum(terms.values()), 4))

    return sorted(map(score, survivors), key=lambda each: each.rank)
