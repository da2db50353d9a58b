"""Collects the deltas of one reply. The result comes from the whole, so how it was cut up cannot matter."""

import asyncio
import time
from contextlib import suppress

from dev3d_desktop.domain.chat import ChatRequest, Failure, Progress, Reply, Usage
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.errors import Cause, ServerError
from dev3d_desktop.providers.loose import Json, parse, storable, text_at
from dev3d_desktop.providers.replies.calls import checked
from dev3d_desktop.providers.replies.content import ContentReader, unfenced
from dev3d_desktop.providers.replies.deltas import CallDeltas
from dev3d_desktop.providers.replies.live import ANSWER_START, LiveText, string_start
from dev3d_desktop.providers.replies.meter import Meter
from dev3d_desktop.providers.replies.repeats import Repeats

MAX_REPLY_CHARS = 1_000_000
MAX_CALLS = 128
# Thinking that is curbed ends once it has passed both.
CURB_AFTER_CHARS = 2000
CURB_AFTER_S = 60

_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_STOPPED = ("error", "abort", "unload", "content_filter")


class Curbed(Exception):
    """Ends the stream early. What has arrived is the reply."""


class ReplyReader:
    """Takes a reply piece by piece, and gives the finished `Reply`."""

    def __init__(self, request: ChatRequest, activity: Activity, *, tools_as_json: bool = False) -> None:
        self.activity = activity
        self.finish_reason = ""
        self.usage: Usage | None = None
        self.cost_usd: float | None = None
        self.echo = ""
        self.model = ""
        """The model that the server says answered."""
        self.answered_in_json = False
        self._request = request
        self._sent_at = time.monotonic()
        self._first_token_at = self._sent_at
        self._thought_chars = 0
        self._repeats = Repeats()
        self._meter = Meter(request.max_tokens)
        self._answer_in_json = tools_as_json and bool(request.tools)
        self._live = LiveText(request, self._show, answer_in_json=self._answer_in_json)
        self._content: list[str] = []
        self._reasoning: list[str] = []
        self._calls = CallDeltas()
        self._size = 0

    @property
    def started(self) -> bool:
        return self._size > 0

    def add_content(self, delta: str) -> None:
        if delta:
            self.meter(delta)
            self._count(len(delta))
            self._content.append(delta)
            self._live.add(delta)

    def add_reasoning(self, delta: str) -> None:
        if delta:
            self.meter(delta)
            self._count(len(delta))
            self._reasoning.append(delta)
            self._live.show("reasoning", delta)

    def add_call(self, delta: Json) -> None:
        if arguments := text_at(delta, "function", "arguments"):
            self.meter(arguments)
        self._count(self._calls.add(delta))

    def meter(self, delta: str) -> None:
        """Ends the stream if the server goes on after the cap, since only that much has been paid for."""
        if self._meter.is_past_the_cap:
            self.finish_reason = "length"
            raise Curbed
        self._meter.add(delta)

    def report_usage(self, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> None:
        if input_tokens:  # some servers send zeros when they did not count
            cached_tokens = min(cached_tokens, input_tokens)
            self.usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens, cached_tokens=cached_tokens)

    async def finish(self) -> Reply:
        if not self.finish_reason:
            raise _failure("The reply stopped before it was finished.", "other" if self.started else "empty")
        if self.finish_reason in _STOPPED:
            kind: Failure = "refused" if self.finish_reason == "content_filter" else "transient"
            raise ServerError(kind, f"The server ended the reply early ({self.finish_reason}).", generated=True)
        reply = await asyncio.to_thread(self._read) if self._size > 20_000 else self._read()
        if not (reply.text or reply.calls or reply.reasoning):
            raise ServerError("unusable", "The model's reply was empty.", "empty", generated=True)
        with suppress(Curbed):
            self._live.finish(reply.text)
        return reply

    def _show(self, kind: Progress, text: str) -> None:
        self.activity.on_progress(kind, text)
        if kind == "text" and self._request.curb and self._repeats.found_in(text):
            self.finish_reason = "stop"
            raise Curbed
        if kind == "reasoning" and self._request.curb:
            self._thought_chars += len(text)
            if self._thought_chars > CURB_AFTER_CHARS and time.monotonic() - self._first_token_at > CURB_AFTER_S:
                self.finish_reason = "length"
                raise Curbed

    def _read(self) -> Reply:
        reader = ContentReader(self._request)
        content = reader.read(storable("".join(self._content)))
        thought = storable("".join(self._reasoning)).strip()
        wants_json = self._answer_in_json or self._request.json_schema is not None
        if wants_json and not content.text and not content.drafts and isinstance(parse(thought), dict):
            content = reader.read(thought)
            thought = ""  # LM Studio files constrained output under reasoning

        text = content.text
        if self._answer_in_json and (answer := ANSWER_START.match(unfenced(text))):
            text = storable(string_start(answer.string[answer.end() :])[0]).strip()
            self.answered_in_json = True
        elif self._request.json_schema is not None:
            text = unfenced(text)
        # Some servers say `tool_calls` even when the limit ended the call.
        at_limit = self.usage is not None and self.usage.output_tokens == self._request.max_tokens
        cut_off = self.finish_reason in _CUT_OFF or at_limit
        drafts = self._calls.drafts() or content.drafts
        if len(drafts) > MAX_CALLS:
            raise _too_large()
        return Reply(
            text=text,
            reasoning="\n".join(filter(None, (thought, content.reasoning))),
            calls=checked(drafts, self._request.tools, cut_off=cut_off),
            usage=self.usage,
            cut_off=cut_off,
            cost_usd=self.cost_usd,
            echo=self.echo,
            reading_s=self._first_token_at - self._sent_at,
        )

    def _count(self, characters: int) -> None:
        if not self._size:
            self._first_token_at = time.monotonic()
        self._size += characters
        if self._size > MAX_REPLY_CHARS or len(self._calls) > MAX_CALLS:
            raise _too_large()
        self.activity.wrote(characters)


def _failure(message: str, cause: Cause = "other") -> ServerError:
    return ServerError("transient", message, cause, generated=True)


def _too_large() -> ServerError:
    limit = f"{MAX_REPLY_CHARS:,} characters or {MAX_CALLS} calls"
    return ServerError("refused", f"The reply passed the limit of {limit}.", generated=True)
