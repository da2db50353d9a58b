"""Ollama, llama-server and vLLM, in the cases that the live tests' one small model cannot show."""

import pytest

from tests.providers.client import after, calls_of
from tests.providers.imitations import LlamaServer, Ollama, Vllm, lines, ollama_says
from tests.providers.loopback import as_json
from tests.providers.samples import READ

pytestmark = pytest.mark.anyio


@pytest.fixture
async def server(serve):
    return await serve(Ollama())


async def test_ollama_behind_a_v1_address_is_told_the_window_and_never_to_cut(server, connect):
    server.loaded = {"qwen3:8b": 4096}
    client = await connect(server, base_url=f"{server.url}/v1")
    await client.ask()
    sent = server.chats[0]
    assert (sent["options"]["num_predict"], sent["options"]["num_ctx"]) == (200, 16384)
    assert (sent["truncate"], sent["shift"]) == (False, False)
    assert client.model().context == server.loaded["qwen3:8b"] == 16384


async def test_ollama_native_calls_round_trip(server, client):
    call = {"function": {"name": READ[0], "arguments": READ[1]}}
    server.replies = [ollama_says(thinking="Hm.", tool_calls=[call])]
    reply = await client.ask()
    assert (calls_of(reply), reply.reasoning, reply.usage.output_tokens) == ([READ], "Hm.", 5)
    await client.ask("Go.", *after(reply, "x = 1"))
    said, result = server.chats[1]["messages"][2:]
    assert (said["tool_calls"][0]["function"], result["tool_name"]) == (call["function"], "read_file")


@pytest.mark.parametrize(
    ("loaded", "shown", "window"), [({"qwen3:8b": 32768}, {}, 32768), ({}, {"parameters": "num_ctx   6000"}, 6000)]
)
async def test_ollama_keeps_a_window_that_the_user_chose(server, connect, loaded, shown, window):
    server.loaded, server.models["qwen3:8b"] = loaded, shown
    assert await (await connect(server)).prepare() == window


async def test_ollama_keeps_its_own_larger_window(server, client):
    server.usual_window = 32768
    await client.ask()
    assert (len(server.bodies("/api/generate")), server.chats[0]["options"]["num_ctx"]) == (1, 32768)


@pytest.mark.parametrize(
    ("modelfile", "settings", "temperature"),
    [("", {}, 0.2), ("temperature 0.9", {}, None), ("temperature 0.9", {"temperature": 0.4}, 0.4)],
)
async def test_ollama_gets_our_sampling_only_where_the_user_has_none(server, connect, modelfile, settings, temperature):
    server.models["qwen3:8b"] = {"parameters": modelfile}
    await (await connect(server, models={"box/qwen3:8b": settings})).ask()
    assert server.chats[0]["options"].get("temperature") == temperature


@pytest.mark.parametrize(
    ("architecture", "effort", "think"), [("qwen3", "on", True), ("qwen3", "off", False), ("gptoss", "high", "high")]
)
async def test_ollama_is_told_the_effort_in_the_models_own_terms(server, connect, architecture, effort, think):
    facts = {"general.architecture": architecture}
    server.models["qwen3:8b"] = {"capabilities": ["completion", "tools", "thinking"], "model_info": facts}
    await (await connect(server)).ask(effort=effort)
    assert server.chats[0]["think"] == think


async def test_a_window_that_memory_refuses_is_halved(server, client):
    server.memory = 9000
    assert await client.prepare() == (await client.refresh()).model().context == 8192


async def test_ollama_cloud_models_are_remote_and_embeddings_are_left_out(server, connect):
    server.models |= {"gpt-oss:120b-cloud": {}, "glm:cloud": {}, "mine:latest": {"remote_host": "https://example.com"}}
    server.models["vectors:latest"] = {"capabilities": ["embedding"]}
    client = await connect(server)
    assert [(model.remote, model.unroutable[:8]) for model in client.catalog.models] == [
        (False, ""),
        *[(True, "unpriced")] * 3,
    ]


async def test_ollamas_list_alone_is_enough_to_mark_a_model_remote(server, connect):
    server.routes["/api/show"] = as_json({"error": "busy"}, 500)
    server.routes["/api/tags"] = {"models": [{"name": "mine:latest", "remote_model": "big"}]}
    assert (await connect(server)).model().remote


async def test_an_error_line_in_ollamas_stream_is_a_failure(server, client):
    server.replies = [lines({"message": {"content": "Do"}}, {"error": "error parsing tool call: raw='x'"})]
    error = await client.failure()
    assert (error.kind, error.generated) == ("unusable", True)


async def test_an_old_ollama_that_cut_the_prompt_is_caught(server, client):
    server.replies = [lines({"message": {"content": "Hi."}, "done": True, "prompt_eval_count": 16384})]
    assert (await client.failure()).kind == "overflow"


async def test_llama_server_is_described_by_its_props(serve, connect):
    server = await serve(LlamaServer(tools=False))
    client = await connect(server)
    model = client.model("box//models/coder.gguf")
    assert (model.name, model.context, model.tier, model.tools) == ("coder", 8192, "standard", False)
    await client.ask()
    assert "tools" not in server.chats[0]


async def test_a_router_loads_nothing_until_a_model_is_needed(serve, connect):
    server = await serve(LlamaServer())
    server.listed |= {"id": "coder", "status": {"value": "unloaded"}}
    client = await connect(server)
    assert (client.model().context, server.bodies("/props")) == (None, [])
    assert await client.prepare() == 8192
    assert server.requests[-1].query == "model=coder"


async def test_vllm_reports_its_window_and_names_it_in_an_overflow(serve, connect):
    server = await serve(Vllm())
    client = await connect(server)
    assert (client.catalog.servers[0].kind, client.model().context, client.model().tier) == ("vllm", 65536, "strong")
    message = "This model's maximum context length is 65536 tokens. However, you requested 70000 tokens."
    server.replies = [as_json({"object": "error", "message": message}, 400)]
    error = await client.failure()
    assert (error.kind, error.window) == ("overflow", 65536)


async def test_a_passing_fault_does_not_make_ollama_a_plain_server(server, connect):
    server.routes["/api/tags"] = as_json({"error": "busy"}, 503)
    catalog = (await connect(server)).catalog
    assert (catalog.models, "busy" in catalog.servers[0].problem) == ((), True)
