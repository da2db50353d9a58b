"""Counts a reply's tokens as it arrives, for servers that do not stop at the cap."""

import re

# Tokenizers cut text into pieces like these before anything else, so there are seldom fewer tokens than pieces.
_PIECE = re.compile(r" ?[A-Za-z]{1,12}|\d{1,3}| ?[^\sA-Za-z\d]{1,6}\n*|\s{1,64}")
_CHARS_COUNTED_AT_ONCE = 200
_MARGIN = 1.05


class Meter:
    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._tokens = 0
        self._uncounted = ""

    @property
    def is_past_the_cap(self) -> bool:
        return self._tokens > self._cap * _MARGIN

    def add(self, text: str) -> None:
        self._uncounted += text
        if len(self._uncounted) >= _CHARS_COUNTED_AT_ONCE:
            self._tokens += len(_PIECE.findall(self._uncounted)) - 1  # the last may go on in the next stretch
            self._uncounted = ""
