"""Which skills fit a turn, and why. Deterministic, with no model call."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from dev3d_desktop.domain.stages import TURN_KINDS, TurnKind
from dev3d_desktop.domain.words import stems
from dev3d_desktop.extensions.skills import Skill

ENOUGH_POINTS = 3
POINTS_FOR_A_WORD_OF_THE_NAME = 2
COMMON_IN_AT_LEAST = 5
WORDS_SHOWN = 4

_NAMED = 4
_GRANTED = 3
_BY_WORDS = 2
_BY_JOB = 1
_skill_stems = lru_cache(maxsize=4096)(stems)


@dataclass(frozen=True)
class Match:
    """A skill that fits a turn, with the reason that is shown in its route."""

    skill: Skill
    why: str
    rank: tuple[int, float]

    @property
    def named(self) -> bool:
        return self.rank[0] == _NAMED

    def __str__(self) -> str:
        return f"{self.skill.name}: {self.why}"


def matches(skills: Sequence[Skill], role: str, stage: TurnKind, task: str, granted: Sequence[str] = ()) -> list[Match]:
    """Best first."""
    words = stems(task)
    named = {dollar or plain for dollar, plain in re.findall(r"\$([\w-]+)|(?<![\w-])([\w-]+)`? skill\b", task.lower())}
    spread = Counter(each for skill in skills for each in _skill_stems(f"{skill.name} {skill.description}"))
    # A word that many skills share cannot tell them apart.
    common = max(COMMON_IN_AT_LEAST, len(skills) // 10)
    rare = {each for each in words if spread[each] < common}
    found = []
    for skill in skills:
        on_duty = stage in skill.stages if skill.stages else not TURN_KINDS[stage].is_clerical
        if not on_duty or (skill.roles and role not in skill.roles and skill.name not in granted):
            continue
        if skill.name in named:
            found.append(Match(skill, "the task asks for it by name", (_NAMED, 0)))
        elif skill.name in granted:
            found.append(Match(skill, "you granted it to this person", (_GRANTED, 0)))
        elif skill.only_when_named:
            continue
        elif skill.keywords:
            found += _by_keywords(skill, words)
        elif skill.stages or skill.roles:
            duty = []
            if skill.stages:
                duty.append(f"the {stage} stage")
            if skill.roles:
                duty.append(f"the role {role}")
            found.append(Match(skill, f"it is for {' and '.join(duty)}", (_BY_JOB, len(duty))))
        else:
            found += _by_description(skill, words, rare)
    return sorted(found, key=lambda match: match.rank, reverse=True)


def _by_keywords(skill: Skill, words: Mapping[str, str]) -> list[Match]:
    phrases = {keyword: _skill_stems(keyword).keys() for keyword in skill.keywords}
    hits = [keyword for keyword, parts in phrases.items() if parts and parts <= words.keys()]
    return [Match(skill, f"the task mentions {_quoted(hits)}", (_BY_WORDS, len(hits)))] if hits else []


def _by_description(skill: Skill, words: Mapping[str, str], rare: set[str]) -> list[Match]:
    name = _skill_stems(skill.name).keys()
    shared = [each for each in {**_skill_stems(skill.name), **_skill_stems(skill.description)} if each in words]
    points = sum(POINTS_FOR_A_WORD_OF_THE_NAME if each in name else 1 for each in shared if each in rare)
    whole_name = bool(name) and name <= words.keys()
    # A long task shares a few words with any description by chance.
    if not whole_name and points < ENOUGH_POINTS + len(words) // 25:
        return []
    return [Match(skill, f"the task shares {_quoted([words[each] for each in shared])} with it", (_BY_WORDS, points))]


def _quoted(words: Sequence[str]) -> str:
    return ", ".join(f"'{word}'" for word in words[:WORDS_SHOWN])
