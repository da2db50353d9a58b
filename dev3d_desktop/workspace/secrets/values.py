"""Picks out of a secret file the values that are secret, as against hosts, ports and other plain settings."""

import re
from collections.abc import Iterator

MIN_LENGTH = 6
MIN_RANDOM_LENGTH = 16

_QUOTED = r"\"((?:[^\"\\\n]|\\.)*)\"|'([^'\n]*)'"
# A value is only looked at, so that the pairs after it on the same line are found too.
_PAIR = re.compile(rf"(?<![\w.-])([\w.-]+)[\"']?[ \t]*[=:][ \t]*+(?={_QUOTED}|(?![\[{{])([^\n]{{0,300}}))")
_SPACED_PAIR = re.compile(r"(?i)\b(password|token)[ \t]+(\S+)")
_ELEMENT = re.compile(r"<(\w+)>([^<\n]*)</")
_SECRET_KEY = re.compile(r"(?i)pass|pwd|secret|token|key|auth|cred|private|salt|pepper|sign|cookie|session|pin\b")
_PLAIN_KEY = re.compile(r"(?i)(?:url|uri|file|path|dir|host|domain|name|user|type|method|algorithm|engine|region)$")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^@\s]+)@")
_RUN = re.compile(r"[\w+/=$-]{16,}")
_LAST_FIELD = re.compile(r"(?m)^[^\s:=\"']+(?::[^\s:]*){3}:(\S+)$")  # as in .pgpass
_ALONE_ON_A_LINE = re.compile(r"(?m)^[ \t]*([^\s=:#\[{<\"'-][^\s=:]{7,})[ \t]*$")
_STOCK_WORDS = """
password passwd secret changeme example postgres postgresql mariadb mongodb localhost default development production
staging testing enabled disabled required optional bearer undefined
"""
_STOCK = frozenset(_STOCK_WORDS.split())


def values_in(text: str) -> set[str]:
    text = text.replace("\r\n", "\n")
    secret = {*_URL_PASSWORD.findall(text), *_LAST_FIELD.findall(text), *_ALONE_ON_A_LINE.findall(text)}
    secret.update(filter(looks_random, _RUN.findall(re.sub(r"\\n|=(?=\w)|://[^/\s]*/", " ", text))))
    plain: set[str] = set()
    for key, value in _pairs(text):
        is_secret = _SECRET_KEY.search(key) and not _PLAIN_KEY.search(key) and "://" not in value
        (secret if is_secret else plain).update(value.split("\\n"))
    # A password that is also the user's or the database's name would be masked all over.
    words = _STOCK | {value.lower() for value in plain if value.isalpha()}
    real = {value for value in secret if not value.startswith(("-----", "${", "{{"))}
    return {value for value in real if len(value) >= MIN_LENGTH and value.lower() not in words}


def looks_random(text: str) -> bool:
    """Unlike names, versions and paths, which seldom switch between letters, digits and cases."""
    switches = len(re.findall(r"[a-zA-Z](?=\d)|\d(?=[a-zA-Z])|[a-z](?=[A-Z][A-Z\d])", text))
    longest = max(map(len, re.findall(r"[a-zA-Z\d+]+", text)), default=0)
    return switches >= 4 or (switches >= 1 and longest >= MIN_RANDOM_LENGTH)


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    for key, double, single, bare in _PAIR.findall(text):
        yield key, double or single or re.sub(r"\s#.*", "", bare).strip().rstrip(",")
    yield from _SPACED_PAIR.findall(text)
    yield from _ELEMENT.findall(text)
