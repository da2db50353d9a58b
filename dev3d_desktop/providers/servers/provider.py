"""A self-run server: finds out what it is, queues its requests, and works round what it refuses."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Set
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any, get_args

from dev3d_desktop.domain.chat import ChatRequest, Reply
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.settings import ModelSettings, ProviderSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, Quirk, ServerError
from dev3d_desktop.providers.gate import Capacity, Gate
from dev3d_desktop.providers.history import alternating, rough_tokens, without_system
from dev3d_desktop.providers.json_tools import with_schema_in_prompt, with_tools_as_json
from dev3d_desktop.providers.provider import ASSUMED_WINDOW, Provider
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.compatible import CompatibleServer, owned_by
from dev3d_desktop.providers.servers.llamacpp import LlamaServer
from dev3d_desktop.providers.servers.lmstudio import LmStudio
from dev3d_desktop.providers.servers.loading import SMALLEST_WINDOW
from dev3d_desktop.providers.servers.ollama import Ollama

_ADAPTERS = (LlamaServer, LmStudio, Ollama, CompatibleServer)
"""In this order, because llama-server also answers some of Ollama's paths, and all of them answer `/v1`."""


class ServerProvider(Provider):
    def __init__(
        self, connection: Connection, settings: ProviderSettings, corrections: Mapping[str, ModelSettings]
    ) -> None:
        super().__init__(connection, settings, corrections)
        self._adapters = [adapter(connection, corrections) for adapter in _ADAPTERS]
        self._server = self._adapters[-1]
        self._surveyed = False
        self._gate = Gate(self._capacity)
        self._loading = asyncio.Lock()
        self._promised: dict[str, int] = {}
        self._quirks: defaultdict[str, set[Cause]] = defaultdict(set)

    @property
    def remote(self) -> bool:
        return not (self.connection.address.loopback if self.settings.local is None else self.settings.local)

    async def offers(self) -> list[Offer]:
        await self._survey()
        self._promised.clear()
        return [replace(offer, window=self.window(name, offer.window)) for name, offer in self._server.offers.items()]

    async def prepare(self, name: str, activity: Activity) -> int:
        if not self._surveyed:
            await self._survey()
        if name not in self._promised:
            async with self._turn(name, 0, activity):
                self._promised[name] = await self._load(name, activity)
        return self._promised[name]

    async def complete(self, name: str, model: Model, request: ChatRequest, activity: Activity) -> Reply:
        promised, prompt_tokens = await self.prepare(name, activity), rough_tokens(request)
        async with self._turn(name, prompt_tokens + request.max_tokens, activity):
            alone = "pool_full" in self._quirks[name]
            try:
                window = self._promised[name] = await self._load(name, activity)
                if window < promised:
                    raise ServerError("overflow", f"{name} now has a window of {window} tokens.", window=window)
                return await self._chat(name, model, request, activity)
            except ServerError as error:
                self._diagnose(name, error, prompt_tokens, alone=alone)
                raise

    def _turn(self, name: str, tokens: int, activity: Activity) -> AbstractAsyncContextManager[None]:
        return self._gate.admit(name, tokens, lambda: activity.now(f"waiting for {self.id}"))

    def _capacity(self, name: str) -> Capacity:
        capacity = self._server.capacity(name)
        if "pool_full" in self._quirks[name]:
            return replace(capacity, slots=1)
        if self.settings.parallel:
            return replace(capacity, slots=self.settings.parallel, shared_window=None)
        return capacity

    async def _survey(self) -> None:
        """The settings' `kind` is only a hint: what answers decides, since the wrong adapter could cut a prompt."""
        listing = await self._listing()
        known = [self._server] if self.recognised else []
        self.recognised = owned_by(listing, "llamacpp")  # it lists its model even when all else needs a key
        for server in (*known, *self._adapters):
            if await server.survey(listing):
                self._server, self._surveyed = server, True
                self.recognised = server.kind != "openai-compatible"
                self.kind = server.kind if self.recognised else self.settings.kind
                return
        address = self.connection.address.api
        raise ServerError("down", f"What answers at {address} is not a model server. Check base_url.")

    async def _listing(self) -> Any:
        """The reply to `/models`, under the address as typed or its nearest neighbour. None if there is none."""
        address = self.connection.address
        for api in dict.fromkeys((address.api, f"{address.root}/v1", address.root)):
            try:
                listing = await self.connection.ask(f"{api}/models")
            except ServerError as error:
                if error.cause != "no_path":
                    raise
            else:
                if isinstance(listing, dict):
                    self.connection.api = api
                    return listing
        return None

    async def _load(self, name: str, activity: Activity) -> int:
        async with self._loading:
            return self.window(name, await self._server.load(name, activity)) or ASSUMED_WINDOW

    async def _chat(self, name: str, model: Model, request: ChatRequest, activity: Activity) -> Reply:
        correction = self.corrections.get(name, ModelSettings())
        native = model.tools and (correction.tools or self._server.offer(name).tools)
        while True:
            quirks = self._quirks[name] | (set() if native else {"no_tools"})
            reader = ReplyReader(request, activity, tools_as_json="no_tools" in quirks)
            activity.now("reading the prompt")
            try:
                await self._server.chat(name, _adapted(request, quirks), quirks, reader)
            except ServerError as error:
                if error.cause not in get_args(Quirk) or error.cause in quirks or reader.started:
                    raise
                self._quirks[name].add(error.cause)
            else:
                return await reader.finish()

    def _diagnose(self, name: str, error: ServerError, prompt_tokens: int, *, alone: bool) -> None:
        """Settles what an ambiguous failure means, and forgets what it may have made untrue."""
        reported = self._server.offers[name].window if name in self._server.offers else None
        if error.cause == "pool_full":  # another request may have filled it, so it is tried alone first
            error.kind = "overflow" if alone else "transient"
            self._quirks[name].add("pool_full")
        elif error.cause == "empty" and prompt_tokens > (self.window(name, reported) or SMALLEST_WINDOW) / 2:
            error.kind = "overflow"  # some servers report an overflow by saying nothing
        if error.window and (reported is None or error.window < reported):
            self.learn_from(name, error)
        if error.kind != "refused":  # it may come back with another window, or as another server
            self._surveyed = False
            self._promised.pop(name, None)


def _adapted(request: ChatRequest, quirks: Set[Cause]) -> ChatRequest:
    wanted_json = request.json_schema is not None
    if "no_tools" in quirks:
        request = with_tools_as_json(request)
    if "no_schema" in quirks:  # tools as JSON already describe their format
        request = with_schema_in_prompt(request) if wanted_json else request.model_copy(update={"json_schema": None})
    if "no_system" in quirks:
        request = without_system(request)
    return alternating(request) if "must_alternate" in quirks else request
