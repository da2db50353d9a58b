"""llama-server, with one model or in router mode. It ignores tools that a template lacks, so `/props` decides."""

from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any
from urllib.parse import urlencode

from dev3d_desktop.domain.chat import ChatRequest
from dev3d_desktop.domain.settings import ModelSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer, named_for_chat
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause
from dev3d_desktop.providers.gate import Capacity
from dev3d_desktop.providers.loose import Json, count_at, dig, text_at
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.compatible import CompatibleServer, listed_models, owned_by
from dev3d_desktop.providers.servers.openai_wire import chat_body


class LlamaServer(CompatibleServer):
    kind = "llamacpp"

    def __init__(self, connection: Connection, corrections: Mapping[str, ModelSettings]) -> None:
        super().__init__(connection, corrections)
        self._slots: dict[str, int] = {}
        self._routed = False

    async def survey(self, listing: Any) -> bool:
        if not owned_by(listing, "llamacpp") and not _window(await self.connection.probe(f"{self.root}/props")):
            return False
        records = [record for record in listed_models(listing) if named_for_chat(_label(record["id"]))]
        self._routed = any("status" in record for record in records)
        self.offers = {record["id"]: await self._offer(record) for record in records}
        return True

    async def load(self, name: str, activity: Activity) -> None:
        if self._routed:
            if name not in self._slots:
                activity.now(f"loading {name}")
            # Asking a router about a model loads it.
            props = await self.connection.ask(f"{self.root}/props?{urlencode({'model': name})}")
            self.offers[name] = self._described(self.offer(name), props)

    def capacity(self, name: str) -> Capacity:
        # By default the slots share one pool, and the server does not say whether they do.
        window = self.offers[name].window if name in self.offers else None
        return Capacity(self._slots.get(name, 1), shared_window=window, exclusive=self._routed)

    async def chat(self, name: str, request: ChatRequest, quirks: Set[Cause], reader: ReplyReader) -> None:
        await self.stream_chat(chat_body(name, request, quirks) | {"return_progress": True}, reader)

    async def _offer(self, record: Json) -> Offer:
        name = record["id"]
        offer = Offer(name, label=_label(name), billions=count_at(record, "meta", "n_params") / 1e9 or None)
        if self._routed and text_at(record, "status", "value") != "loaded":
            self._slots.pop(name, None)
            return self.offers.get(name, offer)
        query = "?" + urlencode({"model": name, "autoload": "false"}) if self._routed else ""
        return self._described(offer, await self.connection.ask(f"{self.root}/props{query}"))

    def _described(self, offer: Offer, props: Any) -> Offer:
        self._slots[offer.name] = count_at(props, "total_slots") or 1
        tools = dig(props, "chat_template_caps", "supports_tools") is not False
        return replace(offer, window=_window(props), tools=tools, vision=dig(props, "modalities", "vision") is True)


def _window(props: Any) -> int | None:
    return count_at(props, "default_generation_settings", "n_ctx") or None


def _label(name: str) -> str:
    """Without an alias, a model is named by its file's path, on either kind of system."""
    return PureWindowsPath(name).stem if name.endswith(".gguf") else name
