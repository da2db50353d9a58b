"""A paid provider: its models, their prices, and calls to them."""

import asyncio
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import TYPE_CHECKING

import httpx2

from dev3d_desktop.domain.chat import ChatRequest, Reply
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.settings import ModelSettings, ProviderSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, ServerError, key_needed
from dev3d_desktop.providers.gate import Capacity
from dev3d_desktop.providers.hosted.vendors import VENDORS, listed_offers
from dev3d_desktop.providers.provider import ASSUMED_WINDOW, Provider
from dev3d_desktop.providers.replies.reader import ReplyReader

if TYPE_CHECKING:
    from pydantic_ai.models import Model as LibraryModel

_AT_ONCE = 8
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent", "anthropic-beta"}


class HostedProvider(Provider):
    def __init__(
        self, connection: Connection, settings: ProviderSettings, corrections: Mapping[str, ModelSettings]
    ) -> None:
        super().__init__(connection, settings, corrections)
        self._vendor = VENDORS[settings.kind]
        self._offers: dict[str, Offer] = {}
        self._models: dict[str, LibraryModel] = {}
        self._building = asyncio.Lock()

    @property
    def remote(self) -> bool:
        return not self.settings.local

    async def get_ready(self) -> None:
        client = await self.connection.client()
        client.event_hooks["request"] = [self._sign]
        if not self.connection.key and not await self.connection.look_up_key() and not self.settings.base_url:
            raise key_needed(self.id, rejected=False)

    async def offers(self) -> list[Offer]:
        try:
            listing = await self.connection.ask(self._vendor.listing(self.connection.address))
        except ServerError as error:
            if error.cause != "no_path":  # a gateway may have no list, and the settings name its models
                raise
            listing = None
        offers = {name: Offer(name) for name in self.corrections} | {o.name: o for o in listed_offers(listing)}
        self._offers = await asyncio.to_thread(self._priced, offers)
        # Most can think, and the library leaves the setting out for those that cannot.
        offered = self._offers.items()
        return [replace(offer, window=self.window(name, offer.window), thinks=True) for name, offer in offered]

    async def prepare(self, name: str, activity: Activity) -> int:
        async with self._building:
            if name not in self._models:
                await self.get_ready()
                self._models[name] = await asyncio.to_thread(self._build, name, await self.connection.client())
        return self.window(name, self._offers.get(name, Offer(name)).window) or ASSUMED_WINDOW

    async def complete(self, name: str, model: Model, request: ChatRequest, activity: Activity) -> Reply:
        await self.prepare(name, activity)
        # Vendors each enforce a different subset of JSON Schema, and these models follow one in the prompt.
        self.quirks[name].add("no_schema")
        async with self.turn(name, 0, activity):
            try:
                return await self.chat(name, request, activity, native_tools=model.tools)
            except ServerError as error:
                self.learn_from(name, error)
                raise

    def capacity(self, name: str) -> Capacity:
        return Capacity(self.settings.parallel or _AT_ONCE)

    async def send(self, name: str, request: ChatRequest, quirks: Set[Cause], reader: ReplyReader) -> None:
        from dev3d_desktop.providers.hosted import call, prices

        response = await call.send(self.connection, self._models[name], name, request, reader)
        correction = self.corrections.get(name, ModelSettings())
        if self.kind == "openrouter" and response.usage.cost is not None:
            reader.cost_usd = float(response.usage.cost)
        elif reader.usage and correction.input_price is None and correction.output_price is None:
            reader.cost_usd = await asyncio.to_thread(prices.cost, name, self._vendor.price_list, response.usage)

    async def _sign(self, request: httpx2.Request) -> None:
        """The SDKs add headers from `OPENAI_*` and other variables, which may be meant for another provider."""
        for header in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[header]
        request.headers.update(self._vendor.headers(self.connection.key))

    def _priced(self, offers: dict[str, Offer]) -> dict[str, Offer]:
        from dev3d_desktop.providers.hosted.prices import priced

        return {name: priced(offer, self._vendor.price_list) for name, offer in offers.items()}

    def _build(self, name: str, client: httpx2.AsyncClient) -> "LibraryModel":
        """Runs in a thread, so it imports all that a call will need."""
        from dev3d_desktop.providers.hosted import call, models, prices  # noqa: F401

        try:
            return models.build(self.kind, name, self.connection.address, client)
        except RuntimeError as error:  # pydantic-ai's objection to a model's name
            raise ServerError("refused", f"{self.id} cannot use {name}: {error}") from None
