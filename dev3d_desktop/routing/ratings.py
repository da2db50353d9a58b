"""Blends shipped figures with this user's outcomes into a model's quality and fitness."""

import re
import tomllib
from functools import cache

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.routes import Model, Observed, Tally, TaskClass

CURATED_WEIGHT = 30
"""A shipped figure counts as this many of the user's own results."""
UNKNOWN_QUALITY = 0.7
UNKNOWN_WEIGHT = 20
MIN_TRIALS = 5

# The quality at which a model does that kind of work as well as any: easy classes saturate early.
SATURATES_AT: dict[TaskClass, float] = {
    "intake": 0.5, "summarize": 0.5, "chat": 0.7, "research": 0.75, "planning": 0.85, "design": 0.85,
    "debate": 0.9, "workshop": 0.9, "testing": 0.95, "ops": 0.95, "review": 1, "coding": 1, "architecture": 1,
}  # fmt: skip


def _bare_name(name: str) -> str:
    """`openrouter/z-ai/glm-4.7`, `GLM-4.7` and `glm-4-7-20260101` name one model."""
    undated = re.sub(r"-\d{4}-?\d{2}-?\d{2}$", "", name.rpartition("/")[2].lower())
    return re.sub(r"[^a-z0-9]", "", undated.removesuffix("-preview"))


@cache
def _table() -> dict[str, tuple[float, float]]:
    rows = tomllib.loads((RESOURCES / "ratings.toml").read_text("utf-8"))["models"]
    return {_bare_name(name): (row["solved"], row["usd_per_task"]) for name, row in rows.items()}


@cache
def curated(model_id: str) -> tuple[float, float] | None:
    """The share of benchmark tasks that it solved, and its cost per task."""
    return _table().get(_bare_name(model_id))


def blend(prior: float, weight: float, tally: Tally) -> float:
    return (prior * weight + tally.wins) / (weight + tally.trials)


def is_rated(model: Model) -> bool:
    """By the user or by a shipped figure. Learned results do not count, or one model in use would shut out the rest."""
    return model.quality is not None or bool(curated(model.id))


def rated(model: Model, observed: Observed | None) -> Model:
    shipped = curated(model.id)
    if not shipped and not observed and model.quality is None:
        return model
    observed = observed or Observed()
    return model.model_copy(update={"uptime": observed.uptime, **_rating(model, shipped, observed.by_class)})


def _rating(model: Model, shipped: tuple[float, float] | None, learned: dict[TaskClass, Tally]) -> dict[str, object]:
    if model.quality is not None:
        return {"fitness": _saturated(model.quality) | model.fitness}
    trials = sum(tally.trials for tally in learned.values())
    if not shipped and trials < MIN_TRIALS:
        return {}
    prior, weight = (shipped[0], CURATED_WEIGHT) if shipped else (UNKNOWN_QUALITY, UNKNOWN_WEIGHT)
    fitness = {name: blend(value, weight, learned.get(name, Tally())) for name, value in _saturated(prior).items()}
    # Only checked work moves quality: a model that is handed easy turns would otherwise look the best.
    quality = blend(prior, weight, learned.get("coding", Tally()))
    evidence = {"curated": shipped, "learned": trials, "user": model.fitness}
    sources = [source for source, found in evidence.items() if found]
    return {"quality": quality, "fitness": fitness | model.fitness, "rating_source": "+".join(sources)}


def _saturated(quality: float) -> dict[TaskClass, float]:
    return {name: min(1.0, quality / enough) for name, enough in SATURATES_AT.items()}
