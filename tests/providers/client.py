"""Uses the providers as the engine does."""

import pytest

from dev3d_desktop.domain.chat import ChatRequest, Message, ModelError, ToolSpec
from dev3d_desktop.domain.settings import Settings
from dev3d_desktop.home import Home
from dev3d_desktop.providers.pool import Providers


def tool(name, **properties):
    shapes = {key: {"type": kind} for key, kind in properties.items()}
    parameters = {"type": "object", "properties": shapes, "required": list(shapes)[:1]}
    return ToolSpec(name=name, description=f"Does {name}.", parameters=parameters)


TOOLS = (tool("read_file", path="string", start="integer"), tool("write_file", path="string", content="string"))


def request(*messages, tools=TOOLS, max_tokens=200, **more):
    messages = [Message(role="user", text=m) if isinstance(m, str) else m for m in messages or ["Go."]]
    return ChatRequest(system="Be brief.", messages=messages, tools=tools, max_tokens=max_tokens, **more)


def after(reply, result):
    """The messages that follow a reply with one call."""
    said = Message(role="assistant", text=reply.text, calls=reply.calls, echo=reply.echo)
    return said, Message(role="tool", call_id=reply.calls[0].id, tool=reply.calls[0].name, text=result)


def calls_of(reply):
    return [(call.name, call.arguments) for call in reply.calls]


class Client:
    def __init__(self, settings, usual_ports=None, keys=None):
        self.keys = keys or {}
        self.lookups = []
        self.progress = []
        self.providers = Providers(
            Settings.model_validate(settings), self._key_for, Home.locate().own_loads, usual_ports or {}
        )

    async def _key_for(self, provider, settings):
        self.lookups.append(provider)
        return self.keys.get(provider)

    def _on_progress(self, kind, text):
        self.progress.append((kind, text))

    def shown(self, kind):
        return [text for shown_kind, text in self.progress if shown_kind == kind]

    async def refresh(self):
        self.catalog = await self.providers.refresh()
        self.models = {model.id: model for model in self.catalog.models}
        return self

    def model(self, name=None):
        return self.models[name] if name else self.catalog.models[0]

    async def prepare(self, model=None):
        return await self.providers.prepare(self.model(model), self._on_progress)

    async def ask(self, *messages, model=None, **more):
        await self.prepare(model)
        return await self.providers.complete(self.model(model), request(*messages, **more), self._on_progress)

    async def failure(self, *messages, **more):
        with pytest.raises(ModelError) as raised:
            await self.ask(*messages, **more)
        return raised.value
