"""Picks out of a secret file the values that are secret, as against hosts, ports and other plain settings."""

import base64
import re
from collections.abc import Iterator

MIN_LENGTH = 6
MIN_RANDOM_LENGTH = 16

_QUOTED = r"\"((?:[^\"\\\n]|\\.)*)\"|'([^'\n]*)'"
# A value is only looked at, so that the pairs after it on the same line are found too.
_PAIR = re.compile(rf"(?<![\w.-])([\w.-]+)[\"']?[ \t]*[=:][ \t]*+(?={_QUOTED}|(?![\[{{])([^\n]{{0,300}}))")
_SPACED_PAIR = re.compile(r"(?i)\b(password|token)[ \t]+(\S+)")
_ELEMENT = re.compile(r"<(\w+)>([^<\n]*)</")
_NAME_AND_VALUE = re.compile(r"name\W{1,4}([\w.-]+)\W+value\W? ?: *[\"']?([^\n\"']*)")  # as in Kubernetes
# How a setting's name ends says what it holds: AUTH_TOKEN is a secret, and TOKEN_EXPIRY is not.
_SECRET_NAME = re.compile(
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:^|_)(?:\w{0,4}pass|pwd?|auth|salt|pepper|pin)"
    r"|(?:api|app|secret|private|access|master|signing|encryption|license)_?key)"
    r"(?:_(?:base|hash|value|dev|prod|production|staging|test|live|\d+))?\d*$"
)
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
        (secret if _is_secret_setting(key, value) else plain).update(value.split("\\n"))
    secret.update([decoded for value in secret if (decoded := _from_base64(value))])
    # A password that is also the user's or the database's name would be masked all over.
    words = _STOCK | {value.lower() for value in plain if value.isalpha()}
    real = {value for value in secret if not value.startswith(("-----", "${", "{{"))}
    return {value for value in real if len(value) >= MIN_LENGTH and value.lower() not in words}


def looks_random(text: str) -> bool:
    """Unlike names, versions and paths, which seldom switch between letters, digits and cases."""
    switches = len(re.findall(r"[a-zA-Z](?=\d)|\d(?=[a-zA-Z])|[a-z](?=[A-Z][A-Z\d])", text))
    longest = max(map(len, re.findall(r"[a-zA-Z\d+]+", text)), default=0)
    return switches >= 4 or (switches >= 1 and longest >= MIN_RANDOM_LENGTH)


def _is_secret_setting(key: str, value: str) -> bool:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", key).lower()
    is_some_other_key = name.endswith("key") and re.search(r"\d", value) and re.search(r"[a-zA-Z]", value)
    return bool(_SECRET_NAME.search(name) or is_some_other_key) and "://" not in value


def _from_base64(value: str) -> str:
    """Empty unless it hides plain text."""
    try:
        text = base64.b64decode(value, validate=True).decode("ascii").strip()
    except ValueError:
        return ""
    return text if text.isprintable() else ""


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    for key, double, single, bare in _PAIR.findall(text):
        yield key, double or single or re.sub(r"\s#.*", "", bare).strip().rstrip(",")
    yield from _SPACED_PAIR.findall(text)
    yield from _ELEMENT.findall(text)
    yield from _NAME_AND_VALUE.findall(text)
