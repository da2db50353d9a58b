"""LM Studio. Chat cannot set the window, so models are loaded through its own API and addressed by instance."""

from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dev3d_desktop.domain.chat import ChatRequest
from dev3d_desktop.domain.routes import Residence
from dev3d_desktop.domain.settings import ModelSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer, billions_in
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import Cause, ServerError
from dev3d_desktop.providers.gate import Capacity
from dev3d_desktop.providers.loose import Json, count_at, dig, list_at, records_at, text_at
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.compatible import CompatibleServer, owned_by
from dev3d_desktop.providers.servers.loading import SMALLEST_WINDOW, SUITABLE_WINDOW, OwnLoads, load_with_room


@dataclass(frozen=True, order=True)
class _Instance:
    window: int
    id: str
    slots: int = 1

    @property
    def mark(self) -> str:
        """With the window, since a model that the user loads again gets the same id."""
        return f"{self.window} {self.id}"


@dataclass
class _Record:
    label: str
    ceiling: int
    tools: bool
    vision: bool
    billions: float | None = None
    thinks: bool = False
    instances: list[_Instance] = field(default_factory=list)


class LmStudio(CompatibleServer):
    kind = "lmstudio"

    def __init__(self, connection: Connection, corrections: Mapping[str, ModelSettings], own_loads: OwnLoads) -> None:
        super().__init__(connection, corrections)
        self._records: dict[str, _Record] = {}
        self._can_load = True
        self._own_loads = own_loads
        self._ours: list[_Instance] = []

    @property
    def chat_url(self) -> str:
        return f"{self.root}/v1/chat/completions"

    async def survey(self, listing: Any = None) -> bool:
        # Unknown paths answer 200, so the shape of the body decides.
        expected = bool(self._records) or owned_by(listing, "organization_owner")
        current = await self.connection.probe(f"{self.root}/api/v1/models", expected=expected)
        self._can_load = list_at(current, "models") is not None and list_at(current, "data") is None
        if self._can_load:
            self._records = _read_v1(records_at(current, "models"))
        else:
            older = records_at(await self.connection.probe(f"{self.root}/api/v0/models"), "data")
            if not any("state" in record for record in older):
                return False
            self._records = _read_v0(older)
        marks = await self._own_loads.read(self.root)
        self._ours = [each for record in self._records.values() for each in record.instances if each.mark in marks]
        if len(self._ours) < len(marks):
            await self._own_loads.write(self.root, (each.mark for each in self._ours))
        self.offers = {name: self._offer(name, record) for name, record in self._records.items()}
        return True

    async def load(self, name: str, activity: Activity) -> None:
        # The user can eject or reload a model at any time, and a prompt that is too long may then be cut silently.
        await self._look_again(name)
        if not self._instance(name):
            activity.now(f"loading {name}")
            await self._load(name)
            await self._look_again(name)
        if not self._instance(name):
            raise ServerError("transient", f"LM Studio did not keep {name} loaded. Load it in LM Studio to see why.")

    def capacity(self, name: str) -> Capacity:
        if instance := self._instance(name):
            return Capacity(instance.slots, shared_window=instance.window, exclusive=True)
        return Capacity(1, exclusive=True, swaps=name in self.offers and self.offers[name].would_evict)

    async def chat(self, name: str, request: ChatRequest, quirks: Set[Cause], reader: ReplyReader) -> None:
        instance = self._instance(name)
        await super().chat(instance.id if instance else name, request, quirks, reader)
        if reader.model in self._records.keys() - {name, instance and instance.id}:
            raise ServerError("transient", f"LM Studio answered with {reader.model}, not {name}.", generated=True)

    async def _look_again(self, name: str) -> None:
        if not await self.survey():
            raise ServerError("transient", f"{self.connection.provider} no longer lists its models.")
        self.offer(name)

    async def _load(self, name: str) -> None:
        if not self._can_load:  # before 0.4, only a chat request loads a model
            greeting = {"model": name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
            await self.connection.ask(self.chat_url, greeting)
            return
        await load_with_room(partial(self._load_with, name), self.chosen_window(name), self._records[name].ceiling)

    async def _load_with(self, name: str, window: int | None) -> int:
        for instance in self._ours:  # models loaded this way are never evicted, and would pile up in memory
            with suppress(ServerError):
                await self.connection.ask(f"{self.root}/api/v1/models/unload", {"instance_id": instance.id})
        body = {"model": name, "context_length": window} if window else {"model": name}
        await self.connection.ask(f"{self.root}/api/v1/models/load", body)
        await self._look_again(name)
        if not (loaded := self._instance(name)):
            return 0
        self._ours.append(loaded)
        await self._own_loads.write(self.root, (each.mark for each in self._ours))
        return loaded.window

    def _instance(self, name: str) -> _Instance | None:
        return max(self._records[name].instances, default=None) if name in self._records else None

    def _wanted_window(self, name: str) -> int:
        wanted = (self.chosen_window(name) or SUITABLE_WINDOW) if self._can_load else SMALLEST_WINDOW
        return min(wanted, self._records[name].ceiling or wanted)

    def _residence(self, record: _Record) -> Residence:
        if not record.instances:
            return "on_disk"
        return "loaded_by_us" if all(each in self._ours for each in record.instances) else "loaded"

    def _offer(self, name: str, record: _Record) -> Offer:
        instance = self._instance(name)
        return Offer(
            name,
            label=record.label,
            billions=record.billions,
            window=instance.window if instance else self._wanted_window(name),
            tools=record.tools,
            vision=record.vision,
            thinks=record.thinks,
            residence=self._residence(record),
            recency=("", record.ceiling),
            would_evict=not instance and any(other.instances for other in self._records.values()),
        )


def _read_v1(models: list[Json]) -> dict[str, _Record]:
    records: dict[str, _Record] = {}
    for model in models:
        if model.get("type") in ("embedding", "embeddings") or not text_at(model, "key"):
            continue
        record = _Record(
            label=text_at(model, "display_name"),
            ceiling=count_at(model, "max_context_length"),
            tools=dig(model, "capabilities", "trained_for_tool_use") is not False,
            vision=dig(model, "capabilities", "vision") is True,
            billions=billions_in(text_at(model, "params_string")),
            thinks=bool(dig(model, "capabilities", "reasoning")),
        )
        records.setdefault(model["key"], record).instances.extend(  # two records can share a key
            _Instance(
                window=count_at(instance, "config", "context_length") or SMALLEST_WINDOW,
                id=text_at(instance, "id") or model["key"],
                slots=count_at(instance, "config", "parallel") or 1,
            )
            for instance in records_at(model, "loaded_instances")
        )
    return records


def _read_v0(models: list[Json]) -> dict[str, _Record]:
    records = {}
    for model in models:
        if model.get("type") == "embeddings" or not (name := text_at(model, "id")):
            continue
        capabilities = list_at(model, "capabilities")
        tools = capabilities is None or "tool_use" in capabilities
        records[name] = _Record("", count_at(model, "max_context_length"), tools, vision=model.get("type") == "vlm")
        if model.get("state") in ("loaded", "loading"):
            records[name].instances.append(_Instance(count_at(model, "loaded_context_length") or SMALLEST_WINDOW, name))
    return records
