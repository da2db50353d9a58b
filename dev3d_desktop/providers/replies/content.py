"""Splits the finished text of a reply into reasoning, answer and calls."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from dev3d_desktop.domain.chat import ChatRequest
from dev3d_desktop.providers.loose import parse_at
from dev3d_desktop.providers.replies.calls import Draft
from dev3d_desktop.providers.replies.text_calls import CALL_START, call_at, whole_reply_calls

THINKING = {"<think>": "</think>", "<thinking>": "</thinking>", "<reasoning>": "</reasoning>", "[THINK]": "[/THINK]"}

_MAX_TRIES = 256
"""Each try may read to the end, and a model stuck in a loop can write thousands of markers."""

_QUOTE = (
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t\r]*$|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3})[^`\n]+(?P=ticks)|^[ \t]*> .*"
)
_CHANNEL_END = r"<\|(?:end|return)\|>"
_LANDMARK = re.compile(
    rf"(?P<quote>{_QUOTE})|(?P<call>{CALL_START})"
    rf"|(?P<think>{'|'.join(map(re.escape, THINKING))})|(?P<unopened></think>)"
    r"|(?P<analysis>(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
    r"|\Aanalysis(?=(?s:.*?)assistant(?:final|commentary)))"
    rf"|(?P<token>(?:<\|start\|>assistant)?<\|channel\|>(?:final|commentary)(?: ?<\|constrain\|>\w+)?<\|message\|>"
    rf"|{_CHANNEL_END}|assistantfinal)",
    re.MULTILINE,
)
_ANALYSIS_END = re.compile(rf"{_CHANNEL_END}|(?=<\|start\|>|<\|channel\|>|assistant(?:final|commentary))|\Z")
_JSON_START = re.compile(r'\s*(?=(?:\[\s*)?\{\s*")')
_ONE_FENCE = re.compile(r"(`{3,})[\w-]*\s*(.*?)(?:\1)?", re.DOTALL)
_LINE_NUMBERS = re.compile(r"^(?:[ \t]*\d+[\t:|→ ]|[^\s:]+:\d+:|\+)", re.MULTILINE)


@dataclass
class Content:
    text: str = ""
    reasoning: str = ""
    drafts: list[Draft] = field(default_factory=list)


def unfenced(text: str) -> str:
    """The inside of a reply that is one code block; any other reply as it is."""
    fence = _ONE_FENCE.fullmatch(text)
    return fence[2].strip() if fence else text


class ContentReader:
    """Markers inside quotes, and calls that repeat something the model was shown, stay text."""

    def __init__(self, request: ChatRequest) -> None:
        self._request = request

    def read(self, written: str) -> Content:
        content = self._scan(written.strip())
        if self._request.tools and not content.drafts:
            whole = unfenced(content.text)
            drafts = whole_reply_calls(whole, self._request.tools)
            if drafts and not self._was_shown(whole):
                return Content("", content.reasoning, drafts)
            if whole != content.text and (inside := self._scan(whole)).drafts and not inside.text:
                return Content("", content.reasoning, inside.drafts)
        return content

    def _scan(self, written: str) -> Content:
        text: list[str] = []
        thoughts: list[str] = []
        drafts: list[Draft] = []
        position = 0
        tries_left = _MAX_TRIES if self._request.tools else 0
        last_closers = {opener: written.rfind(closer) for opener, closer in THINKING.items()}
        while mark := _LANDMARK.search(written, _past_json(written, position)):
            text.append(written[position : mark.start()])
            position = mark.end()
            tries_left -= bool(mark["call"])
            if mark["call"] and tries_left >= 0 and (found := call_at(written, mark.start(), self._request.tools)):
                position = found[1]
                if self._was_shown(written[mark.start() : position]):
                    text.append(written[mark.start() : position])
                else:
                    drafts += found[0]
            elif thought := _thought_at(written, mark, last_closers):
                thoughts.append(thought[0])
                position = thought[1]
            elif mark["unopened"] and not thoughts and _ends_a_thought(written, mark):
                # The template opened the tag. Calls before this point were only being considered.
                text = []
                thoughts = [written[: mark.start()]]
                drafts = []
            elif not (mark["token"] and (thoughts or written.startswith(("<|", "assistantfinal")))):
                text.append(mark[0])
        text.append(written[position:])
        return Content("".join(text).strip(), "\n".join(thoughts).strip(), drafts)

    def _was_shown(self, call_text: str) -> bool:
        return any(_squeezed(call_text) in source for source in self._sources)

    @cached_property
    def _sources(self) -> tuple[str, str]:
        read = (message.text for message in self._request.messages if message.role != "assistant")
        shown = "\n".join((self._request.system, *read))
        return _squeezed(shown), _squeezed(_LINE_NUMBERS.sub("", shown))


def _past_json(written: str, position: int) -> int:
    """Markers inside JSON are a file's content or an answer's words. JSON that broke off runs to the end."""
    start = _JSON_START.match(written, position)
    if not start:
        return position
    found = parse_at(written, start.end())
    return found[1] if found else len(written)


def _thought_at(written: str, mark: re.Match[str], last_closers: dict[str, int]) -> tuple[str, int] | None:
    """`last_closers` spares each of a thousand unclosed tags its own search to the end."""
    if mark["analysis"] and (end := _ANALYSIS_END.search(written, mark.end())):
        return written[mark.end() : end.start()], end.end()
    if not mark["think"] or written[mark.start() - 1 : mark.start()] in ('"', "'"):
        return None
    if last_closers[mark[0]] < mark.end():
        return (written[mark.end() :], len(written)) if mark.start() == 0 else None
    closer = THINKING[mark[0]]
    close = written.find(closer, mark.end())
    return written[mark.end() : close], close + len(closer)


def _ends_a_thought(written: str, mark: re.Match[str]) -> bool:
    """Not if it is a word in a sentence."""
    before = written[mark.start() - 1 : mark.start()]
    after = written[mark.end() : mark.end() + 1]
    return before not in (" ", '"', "'") or after == "\n"


def _squeezed(text: str) -> str:
    return "".join(text.split())
