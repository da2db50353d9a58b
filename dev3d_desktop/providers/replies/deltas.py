"""Assembles streamed tool calls. Servers reuse, skip and omit indexes and ids, so neither is trusted alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dev3d_desktop.providers.loose import Json, dig, dump, parse, parse_at, storable, text_at
from dev3d_desktop.providers.replies.calls import Draft

_SPACE = re.compile(r"\s*")


@dataclass
class _Call:
    index: Any
    id: str
    name: str = ""
    pieces: list[str] = field(default_factory=list)

    @property
    def unfinished(self) -> bool:
        return parse("".join(self.pieces)) is None


class CallDeltas:
    def __init__(self) -> None:
        self._calls: list[_Call] = []

    def __len__(self) -> int:
        return len(self._calls)

    def add(self, delta: Json) -> int:
        """Returns how many characters it added."""
        function = delta.get("function") or delta
        index = delta.get("index", dig(function, "index"))
        call_id = storable(str(delta.get("id") or ""))
        name = text_at(function, "name")
        arguments = dig(function, "arguments")
        piece = arguments if isinstance(arguments, str) else "" if arguments is None else dump(arguments)

        call = self._continued(index, call_id, name, piece)
        if call is None:
            call = _Call(index, call_id)
            self._calls.append(call)
        call.id = call.id or call_id
        if name != call.name:
            call.name = name if name.startswith(call.name) else call.name + name
        if piece:
            call.pieces.append(piece)
        return len(name) + len(piece)

    def _continued(self, index: Any, call_id: str, name: str, piece: str) -> _Call | None:
        """The call that a delta belongs to, or None if it starts one."""
        here = [call for call in self._calls if index is None or call.index == index]
        if not here:  # some servers count deltas rather than calls
            last = self._calls[-1] if self._calls and piece and not name else None
            return last if last and call_id in ("", last.id) and last.unfinished else None
        call = next((call for call in reversed(here) if call_id and call.id == call_id), here[-1])
        if not name or not call.name:
            return call
        if call_id and call.id and call_id != call.id:  # some servers make up an id for every delta
            goes_on = name == call.name and piece and not piece.lstrip().startswith("{") and call.unfinished
            return call if goes_on else None
        return None if name != call.name and call.pieces else call

    def drafts(self) -> list[Draft]:
        return [
            Draft(call.name, arguments, call.id)
            for call in self._calls
            if call.name.strip()
            for arguments in _arguments(call.pieces)
        ]


def _arguments(pieces: list[str]) -> Iterator[Any]:
    """Usually one value. Several, if the server ran calls of one tool together."""
    values = _values("".join(pieces))
    if values is None and all(pieces[-1].startswith(piece) for piece in pieces):  # each delta repeated the ones before
        values = _values(pieces[-1])
    if values is None:
        yield None
    else:
        yield from {dump(value): value for value in values if value not in ({}, None, "")}.values() or [{}]


def _values(text: str) -> list[Any] | None:
    values = []
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        found = parse_at(text, space.end())
        if found is None:
            return None
        value, position = found
        values.append(value)
    return values
