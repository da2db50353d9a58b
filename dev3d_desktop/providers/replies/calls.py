"""Checks tool calls, wherever in a reply they were found."""

import json
import re
import secrets
import string
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from dev3d_desktop.domain.chat import ToolCall, ToolSpec
from dev3d_desktop.providers.loose import parse, storable

CUT_OFF = (
    "This call was cut off at the reply limit, so it did not run. You now have more room. Send it again, or in parts."
)
NOT_JSON = "The arguments were not one complete JSON object, so the call did not run. Send it again, smaller if long."


@dataclass(frozen=True)
class Draft:
    """A call as the model wrote it. Arguments of None could not be read."""

    name: str
    arguments: Any
    id: str = ""


def checked(drafts: list[Draft], tools: tuple[ToolSpec, ...], *, cut_off: bool) -> tuple[ToolCall, ...]:
    """The last call of a reply that was cut off never runs, even if what arrived happens to be valid."""
    calls = []
    for draft in drafts:
        arguments = _arguments(draft.arguments)
        fault = CUT_OFF if cut_off and draft is drafts[-1] else NOT_JSON if arguments is None else ""
        safe = {} if fault or arguments is None else arguments
        calls.append(ToolCall(id=draft.id, name=tool_name(draft.name, tools), arguments=safe, fault=fault))
    return tuple(calls)


def tool_name(written: str, tools: tuple[ToolSpec, ...]) -> str:
    """Without the namespace and control tokens that leak into names."""
    word = re.search(r"[\w-]+", re.sub(r"^.*?\b(?:functions|tools?)[.:]", "", written[:200]), re.ASCII)
    name = word[0][:64] if word else "unknown"
    offered = {_letters(tool.name): tool.name for tool in tools}
    return name if name in offered.values() else offered.get(_letters(name), name)


class CallIds:
    """Servers leave ids out, or start again at `call_0` in each reply."""

    def __init__(self) -> None:
        self._used: set[str] = set()

    def made_unique(self, calls: Iterable[ToolCall], earlier: Iterable[ToolCall]) -> tuple[ToolCall, ...]:
        self._used.update(call.id for call in earlier)
        return tuple(call.model_copy(update={"id": self._claim(call.id)}) for call in calls)

    def _claim(self, wanted: str) -> str:
        while wanted in self._used or not re.fullmatch(r"[\w-]{1,64}", wanted, re.ASCII):
            # Mistral's templates accept only nine letters and digits.
            wanted = "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))
        self._used.add(wanted)
        return wanted


def _letters(name: str) -> str:
    return re.sub(r"[_-]", "", name.lower())


def _arguments(written: Any) -> dict[str, Any] | None:
    value = parse(written) if isinstance(written, str) else written
    if not isinstance(value, dict):
        return None
    try:  # the round trip refuses what could not be stored: NaN, and nesting without end
        arguments: dict[str, Any] = from_json(storable(json.dumps(value, ensure_ascii=False, allow_nan=False)))
    except (ValueError, TypeError, RecursionError):
        return None
    return arguments
