"""Plans up to three models to try in order until the check passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from statistics import NormalDist, fmean

from dev3d_desktop.domain.routes import Model, Observed, Posture
from dev3d_desktop.routing.ratings import CURATED_WEIGHT, UNKNOWN_QUALITY, blend, curated

DETECTION = 0.7
"""How often a project's check is assumed to catch a wrong change."""
FALSE_ALARMS = 0.05
MAX_RUNGS = 3
MAX_CANDIDATES = 12
MIN_OWN_TASKS = 10

SHARED_DIFFICULTY = 0.85
"""How much of an outcome the task decides, not the model. Failures overlap, so a second try rescues few."""
TOLERATED_LOSS: dict[Posture, float] = {"cheap": 0.03, "balanced": 0.009, "quality": 0.0}

_NORMAL = NormalDist()
_DIFFICULTIES = [_NORMAL.inv_cdf((step + 0.5) / 32) for step in range(32)]


@dataclass(frozen=True)
class Evidence:
    """How often a model solves a task, and what a try costs."""

    model: str
    success: float
    usd_per_task: float


@dataclass(frozen=True)
class Ladder:
    """Models to try in order, with the chance that one succeeds and the expected cost."""

    rungs: tuple[str, ...]
    success: float
    expected_usd: float


def evidence_for(model: Model, observed: Observed) -> Evidence | None:
    """None until there is a shipped figure or enough of the user's own tasks."""
    shipped = curated(model.id)
    tasks = observed.tasks
    if not shipped and tasks.trials < MIN_OWN_TASKS:
        return None
    (success, cost), weight = (shipped, CURATED_WEIGHT) if shipped else ((UNKNOWN_QUALITY, 0.0), 2)
    # A benchmark's tasks are not this user's, and a model on their own machine costs nothing whatever the list says.
    cost = (cost * weight + observed.task_cost_usd) / (weight + tasks.trials) if model.mean_price else 0
    return Evidence(model.id, blend(success, weight, tasks), cost)


def plan(evidence: Sequence[Evidence], detection: float = DETECTION, posture: Posture = "balanced") -> Ladder:
    """The cheapest ladder that keeps the best single model's success. That model alone, if none is cheaper."""
    best = min(evidence, key=lambda each: (-each.success, each.usd_per_task, each.model))
    alone = _climb((best,), detection)
    candidates = _worth_trying(evidence)
    ladders = (_climb(rungs, detection) for n in range(1, MAX_RUNGS + 1) for rungs in permutations(candidates, n))
    good_enough = [each for each in ladders if each.success >= alone.success - TOLERATED_LOSS[posture]]
    return min([alone, *good_enough], key=lambda each: each.expected_usd)


def _worth_trying(evidence: Sequence[Evidence]) -> list[Evidence]:
    """Those that the fewest others beat on both success and cost."""

    def beaten_by(one: Evidence) -> int:
        return sum(other.success > one.success and other.usd_per_task <= one.usd_per_task for other in evidence)

    return sorted(evidence, key=lambda each: (beaten_by(each), -each.success, each.model))[:MAX_CANDIDATES]


@lru_cache(maxsize=256)
def _chances(success: float) -> tuple[float, ...]:
    """The chance of solving a task at each level of difficulty, for a model with this overall rate."""
    skill = _NORMAL.inv_cdf(min(0.999, max(0.001, success)))
    shared = SHARED_DIFFICULTY**0.5
    own = (1 - SHARED_DIFFICULTY) ** 0.5
    return tuple(_NORMAL.cdf((skill - shared * level) / own) for level in _DIFFICULTIES)


def _climb(rungs: Sequence[Evidence], detection: float) -> Ladder:
    reaching = [1.0] * len(_DIFFICULTIES)
    success = cost = 0.0
    for rung in rungs:
        chances = _chances(rung.success)
        cost += fmean(reaching) * rung.usd_per_task
        solved = fmean([share * chance for share, chance in zip(reaching, chances, strict=True)])
        success += solved if rung is rungs[-1] else solved * (1 - FALSE_ALARMS)
        reaching = [r * (c * FALSE_ALARMS + (1 - c) * detection) for r, c in zip(reaching, chances, strict=True)]
    return Ladder(tuple(rung.model for rung in rungs), success, cost)
