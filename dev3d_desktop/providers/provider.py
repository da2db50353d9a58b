"""What self-run and hosted providers share: a queue, what is known of each window, and ways round refusals."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Set
from contextlib import AbstractAsyncContextManager, suppress
from typing import get_args

from dev3d_desktop.domain.chat import ChatRequest, Reply
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.settings import ModelSettings, ProviderSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, Quirk, ServerError
from dev3d_desktop.providers.gate import Capacity, Gate
from dev3d_desktop.providers.history import alternating, without_reasoning, without_system
from dev3d_desktop.providers.json_tools import with_schema_in_prompt, with_tools_as_json, with_tools_in_text
from dev3d_desktop.providers.loose import parse
from dev3d_desktop.providers.replies.reader import Curbed, ReplyReader

ASSUMED_WINDOW = 32768
"""For a server that reports no window, until one of its errors names the real one."""


class Provider(ABC):
    """The base of one source of models. A new kind of provider subclasses this."""

    def __init__(
        self, connection: Connection, settings: ProviderSettings, corrections: Mapping[str, ModelSettings]
    ) -> None:
        self.id = connection.provider
        self.connection = connection
        self.settings = settings
        self.corrections = corrections
        """By the server's name for the model."""
        self.kind: str = settings.kind
        self.recognised = False
        """Whether it has shown itself to be a particular kind of model server."""
        self.quirks: defaultdict[str, set[Cause]] = defaultdict(set)
        self._gate = Gate(self.capacity)
        self.named_windows: dict[str, int] = {}
        self._reply_limits: dict[str, int] = {}

    @property
    @abstractmethod
    def remote(self) -> bool: ...

    async def get_ready(self) -> None:
        """The slow work on our side (keyring, imports), which must not count against the server."""
        await self.connection.client()

    @abstractmethod
    async def offers(self) -> list[Offer]: ...

    @abstractmethod
    async def prepare(self, name: str, activity: Activity) -> int: ...

    @abstractmethod
    async def complete(self, name: str, model: Model, request: ChatRequest, activity: Activity) -> Reply: ...

    @abstractmethod
    def capacity(self, name: str) -> Capacity: ...

    @abstractmethod
    async def send(self, name: str, request: ChatRequest, quirks: Set[Cause], reader: ReplyReader) -> None:
        """Sends the request as it is, and feeds the reply to the reader."""

    def turn(self, name: str, tokens: int, activity: Activity) -> AbstractAsyncContextManager[None]:
        return self._gate.admit(name, tokens, lambda: activity.now(f"waiting for {self.id}"))

    async def chat(self, name: str, request: ChatRequest, activity: Activity, *, native_tools: bool) -> Reply:
        """A part of the request that the server refuses is done another way, now and from now on."""
        sampling = self.corrections.get(name, ModelSettings()).sampling
        if activity.before_sending:
            await activity.before_sending()
        while True:
            quirks: set[Cause] = {*self.quirks[name]} if native_tools else {*self.quirks[name], "no_tools"}
            max_tokens = min(request.max_tokens, self._reply_limits.get(name, request.max_tokens))
            request = request.model_copy(update={"max_tokens": max_tokens, "sampling": sampling})
            reader = ReplyReader(request, activity, tools_as_json=_uses_json_tools(request, quirks))
            activity.now("reading the prompt")
            sent = _adapted(request, quirks)
            try:
                with suppress(Curbed):
                    await self.send(name, sent, quirks, reader)
                reply = await reader.finish()
            except ServerError as error:
                error.usage = reader.usage
                if error.generated or not self._work_round(name, error, sent, quirks):
                    raise
                continue
            if sent.json_schema is not None and _is_garbled(reply, request, reader):
                self.quirks[name].add("no_schema")
            return reply

    def _work_round(self, name: str, error: ServerError, sent: ChatRequest, quirks: Set[Cause]) -> bool:
        """Whether the refusal has taught it something that is worth another try."""
        if error.cause == "reply_limit":
            named = [int(number) for number in re.findall(r"\b\d{4,6}\b", str(error)) if int(number) < sent.max_tokens]
            if named:
                self._reply_limits[name] = max(named)
            return bool(named)
        if error.cause in quirks or not _can_do_without(error.cause, sent):
            return False
        self.quirks[name].add(error.cause)
        return True

    def window(self, name: str, reported: int | None) -> int | None:
        """The smallest of what the server reports, what its errors named, and what the user set."""
        configured = self.corrections[name].context if name in self.corrections else None
        return min(filter(None, (reported, self.named_windows.get(name), configured)), default=None)

    def learn_from(self, name: str, error: ServerError) -> None:
        if error.window:
            self.named_windows[name] = error.window


def _can_do_without(cause: Cause, sent: ChatRequest) -> bool:
    was_sent = {
        "no_tools": bool(sent.tools),
        "no_schema": sent.json_schema is not None,
        "no_effort": bool(sent.effort),
        "no_reasoning_back": any(message.reasoning for message in sent.messages),
    }
    return cause in get_args(Quirk) and was_sent.get(cause, True)


def _is_garbled(reply: Reply, request: ChatRequest, reader: ReplyReader) -> bool:
    """Some servers take a schema without complaint, and then mangle the model's reply with it."""
    if reply.cut_off:
        return False
    if request.json_schema is None:  # the schema was only there to carry tool calls
        return not reply.calls and not reader.answered_in_json
    value = parse(reply.text)
    return not isinstance(value, dict) or not value.keys() >= set(request.json_schema.get("required", ()))


def _uses_json_tools(request: ChatRequest, quirks: Set[Cause]) -> bool:
    """Never where code is written: models cannot keep it whole inside a constrained JSON string."""
    return "no_tools" in quirks and not request.edits and request.json_schema is None


def _adapted(request: ChatRequest, quirks: Set[Cause]) -> ChatRequest:
    if request.json_schema is not None:
        # Servers cannot enforce a schema beside tools. Without one to enforce, the tools stay for the cache's sake.
        keeps_tools = "no_schema" in quirks and "no_tools" not in quirks
        request = request if keeps_tools else request.model_copy(update={"tools": ()})
        request = with_schema_in_prompt(request) if "no_schema" in quirks else request
    if request.edits == "blocks" or (request.edits and "no_tools" in quirks):
        request = with_tools_in_text(request)
    elif "no_tools" in quirks:
        request = with_tools_as_json(request)
        if "no_schema" in quirks:  # the prompt describes the format too
            request = request.model_copy(update={"json_schema": None})
    if "no_effort" in quirks:
        request = request.model_copy(update={"effort": None})
    if "no_reasoning_back" in quirks:
        request = without_reasoning(request)
    if "no_system" in quirks:
        request = without_system(request)
    return alternating(request) if "must_alternate" in quirks else request
