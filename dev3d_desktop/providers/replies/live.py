"""Shows a reply while it arrives, holding back whatever may turn out to be markup. It decides nothing."""

import re

from dev3d_desktop.domain.chat import ChatRequest, Progress
from dev3d_desktop.providers.activity import OnProgress
from dev3d_desktop.providers.loose import parse, storable
from dev3d_desktop.providers.replies.content import THINKING
from dev3d_desktop.providers.replies.text_calls import OPENERS

ANSWER_START = re.compile(r'\s*\{\s*"answer"\s*:\s*"')

_STRING_BODY = re.compile(r'(?:[^"\\]+|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*')
_CALL_STARTS = (
    *OPENERS,
    "[T]{",
    "<function",
    "<invoke",
    "<｜",
    "to=functions",
    '\n{"name"',
)
_LONGEST_MARKER = 80


def string_start(text: str) -> tuple[str, str]:
    """Decodes as much of a JSON string's inside as has arrived. Returns that, and the rest."""
    body = _STRING_BODY.match(text)
    end = body.end() if body else 0
    return parse(f'"{text[:end]}"'), text[end:]


class LiveText:
    def __init__(self, request: ChatRequest, on_progress: OnProgress, *, answer_in_json: bool) -> None:
        self._on_progress = on_progress
        self._answer_in_json = answer_in_json
        self._stops: tuple[str, ...] = ("<|",)
        self._suspect_starts: tuple[str, ...] = ("analysis",)
        if request.tools:
            self._stops += (*_CALL_STARTS, *(f"{tool.name}[" for tool in request.tools))
            self._suspect_starts += ("{", "[", "```")
        self._pending = ""
        self._closer = ""
        self._state = "start"
        self._shown: list[str] = []
        self._halves: dict[Progress, str] = {}

    def add(self, delta: str) -> None:
        if self._state != "held":
            self._pending += delta
            while self._advance():
                pass

    def finish(self, text: str) -> None:
        """Shows the part of the final answer that was held back."""
        shown = "".join(self._shown)
        if text.startswith(shown):
            self.show("text", text[len(shown) :])

    def show(self, kind: Progress, delta: str) -> None:
        delta = self._halves.pop(kind, "") + delta
        if "\ud800" <= delta[-1:] <= "\udbff":  # the other half of this character is still to come
            delta, self._halves[kind] = delta[:-1], delta[-1]
        if delta := storable(delta):
            self._on_progress(kind, delta)
            if kind == "text":
                self._shown.append(delta)

    def _advance(self) -> bool:
        """Shows what it safely can. True if the state changed, so that there may be more."""
        if self._state == "start":
            return self._start()
        if self._state == "answer":
            decoded, self._pending = string_start(self._pending)
            self.show("text", decoded)
            self._state = "held" if len(self._pending) > 6 else "answer"
        elif self._state == "thinking":
            if self._show_until("reasoning", (self._closer,)):
                self._state = "start"
                return True
        elif marker := self._show_until("text", (*THINKING, "</think>", *self._stops)):
            self._closer = "" if self._shown else THINKING.get(marker, "")  # a later tag may only be quoted
            self._state = "thinking" if self._closer else "held"
            return bool(self._closer)
        return False

    def _start(self) -> bool:
        start = self._pending = self._pending.lstrip()
        if self._answer_in_json and (answer := ANSWER_START.match(start)):
            self._pending = start[answer.end() :]
            self._state = "answer"
        elif start.startswith(self._suspect_starts) and not start.startswith("[THINK]"):
            self._state = "held" if len(start) > _LONGEST_MARKER else "start"
        elif not any(suspect.startswith(start) for suspect in self._suspect_starts):
            self._state = "text"
        return self._state in ("answer", "text")

    def _show_until(self, kind: Progress, markers: tuple[str, ...]) -> str:
        """Shows up to the first marker and returns it, or up to what could be the start of one."""
        pending = self._pending
        at, marker = min(((pending.find(marker), marker) for marker in markers if marker in pending), default=(-1, ""))
        if not marker:
            tails = range(max(0, len(pending) - _LONGEST_MARKER), len(pending) + 1)
            at = next(at for at in tails if any(marker.startswith(pending[at:]) for marker in markers))
        self.show(kind, pending[:at])
        self._pending = pending[at + len(marker) :]
        return marker
