"""Ollama, through its native API: its `/v1` can neither set the window nor be told not to cut the prompt."""

import asyncio
import re
from collections.abc import Mapping, Set
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any

from dev3d_desktop.domain.chat import ChatRequest, Message
from dev3d_desktop.domain.settings import ModelSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer, billions_in, named_for_chat
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, ServerError
from dev3d_desktop.providers.gate import Capacity
from dev3d_desktop.providers.json_tools import with_schema_in_prompt
from dev3d_desktop.providers.loose import Json, count_at, dig, list_at, records_at, text_at
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.compatible import CompatibleServer, owned_by
from dev3d_desktop.providers.servers.loading import SUITABLE_WINDOW, load_within_memory
from dev3d_desktop.providers.servers.openai_wire import read_delta, system_of, tools_of

_NEVER_CUT = {"truncate": False, "shift": False}
_CLOUD_NAME = re.compile(r":(.*-)?cloud$", re.IGNORECASE)


class Ollama(CompatibleServer):
    kind = "ollama"

    def __init__(self, connection: Connection, corrections: Mapping[str, ModelSettings]) -> None:
        super().__init__(connection, corrections)
        self._details: dict[tuple[str, str], Any] = {}
        self._running: dict[str, int] = {}
        self._granted: dict[str, int] = {}

    async def survey(self, listing: Any) -> bool:
        tags = await self.connection.probe(f"{self.root}/api/tags", expected=owned_by(listing, "library"))
        if list_at(tags, "models") is None:
            return False
        models = [model for model in records_at(tags, "models") if text_at(model, "name")]
        await self._read_running()
        offers = await asyncio.gather(*map(self._offer, models))
        self.offers = {offer.name: offer for offer in offers if offer}
        return True

    async def load(self, name: str, activity: Activity) -> None:
        offer = self.offer(name)
        if offer.remote or not offer.window:
            return
        window = offer.window
        await self._read_running()
        if self._running.get(name) != window:
            activity.now(f"loading {name}")
            window = await load_within_memory(window, partial(self._load_with, name))
        self._granted[name] = window
        self.offers[name] = replace(offer, window=window)

    def capacity(self, name: str) -> Capacity:
        if name in self.offers and self.offers[name].remote:
            return Capacity(4)
        return Capacity(1, exclusive=True, swaps=self._would_evict(name))

    async def chat(self, name: str, request: ChatRequest, quirks: Set[Cause], reader: ReplyReader) -> None:
        if self.offer(name).remote and request.json_schema is not None:  # cloud models ignore `format`
            request = with_schema_in_prompt(request)
        window = self._granted.get(name)
        body = {
            "model": name,
            "messages": [*system_of(request), *map(_message, request.messages)],
            "stream": True,
            "options": {"num_predict": request.max_tokens} | ({"num_ctx": window} if window else {}),
            **({} if request.json_schema is None else {"format": request.json_schema}),
            **tools_of(request),
            **_NEVER_CUT,
        }
        async with aclosing(self.connection.stream(f"{self.root}/api/chat", body)) as lines:
            async for line in lines:
                read_delta(dig(line, "message"), reader)
                if dig(line, "done"):
                    reader.finish_reason = text_at(line, "done_reason") or "stop"
                    reader.report_usage(count_at(line, "prompt_eval_count"), count_at(line, "eval_count"))
        if window and reader.usage and reader.usage.input_tokens >= window:  # older versions ignore `truncate`
            raise ServerError("overflow", f"Ollama cut the prompt to fit {window} tokens.", generated=True)

    async def _load_with(self, name: str, window: int) -> int:
        """A request with no prompt only loads. Returns the window that was granted."""
        body = {"model": name, "stream": False, "options": {"num_ctx": window}, **_NEVER_CUT}
        await self.connection.ask(f"{self.root}/api/generate", body)
        await self._read_running()
        return min(window, self._running.get(name) or window)

    async def _read_running(self) -> None:
        running = records_at(await self.connection.probe(f"{self.root}/api/ps"), "models")
        self._running = {text_at(model, "name"): count_at(model, "context_length") for model in running}

    def _would_evict(self, name: str) -> bool:
        return bool(self._running) and name not in self._running

    async def _offer(self, model: Json) -> Offer | None:
        name, version = model["name"], (model["name"], text_at(model, "digest"))
        remote = bool(_CLOUD_NAME.search(name)) or _is_forwarded(model)
        if version not in self._details:
            try:
                self._details[version] = await self.connection.ask(f"{self.root}/api/show", {"model": name})
            except ServerError as error:  # one unreadable model must not hide the others
                if error.kind == "down":
                    raise
        shown = self._details.get(version)
        remote = remote or _is_forwarded(shown)
        abilities = list_at(shown, "capabilities") or list_at(model, "capabilities")
        if not ("completion" in abilities if abilities else named_for_chat(name)):
            return None
        architecture = text_at(shown, "model_info", "general.architecture")
        ceiling = count_at(shown, "model_info", f"{architecture}.context_length")
        ceiling = ceiling or count_at(model, "details", "context_length")
        return Offer(
            name,
            billions=billions_in(text_at(model, "details", "parameter_size")),
            window=(ceiling or None) if remote else self._window(name, shown, ceiling),
            tools=not abilities or "tools" in abilities,
            vision="vision" in (abilities or ()),
            remote=remote,
            would_evict=not remote and self._would_evict(name),
        )

    def _window(self, name: str, shown: Any, ceiling: int) -> int:
        in_modelfile = re.search(r"^num_ctx\s+(\d{1,9})", text_at(shown, "parameters"), re.MULTILINE)
        chosen = self._granted.get(name) or self.chosen_window(name) or (int(in_modelfile[1]) if in_modelfile else 0)
        wanted = chosen or max(SUITABLE_WINDOW, self._running.get(name, 0))
        return min(wanted, ceiling or wanted)


def _is_forwarded(model: Any) -> bool:
    return bool(dig(model, "remote_host") or dig(model, "remote_model"))


def _message(message: Message) -> Json:
    wire: Json = {"role": message.role, "content": message.text}
    if message.role == "tool":
        wire |= {"tool_name": message.tool, "tool_call_id": message.call_id}
    if message.calls:
        wire["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.calls
        ]
    return wire
