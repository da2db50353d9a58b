"""Finds the JSON values in a response: server-sent events, one value a line, or one plain document.

Servers mislabel the content type and leave out the blank line between events, so a strict reader would lose
replies. Lines are split as bytes because U+2028, which `str.splitlines` breaks at, is legal inside JSON.
"""

import re
from collections.abc import Iterator
from typing import Any

from dev3d_desktop.providers.loose import parse

_FIELD = re.compile(r"(data|error|event|id|retry|):\s?")


class Framing:
    def __init__(self) -> None:
        self.done = False
        self._line = bytearray()
        self._unparsed: list[str] = []
        self._failing = False

    @property
    def leftover(self) -> str:
        """What arrived and was not JSON."""
        return "\n".join(self._unparsed)

    def feed(self, data: bytes) -> Iterator[Any]:
        *ended, rest = re.split(rb"[\r\n]", data)
        for piece in ended:
            if self.done:
                return
            line = self._line + piece
            self._line = bytearray()
            yield from self._read(line.decode(errors="replace").removeprefix("\ufeff"))
        self._line += rest

    def _read(self, line: str) -> Iterator[Any]:
        if field := _FIELD.match(line):
            line = line[field.end() :]
            if field[1] in ("event", "error"):
                self._failing = field[1] == "error" or line.strip() == "error"
            if field[1] not in ("data", "error"):
                return
            if line.strip() == "[DONE]":
                self.done = True
                return
            if not self._unparsed and not line.lstrip().startswith("{"):  # a keep-alive, or an error in plain words
                if self._failing:
                    yield {"error": line}
                return
        if not line.strip():
            return
        self._unparsed.append(line)
        # Only a line at the margin can end a document, which keeps an indented one from being parsed once a line.
        may_end = len(self._unparsed) < 64 or line.rstrip() in ("}", "]")
        if may_end and (value := parse(self.leftover)) is not None:
            self._unparsed.clear()
            yield {"type": "error", **value} if self._failing and isinstance(value, dict) else value
