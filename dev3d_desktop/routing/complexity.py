"""How hard a task looks, from its text alone."""

import math
import re

from dev3d_desktop.domain.company import Seniority
from dev3d_desktop.domain.routes import Complexity
from dev3d_desktop.domain.stages import TURN_KINDS, TurnKind

_HARD = [
    r"concurren(t|tly|cy)", r"race[\s-]+conditions?|data[\s-]+races?", r"(dead|live)lock(s|ed|ing)?",
    r"migrat(e|es|ed|ing|ions?)", r"schema(s|ta)?", r"backwards?[\s-]+compat(ible|ibility)?",
    r"roll(s|ed|ing)?[\s-]*backs?", r"transaction(s|al)?", r"cache[\s-]+invalidation|invalidat\w+\s+(the\s+)?caches?",
    r"thread[\s-]*safe(ty)?", r"mutex(es)?", r"distributed", r"idempoten(t|ce|cy)", r"atomic(ally|ity)?",
    r"memory[\s-]+leaks?", r"(en|de)crypt(s|ed|ing|ion)?|cryptograph(y|ic)", r"vulnerab(le|ility|ilities)",
]  # fmt: skip
_TRIVIAL = [
    r"typos?", r"renam(e|es|ed|ing)", r"label(s|l?ed|l?ing)?", r"lint(s|ed|er|ing)?", r"(re)?format(s|ted|ting)?",
    r"(mis)?spell(s|ed|ing|t)?", r"whitespace", r"wording", r"docstrings?", r"bump(s|ed|ing)?",
]  # fmt: skip
_SENIORITY: dict[Seniority, float] = {"engineer": 0, "lead": 0.015, "executive": 0.03}
_SATURATING_LENGTH = 8000


def estimate(
    text: str, stage: TurnKind, *, revisions: int = 0, files: int = 0, seniority: Seniority = "engineer"
) -> Complexity:
    hard = _mentions(_HARD, text)
    terms = {
        "baseline": TURN_KINDS[stage].complexity,
        "length": 0.15 * min(1, math.log1p(len(text) / 400) / math.log1p(_SATURATING_LENGTH / 400)),
        "hard problems": min(0.22, 0.06 + 0.055 * hard) if hard else 0,
        "trivial work": 0 if hard else -min(0.15, 0.10 * _mentions(_TRIVIAL, text)),
        "revisions": min(0.12, 0.04 * revisions),
        "involves files": min(0.08, 0.02 * files),
        "file count": min(0.10, 0.0125 * max(0, files - 2)),
        "seniority": _SENIORITY[seniority],
    }
    value = round(min(1.0, max(0.0, sum(terms.values()))), 2)
    return Complexity(value=value, terms={name: round(size, 3) for name, size in terms.items() if size})


def _mentions(stems: list[str], text: str) -> int:
    lowered = text.lower()
    return sum(bool(re.search(rf"\b(?:{stem})\b", lowered)) for stem in stems)
