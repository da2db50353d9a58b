"""The providers layer against the real servers."""

import json

import httpx2
import pytest

from dev3d_desktop.domain.chat import Message
from tests.providers.client import Client, after, tool

pytestmark = pytest.mark.anyio

READ = (tool("read_file", path="string"),)
WORDS = "The quick brown fox jumps over the lazy dog. "


@pytest.fixture
async def open_client():
    clients = []

    async def open_(server, **model):
        """Says only that it is OpenAI-compatible, as someone who pasted its address would."""
        box = {"kind": "openai-compatible", "base_url": f"{server.url}/v1"}
        clients.append(Client({"providers": {"box": box}, "models": {f"box/{server.model}": model}}))
        return await clients[-1].refresh()

    yield open_
    for client in clients:
        await client.providers.aclose()


def window_in_force(server):
    if server.kind == "ollama":
        return httpx2.get(f"{server.url}/api/ps", trust_env=False).json()["models"][0]["context_length"]
    return httpx2.get(f"{server.url}/slots", trust_env=False).json()[0]["n_ctx"]


async def test_discovery_reports_the_true_window(live):
    client = await Client({}, usual_ports={live.kind: (live.port,)}).refresh()
    model = client.model(f"{live.kind}/{live.model}")
    granted = await client.prepare()
    await client.providers.aclose()
    assert model.context == granted == window_in_force(live) == live.window
    assert (model.tier, model.tools, model.remote, model.unroutable) == ("nano", False, False, "")


async def test_an_answer_streams(live, open_client):
    client = await open_client(live)
    reply = await client.ask("Say hello in a full sentence.", tools=(), max_tokens=24)
    assert client.catalog.servers[0].kind == live.kind
    assert len(client.shown("text")) > 1
    assert "".join(client.shown("text")).strip() == reply.text
    assert 0 < reply.usage.output_tokens <= 24


async def test_a_model_without_tools_makes_a_call(live, open_client):
    client = await open_client(live)
    reply = await client.ask("Use the tool read_file on the path a.py.", tools=READ)
    assert [(call.name, list(call.arguments), call.fault) for call in reply.calls] == [("read_file", ["path"], "")]


async def test_tools_that_ollama_refuses_fall_back_to_json(ollama, open_client):
    client = await open_client(ollama, tools=True)
    assert (await client.ask("Use the tool read_file on the path a.py.", tools=READ)).calls[0].name == "read_file"


async def test_a_schema_is_enforced(live, open_client):
    schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
    client = await open_client(live)
    reply = await client.ask("Is it fine?", tools=(), json_schema=schema | {"additionalProperties": False})
    assert json.loads(reply.text) in ({"ok": True}, {"ok": False})


@pytest.mark.parametrize("pieces", [1, 20], ids=["one long message", "a long history"])
async def test_a_prompt_is_never_cut_silently(live, open_client, pieces):
    exchange = (Message(role="assistant", text="Go on."), WORDS * (1000 // pieces))
    client = await open_client(live)
    error = await client.failure("Remember this.", *exchange * pieces, tools=())
    assert error.kind == "overflow"
    assert error.window in (None, live.window)


async def test_ollama_is_loaded_with_the_window_that_was_set_and_stops_at_its_end(ollama, open_client):
    client = await open_client(ollama, context=512)
    reply = await client.ask(WORDS * 46 + "Repeat that a hundred times.", tools=(), max_tokens=400)
    assert window_in_force(ollama) == 512
    assert reply.usage.input_tokens + reply.usage.output_tokens <= 513


async def test_later_calls_of_a_turn_hit_the_prompt_cache(llamacpp, open_client):
    client = await open_client(llamacpp)
    messages, usages = ["Use the tool read_file on the path a.py."], []
    for _ in range(3):
        reply = await client.ask(*messages, tools=READ, max_tokens=40)
        usages.append(reply.usage)
        messages += after(reply, WORDS * 5) if reply.calls else (Message(role="assistant", text=reply.text), "Again.")
    assert usages[1].cached_tokens >= 0.8 * usages[0].input_tokens
    assert usages[2].cached_tokens >= 0.8 * usages[1].input_tokens
