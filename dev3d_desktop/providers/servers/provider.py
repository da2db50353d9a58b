"""A self-run server: finds out what it is, queues its requests, and works round what it refuses."""

import asyncio
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from dev3d_desktop.domain.chat import ChatRequest, Reply
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.settings import ModelSettings, ProviderSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, ServerError, misaddressed
from dev3d_desktop.providers.gate import Capacity
from dev3d_desktop.providers.history import rough_tokens
from dev3d_desktop.providers.provider import ASSUMED_WINDOW, Provider
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.compatible import CompatibleServer, owned_by
from dev3d_desktop.providers.servers.llamacpp import LlamaServer
from dev3d_desktop.providers.servers.lmstudio import LmStudio
from dev3d_desktop.providers.servers.loading import SMALLEST_WINDOW, OwnLoads
from dev3d_desktop.providers.servers.ollama import Ollama


class ServerProvider(Provider):
    """A `Provider` that passes its calls to the adapter for its kind of server."""

    def __init__(
        self,
        connection: Connection,
        settings: ProviderSettings,
        corrections: Mapping[str, ModelSettings],
        own_loads: OwnLoads,
    ) -> None:
        super().__init__(connection, settings, corrections)
        # In this order, because llama-server also answers some of Ollama's paths, and all of them answer `/v1`.
        self._adapters = [
            LlamaServer(connection, corrections),
            LmStudio(connection, corrections, own_loads),
            Ollama(connection, corrections),
            CompatibleServer(connection, corrections),
        ]
        self._server = self._adapters[-1]
        self._surveyed = False
        self._loading = asyncio.Lock()
        self._promised: dict[str, int] = {}

    @property
    def remote(self) -> bool:
        return not (self.connection.address.loopback if self.settings.local is None else self.settings.local)

    async def offers(self) -> list[Offer]:
        await self._survey()
        return [replace(offer, window=self.window(name, offer.window)) for name, offer in self._server.offers.items()]

    async def prepare(self, name: str, activity: Activity) -> int:
        if not self._surveyed:
            await self._survey()
        if self._promised.get(name) != self._expected_window(name):
            async with self.turn(name, 0, activity):
                self._promised[name] = await self._load(name, activity)
        return self._promised[name]

    async def complete(self, name: str, model: Model, request: ChatRequest, activity: Activity) -> Reply:
        promised = self._promised.get(name) or await self.prepare(name, activity)
        prompt_tokens = rough_tokens(request)
        async with self.turn(name, prompt_tokens + request.max_tokens, activity):
            alone = "pool_full" in self.quirks[name]
            try:
                window = await self._load(name, activity)
                if window < promised:
                    raise ServerError("overflow", f"{name} now has a window of {window} tokens.", window=window)
                # A router's model says only once it is loaded that it has no tools.
                offered = self.corrections.get(name, ModelSettings()).tools or self._server.offer(name).tools
                return await self.chat(name, request, activity, native_tools=model.tools and offered)
            except ServerError as error:
                self._diagnose(name, error, prompt_tokens, alone=alone)
                raise

    async def send(self, name: str, request: ChatRequest, quirks: Set[Cause], reader: ReplyReader) -> None:
        await self._server.chat(name, request, quirks, reader)

    def capacity(self, name: str) -> Capacity:
        capacity = self._server.capacity(name)
        if "pool_full" in self.quirks[name]:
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
                self._server = server
                self._surveyed = True
                self.recognised = server.kind != "openai-compatible"
                self.kind = server.kind if self.recognised else self.settings.kind
                return
        address = self.connection.address.api
        raise misaddressed("down", self.id, f"What answers at {address} is not a model server.")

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
            await self._server.load(name, activity)
        return self._expected_window(name)

    def _expected_window(self, name: str) -> int:
        return self.window(name, self._server.offer(name).window) or ASSUMED_WINDOW

    def _diagnose(self, name: str, error: ServerError, prompt_tokens: int, *, alone: bool) -> None:
        """Settles what an ambiguous failure means, and forgets what it may have made untrue."""
        reported = self._server.offers[name].window if name in self._server.offers else None
        if error.cause == "pool_full":  # another request may have filled it, so it is tried alone first
            error.kind = "overflow" if alone else "transient"
            self.quirks[name].add("pool_full")
        elif error.cause == "empty" and prompt_tokens > (self.window(name, reported) or SMALLEST_WINDOW) / 2:
            error.kind = "overflow"  # some servers report an overflow by saying nothing
        if error.window and (reported is None or error.window < reported):
            self.learn_from(name, error)
        if error.kind == "down":
            self.named_windows.clear()
            self.quirks.clear()
        if error.kind != "refused":  # it may come back with another window, or as another server
            self._surveyed = False
