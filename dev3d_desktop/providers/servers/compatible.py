"""Any server with `/models` and `/chat/completions`, vLLM among them. The other adapters build on it."""

from collections.abc import Mapping, Set
from contextlib import aclosing
from typing import Any

from dev3d_desktop.domain.chat import ChatRequest
from dev3d_desktop.domain.settings import ModelSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer, named_for_chat
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, ServerError
from dev3d_desktop.providers.gate import Capacity
from dev3d_desktop.providers.loose import Json, count_at, list_at, records_at, text_at
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.openai_wire import chat_body, read_chunk


def listed_models(listing: Any) -> list[Json]:
    return [record for record in records_at(listing, "data") if text_at(record, "id")]


def owned_by(listing: Any, owner: str) -> bool:
    return any(record.get("owned_by") == owner for record in listed_models(listing))


class CompatibleServer:
    """The base of the adapters. Each knows one kind of server's API and its faults."""

    kind = "openai-compatible"

    def __init__(self, connection: Connection, corrections: Mapping[str, ModelSettings]) -> None:
        self.connection = connection
        self.corrections = corrections
        self.root = connection.address.root
        self.offers: dict[str, Offer] = {}

    @property
    def chat_url(self) -> str:
        return f"{self.connection.api}/chat/completions"

    async def survey(self, listing: Any) -> bool:
        """Fills `offers`, given the reply to `/models` if there was one. False if it is another kind of server."""
        if list_at(listing, "data") is None:
            self.offers = {name: Offer(name) for name in self.corrections}
            return bool(self.offers)
        self.kind = "vllm" if owned_by(listing, "vllm") else "openai-compatible"
        self.offers = {
            record["id"]: Offer(record["id"], window=_reported_window(record))
            for record in listed_models(listing)
            if named_for_chat(record["id"])
        }
        return True

    async def load(self, name: str, activity: Activity) -> None:
        """Runs before each call. Afterwards the model can answer, and its offer has the window that it really has."""

    def capacity(self, name: str) -> Capacity:
        return Capacity(slots=16 if self.kind == "vllm" else 4)

    async def chat(self, name: str, request: ChatRequest, quirks: Set[Cause], reader: ReplyReader) -> None:
        await self.stream_chat(chat_body(name, request, quirks), reader)

    async def stream_chat(self, body: Json, reader: ReplyReader) -> None:
        async with aclosing(self.connection.stream(self.chat_url, body)) as chunks:
            async for chunk in chunks:
                read_chunk(chunk, reader)

    def offer(self, name: str) -> Offer:
        if name not in self.offers:
            raise ServerError("refused", f"{self.connection.provider} has no model {name}.")
        return self.offers[name]

    def chosen_window(self, name: str) -> int | None:
        return self.corrections[name].context if name in self.corrections else None


def _reported_window(record: Json) -> int | None:
    return count_at(record, "max_model_len") or count_at(record, "context_length") or None
