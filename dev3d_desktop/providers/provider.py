"""What self-run and hosted providers share: a queue, what is known of each window, and ways round refusals."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Set
from contextlib import AbstractAsyncContextManager
from typing import get_args

from dev3d_desktop.domain.chat import ChatRequest, Reply
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.settings import ModelSettings, ProviderSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, Quirk, ServerError
from dev3d_desktop.providers.gate import Capacity, Gate
from dev3d_desktop.providers.history import alternating, without_system
from dev3d_desktop.providers.json_tools import with_schema_in_prompt, with_tools_as_json
from dev3d_desktop.providers.replies.reader import ReplyReader

ASSUMED_WINDOW = 32768
"""For a server that reports no window, until one of its errors names the real one."""


class Provider(ABC):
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
        while True:
            quirks: set[Cause] = {*self.quirks[name]} if native_tools else {*self.quirks[name], "no_tools"}
            reader = ReplyReader(request, activity, tools_as_json="no_tools" in quirks)
            activity.now("reading the prompt")
            sent = _adapted(request, quirks)
            try:
                await self.send(name, sent, quirks, reader)
            except ServerError as error:
                if error.generated or error.cause in quirks or not _can_do_without(error.cause, sent):
                    raise
                self.quirks[name].add(error.cause)
            else:
                return await reader.finish()

    def window(self, name: str, reported: int | None) -> int | None:
        """The smallest of what the server reports, what its errors named, and what the user set."""
        configured = self.corrections[name].context if name in self.corrections else None
        return min(filter(None, (reported, self.named_windows.get(name), configured)), default=None)

    def learn_from(self, name: str, error: ServerError) -> None:
        if error.window:
            self.named_windows[name] = error.window


def _can_do_without(cause: Cause, sent: ChatRequest) -> bool:
    was_sent = {"no_tools": bool(sent.tools), "no_schema": sent.json_schema is not None}
    return cause in get_args(Quirk) and was_sent.get(cause, True)


def _adapted(request: ChatRequest, quirks: Set[Cause]) -> ChatRequest:
    wanted_json = request.json_schema is not None
    if "no_tools" in quirks:
        request = with_tools_as_json(request)
    if "no_schema" in quirks:  # tools as JSON already describe their format
        request = with_schema_in_prompt(request) if wanted_json else request.model_copy(update={"json_schema": None})
    if "no_system" in quirks:
        request = without_system(request)
    return alternating(request) if "must_alternate" in quirks else request
