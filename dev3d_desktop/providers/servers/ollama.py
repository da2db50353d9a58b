"""Ollama, through its native API: its `/v1` can neither set the window nor be told not to cut the prompt."""

import asyncio
import re
from collections.abc import Mapping, Set
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import Any

from dev3d_desktop.domain.chat import ChatRequest, Message
from dev3d_desktop.domain.routes import Residence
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
from dev3d_desktop.providers.servers.loading import SUITABLE_WINDOW, load_with_room
from dev3d_desktop.providers.servers.openai_wire import read_delta, system_of, tools_of

_NEVER_CUT = {"truncate": False, "shift": False}
_SAMPLING = {"temperature": 0.2, "repeat_penalty": 1.0}
"""For what neither the Modelfile nor the user sets. Code repeats itself, and Ollama's defaults punish that."""
_SAMPLING_TO_THINK = {"temperature": 0.6, "repeat_penalty": 1.0}
"""Makers of thinking models warn that they loop at low temperatures."""
_CLOUD_NAME = re.compile(r":(.*-)?cloud$", re.IGNORECASE)


class Ollama(CompatibleServer):
    kind = "ollama"

    def __init__(self, connection: Connection, corrections: Mapping[str, ModelSettings]) -> None:
        super().__init__(connection, corrections)
        self._details: dict[tuple[str, str], Any] = {}
        self._shown: dict[str, Any] = {}
        self._ours: set[str] = set()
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
            was_running = name in self._running
            chosen = window if was_running else self._settled_window(name)
            window = await load_with_room(partial(self._load_with, name), chosen, _ceiling(self._shown.get(name)))
            if not was_running:
                self._ours.add(name)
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
            "options": self._options(name, request) | ({"num_ctx": window} if window else {}),
            **self._thinking(name, request),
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

    def _options(self, name: str, request: ChatRequest) -> Json:
        will_think = self.offer(name).thinks and request.effort != "off"
        ours = _SAMPLING_TO_THINK if will_think else _SAMPLING
        unset = {key: value for key, value in ours.items() if not self._parameter(name, key)}
        return {**unset, **request.sampling, "num_predict": request.max_tokens}

    def _thinking(self, name: str, request: ChatRequest) -> Json:
        """gpt-oss takes only a level, and other models only true or false."""
        if not request.effort or not self.offer(name).thinks:
            return {}
        if "gpt" in text_at(self._shown.get(name), "model_info", "general.architecture"):
            return {"think": {"off": "low", "on": "medium"}.get(request.effort, request.effort)}
        return {"think": request.effort != "off"}

    def _parameter(self, name: str, key: str) -> str:
        """A number that the model's Modelfile sets, or empty."""
        found = re.search(rf"^{key}\s+(\d{{1,9}})", text_at(self._shown.get(name), "parameters"), re.MULTILINE)
        return found[1] if found else ""

    async def _load_with(self, name: str, window: int | None) -> int:
        """A request with no prompt only loads."""
        body = {"model": name, "stream": False, "options": {"num_ctx": window} if window else {}, **_NEVER_CUT}
        await self.connection.ask(f"{self.root}/api/generate", body)
        await self._read_running()
        return min(filter(None, (window, self._running.get(name))), default=0)

    async def _read_running(self) -> None:
        running = records_at(await self.connection.probe(f"{self.root}/api/ps"), "models")
        self._running = {text_at(model, "name"): count_at(model, "context_length") for model in running}
        self._ours &= self._running.keys()

    def _residence(self, name: str) -> Residence:
        if name not in self._running:
            return "on_disk"
        return "loaded_by_us" if name in self._ours else "loaded"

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
        shown = self._shown[name] = self._details.get(version)
        remote = remote or _is_forwarded(shown)
        abilities = list_at(shown, "capabilities") or list_at(model, "capabilities")
        if not ("completion" in abilities if abilities else named_for_chat(name)):
            return None
        ceiling = _ceiling(shown) or count_at(model, "details", "context_length")
        return Offer(
            name,
            billions=billions_in(text_at(model, "details", "parameter_size")),
            window=(ceiling or None) if remote else self._window(name, ceiling),
            tools=not abilities or "tools" in abilities,
            vision="vision" in (abilities or ()),
            remote=remote,
            thinks="thinking" in (abilities or ()),
            residence=None if remote else self._residence(name),
            recency=(text_at(model, "modified_at")[:7], ceiling),
            would_evict=not remote and self._would_evict(name),
        )

    def _settled_window(self, name: str) -> int:
        """The window that it had before, or that the user set; else 0."""
        return self._granted.get(name) or self.chosen_window(name) or int(self._parameter(name, "num_ctx") or 0)

    def _window(self, name: str, ceiling: int) -> int:
        wanted = self._settled_window(name) or max(SUITABLE_WINDOW, self._running.get(name, 0))
        return min(wanted, ceiling or wanted)


def _ceiling(shown: Any) -> int:
    architecture = text_at(shown, "model_info", "general.architecture")
    return count_at(shown, "model_info", f"{architecture}.context_length")


def _is_forwarded(model: Any) -> bool:
    return bool(dig(model, "remote_host") or dig(model, "remote_model"))


def _message(message: Message) -> Json:
    wire: Json = {"role": message.role, "content": message.text}
    if message.role == "tool":
        wire |= {"tool_name": message.tool, "tool_call_id": message.call_id}
    if message.reasoning:
        wire["thinking"] = message.reasoning
    if message.calls:
        wire["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.calls
        ]
    return wire
