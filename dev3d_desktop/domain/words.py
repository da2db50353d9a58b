"""The words of a text that say what it is about."""

import re

MAX_CHARS_READ = 20_000

_PLAIN = """
a about add after again all also always an and any are as at be because been before being both but by can change code
could did do does each else even every file files fix for from get give had has have help how i if in instead into is it
its just like make may me more most must my need needs never new no not now of on one only or other our out over please
project same should skill so some such task than that the their them then there these they this those to too under up us
use used user users uses using very via want wants was we were what when whenever where whether which while who why will
with without work working would you your
"""
_STOP_WORDS = frozenset(_PLAIN.split())
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|(?<!s)s|e|y)$")


def telling_words(text: str) -> list[str]:
    """In order, each once. `camelCase` and `snake_case` count as their parts too."""
    text = text[:MAX_CHARS_READ]
    parts = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    found = re.findall(r"[^\W_]{2,}", f"{text} {parts}".lower())
    return [word for word in dict.fromkeys(found) if word not in _STOP_WORDS]


def stem(word: str) -> str:
    return re.sub(r"([a-z])\1$", r"\1", _ENDING.sub("", word))


def stems(text: str) -> dict[str, str]:
    """Each stem, with a word that has it."""
    return {stem(word): word for word in telling_words(text)}
