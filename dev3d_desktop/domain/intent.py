"""Reads from the user's own words whether they want an answer or a change. When in doubt, it is a change."""

import re

from dev3d_desktop.domain.words import MAX_CHARS_READ

_QUOTED = re.compile(r"(?s)```.*?(```|\Z)|`[^`\n]*`|\"[^\"\n]*\"")
_SENTENCE_END = re.compile(r"(?<=[.!?;:])\s+|[\n。？！]|,\s+|\s(?:and|then|but|so)\s")
_POLITE = r"(?:(?:please|also|now|just|kindly|hi|hey|ok|okay|(?:can|could|would|will) (?:you|we|someone)|let's|¿)\W*)*"
_CHANGING = (
    "add adjust allow bump change clean convert correct create delete disable drop enable extract fix get handle"
    " implement improve make merge migrate move optimi[sz]e patch port put refactor remove rename repair replace"
    " resolve return revert rewrite set simplify solve sort speed split stop support switch turn update upgrade use"
    " write"
)
_ASKING = (
    "what what's whats why how where where's which who when is are does do did was were has have should"
    " explain describe summari[sz]e tell show list compare review find walk give"
    " qué cómo dónde cuál por explica was warum wie wo welche\\w* erkläre pourquoi comment où que quel\\w* explique"
    " perché come dove cosa onde qual como что почему как где зачем како\\w+ объясни"
)
_ASKS_FOR_A_CHANGE = re.compile(rf"{_POLITE}(?:{'|'.join(_CHANGING.split())})\b(?![(.]\w*)")
_ASKS_FOR_SOMETHING_NEW = re.compile(
    rf"^{_POLITE}(?:add|build|create|implement|write)\b(?![(.]\w*)"
    r"|\b(?:a|new) (?:\w+ )?(?:function|method|class|file)\b"
)
_SAYS_WHAT_SHOULD_BE = re.compile(
    r"(?<!what )(?<!how )(?<!where )(?<!which )(?<!when )(?<!why )\b(should(n't)?|must|ought to)\b(?! (i|we)\b)"
    r"|\b(i|we)('d| would)? (want|need|like|expect(ed)?)\b(?! to (know|understand|see))|\bpossible to (make|add|change)"
)
_ASKS = re.compile(
    rf"{_POLITE}(?:(?:{'|'.join(_ASKING.split())})\b|i wonder|i (want|need|would like|'d like) to (know|und))"
)
_IS_AN_ORDER = re.compile(rf"{_POLITE}(do|show|list|give|have)\b(?! (me|us|i|we|you|all|every)\b)")
_ASKS_WITHOUT_SPACES = re.compile("什么|为什么|怎么|如何|哪|解释|なぜ|どこ|何|どう|説明")
_REMOVAL = re.compile(
    r"(?i)\b(remov|delet|drop|shorten|trim|clean|tidy|simplif|rewrit|unused|duplicat|get rid|take out)"
)
_WORDING = re.compile(
    r"(?i)\b(docs?|\w*doc(string|ument)\w*|jsdoc|comment\w*|typos?|\w*spel[lt]\w*|reformat\w*|formatting|indent\w*"
    r"|whitespace|licen[cs]e|todos?|lint\w*|noqa|wording|style)\b"
)


def is_about_wording(brief: str) -> bool:
    """Whether a change to comments, docstrings or layout alone might be what is wanted."""
    return bool(_WORDING.search(brief[:MAX_CHARS_READ]))


def asks_for_a_change(brief: str) -> bool:
    """Only where the words say so outright, and in English."""
    sentences = _sentences(brief)
    return any(_ASKS_FOR_A_CHANGE.match(each) or _SAYS_WHAT_SHOULD_BE.search(each) for each in sentences)


def asks_for_something_new(brief: str) -> bool:
    return any(_ASKS_FOR_SOMETHING_NEW.search(each) for each in _sentences(brief))


def asks_for_a_removal(text: str) -> bool:
    return bool(_REMOVAL.search(text[:MAX_CHARS_READ]))


def is_question(brief: str) -> bool:
    sentences = _sentences(brief)
    has_mark = "?" in brief or "？" in brief
    # Without a question mark, a later clause such as "when it is empty" is more likely part of a report.
    candidates = sentences if has_mark else [each for each in sentences[:1] if not each.startswith("when ")]
    asks = any(_ASKS.match(each) or _ASKS_WITHOUT_SPACES.search(each) for each in candidates)
    is_an_order = not has_mark and any(map(_IS_AN_ORDER.match, candidates))
    return asks and not is_an_order and not asks_for_a_change(brief)


def _sentences(brief: str) -> list[str]:
    prose = _QUOTED.sub("it", brief[:MAX_CHARS_READ].lower().replace("’", "'"))
    return [each.strip(" \t-*") for each in _SENTENCE_END.split(prose) if each.strip()]
