"""Takes secrets out of text: known values, whole or in part, and whatever has the shape of a key. Lines stay put."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

MASK = "[secret]"
PART_LENGTH = 8
"""The shortest part of a value that is recognised."""
ALWAYS_MASKED_LENGTH = 16
LONGEST_ENCODED = 200

# The prefixes that issuers put on their keys so that they can be recognised.
_KEY_SHAPES = (
    r"(?:AKIA|ASIA)(?![A-Z\d]{9}EXAMPLE)[A-Z\d]{16}\b",
    r"gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{40,}|glpat-[\w-]{20,}",
    r"sk-(?=[\w-]{0,99}\d)(?=[\w-]{0,99}[A-Za-z\d]{20})[\w-]{32,}|[sr]k_live_[A-Za-z\d]{20,}|whsec_[A-Za-z\d]{24,}",
    r"xox[abeprs]-[\w-]{20,}|AIza[\w-]{35}|GOCSPX-[\w-]{24,}|SG\.[\w-]{20,30}\.[\w-]{40,}",
    r"(?:hf|npm|gsk|dop_v1)_[A-Za-z\d]{34,}|pypi-AgE[\w-]{50,}",
)
_KEY = re.compile(rf"(?<![A-Za-z\d])(?:{'|'.join(_KEY_SHAPES)})")
_PRIVATE_KEY = re.compile(r"(?<=PRIVATE KEY-----)(?:[\w\s+/=\\\"',:]|-(?!-)){40,}")
_BASE64_RUN = re.compile(r"(?<!\\)[A-Za-z\d+/=]{16,}")
_LINE_OF_A_KEY = re.compile(
    r"(?<![\w+/=,.-])(?=\w*[a-z+/])(?=\w*[A-Z+/])(?:[A-Za-z\d+/]{70}|[A-Za-z\d+/]{64})(?=\n|\\n|$)"
)
_NOT_A_WORD = re.compile(r"[a-zA-Z]\d|\d[a-zA-Z]|[a-z][A-Z]")
_ELLIPSES = ("...", "…")


class Masker:
    """Called with a text, it gives that text with its secrets replaced."""

    def __init__(self, values: Iterable[str] = (), exactly: Iterable[str] = ()) -> None:
        """Text in `exactly` is masked only where it stands whole."""
        forms = {form for value in values for form in _forms(value)}
        self._long = {form for form in forms if len(form) >= PART_LENGTH}
        self._whole = sorted({*exactly, *(forms - self._long)}, key=len, reverse=True)
        self._wordy = [form for form in self._long if len(form) < ALWAYS_MASKED_LENGTH]
        self._parts = {form[at : at + PART_LENGTH] for form in self._long for at in range(len(form) - PART_LENGTH + 1)}

    def __call__(self, text: str) -> str:
        for value in self._whole:
            text = text.replace(value, MASK)
        text = _PRIVATE_KEY.sub(lambda body: _BASE64_RUN.sub(MASK, body[0]), text)
        text = _LINE_OF_A_KEY.sub(MASK, _KEY.sub(MASK, text))
        kept = []
        position = 0
        for start, stop in self._spans(text):
            if self._is_telling(text, start, stop):
                kept += [text[position:start], MASK]
                position = stop
        return "".join([*kept, text[position:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        """Stretches that are made of parts of the values."""
        parts = self._parts
        start = stop = 0
        for at in [at for at in range(len(text)) if text[at : at + PART_LENGTH] in parts] if parts else ():
            if at > stop or not stop:
                if stop:
                    yield start, stop
                start = at
            stop = at + PART_LENGTH
        if stop:
            yield start, stop

    def _is_telling(self, text: str, start: int, stop: int) -> bool:
        """An ordinary word is left alone, even if a password happens to hold it."""
        part = text[start:stop]
        was_cut = text.endswith(_ELLIPSES, 0, start) or text.startswith(_ELLIPSES, stop)
        is_long = len(part) >= ALWAYS_MASKED_LENGTH
        return is_long or was_cut or bool(_NOT_A_WORD.search(part)) or any(value in part for value in self._wordy)


def _forms(value: str) -> Iterator[str]:
    """As programs print it: escaped, or inside base64."""
    yield from (value, json.dumps(value)[1:-1], repr(value)[1:-1], quote(value, safe="", errors="replace"))
    data = value.encode(errors="replace")
    if len(data) <= LONGEST_ENCODED:
        for skipped in range(3):
            whole_groups = (len(data) - skipped) // 3 * 3
            if whole_groups >= 6:
                yield base64.b64encode(data[skipped : skipped + whole_groups]).decode()
