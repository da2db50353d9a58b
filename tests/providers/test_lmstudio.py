import asyncio

import pytest

from tests.providers.client import calls_of
from tests.providers.imitations import LmStudio
from tests.providers.loopback import Response, as_json, call_delta, event, says, stream
from tests.providers.samples import ARGS, READ

pytestmark = pytest.mark.anyio

CODER, GEMMA, LOAD = "box/qwen/coder", "box/gemma", "/api/v1/models/load"


@pytest.fixture
async def server(serve):
    return await serve(LmStudio())


async def test_discovery_reports_the_loaded_window_and_not_the_ceiling(serve, open_client):
    server = await serve(LmStudio(loaded={"qwen/coder": 4096}))
    client = await open_client({}, usual_ports={"lmstudio": (server.port,)})
    assert [(m.id, m.context, m.tier, m.tools, m.vision, m.would_evict) for m in client.catalog.models] == [
        ("lmstudio/qwen/coder", 4096, "standard", True, False, False),
        ("lmstudio/gemma", 16384, "small", False, True, True),
    ]
    assert await client.prepare() == 4096
    assert (server.bodies(LOAD), client.lookups) == ([], [])


async def test_it_loads_once_reads_back_the_grant_and_streams(server, client):
    server.memory = 4864
    deltas = (call_delta(0, "123456789", "read_file"), call_delta(0, None, None, ARGS))
    server.replies = [stream(*deltas, finish="tool_calls", usage={"prompt_tokens": 9, "completion_tokens": 4})]
    assert await asyncio.gather(*(client.prepare() for _ in range(3))) == [4864] * 3
    reply = await client.ask()
    assert server.bodies(LOAD) == [{"model": "qwen/coder"}, {"model": "qwen/coder", "context_length": 16384}]
    assert server.loaded == {"qwen/coder": [("qwen/coder", 4864)]}
    assert (calls_of(reply), reply.usage.input_tokens) == ([READ], 9)
    assert "loading qwen/coder" in client.shown("activity")
    assert server.chats[0].keys() == {"model", "messages", "stream", "stream_options", "max_tokens", "tools"}


async def test_preparing_again_asks_the_server_nothing(server, client):
    await client.prepare()
    await client.refresh()
    server.requests.clear()
    assert await client.prepare() == 16384
    assert server.requests == []


async def test_it_loads_with_the_window_in_the_settings(server, connect):
    client = await connect(server, "lmstudio", {CODER: {"context": 50000}})
    assert client.model(CODER).context == await client.prepare(CODER) == 50000


async def test_the_larger_instance_is_addressed_by_its_id(server, client):
    server.loaded["qwen/coder"] = [("qwen/coder", 4096), ("qwen/coder:2", 32768)]
    await client.ask()
    assert server.chats[0]["model"] == "qwen/coder:2"


@pytest.mark.parametrize(("by_the_user", "left"), [(False, {"gemma"}), (True, {"qwen/coder", "gemma"})])
async def test_only_what_the_app_loaded_is_unloaded(server, client, by_the_user, left):
    if by_the_user:
        server.loaded["qwen/coder"] = [("qwen/coder", 8192)]
    await client.prepare(CODER)
    await client.prepare(GEMMA)
    assert server.loaded.keys() == left


async def test_its_own_larger_window_is_kept(server, client):
    server.usual_window = 65536
    assert await client.prepare() == 65536
    assert server.bodies(LOAD) == [{"model": "qwen/coder"}]


async def test_what_an_earlier_start_loaded_is_unloaded_too(server, client, connect):
    await client.prepare(CODER)
    await (await connect(server)).prepare(GEMMA)
    assert server.loaded.keys() == {"gemma"}


async def test_a_model_that_the_user_has_loaded_again_is_theirs(server, client, connect):
    await client.prepare(CODER)
    server.loaded["qwen/coder"] = [("qwen/coder", 50000)]
    await (await connect(server)).prepare(GEMMA)
    assert server.loaded.keys() == {"qwen/coder", "gemma"}


@pytest.mark.parametrize(
    ("loaded", "settings", "working"),
    [
        ({}, {}, [CODER]),
        ({}, {"default_model": GEMMA}, [GEMMA]),
        ({"gemma": 8192}, {}, [GEMMA]),
        ({"gemma": 8192}, {"default_model": CODER}, [GEMMA]),
        ({"gemma": 8192}, {"models": {CODER: {"enabled": True}}}, [CODER, GEMMA]),
    ],
)
async def test_the_models_that_the_user_loaded_or_enabled_work(serve, open_client, loaded, settings, working):
    server = await serve(LmStudio(loaded))
    box = {"kind": "lmstudio", "base_url": server.url}
    client = await open_client({"discover": False, "providers": {"box": box}, **settings})
    assert [model.id for model in client.catalog.models if not model.reserve] == working


async def test_an_ejected_model_is_loaded_again(server, client):
    await client.ask()
    server.loaded.clear()
    await client.ask()
    assert server.loaded.keys() == {"qwen/coder"}


async def test_nothing_is_sent_into_a_window_that_has_shrunk(server, client):
    await client.prepare()
    server.loaded["qwen/coder"] = [("qwen/coder", 4096)]
    error = await client.failure()
    assert (error.kind, error.window, server.chats) == ("overflow", 4096, [])
    assert await client.prepare() == 4096
    server.loaded["qwen/coder"] = [("qwen/coder", 32768)]
    await client.refresh()
    assert await client.prepare() == 32768


async def test_an_answer_from_another_model_is_not_accepted(server, client):
    server.replies = [stream(event({"model": "gemma", "choices": [{"delta": {"content": "Hi."}}]}))]
    assert "answered with gemma" in str(await client.failure())


async def test_a_failed_load_says_why(server, client):
    server.routes[LOAD] = as_json({"error": {"type": "model_load_failed", "message": "Unknown architecture"}}, 500)
    error = await client.failure()
    assert (error.kind, "Unknown architecture" in str(error)) == ("refused", True)


async def test_a_version_without_the_load_api_loads_on_a_first_request(server, connect):
    record = {"id": "old", "type": "llm", "state": "not-loaded", "max_context_length": 32768}

    def load_and_answer(request):
        record.update(state="loaded", loaded_context_length=8192)
        return says("Hi.") if request.body.get("stream") else {"choices": []}

    del server.routes["/api/v1/models"]
    server.routes["/api/v0/models"] = {"data": [record, {"id": "nomic", "type": "embeddings", "state": "not-loaded"}]}
    server.routes[server.chat_path] = load_and_answer
    client = await connect(server)
    assert [(model.id, model.context) for model in client.catalog.models] == [("box/old", 4096)]
    assert (await client.prepare(), (await client.ask()).text) == (8192, "Hi.")


def flat(message, status=400):
    return as_json({"error": message}, status)


def nested(status, message, **more):
    return as_json({"error": {"message": message} | more}, status)


TOO_LONG = (
    "Input does not fit in context length. "
    "The input has 31430 tokens, but the context length only supports 3000 tokens."
)
KEEP = (
    "Trying to keep the first 9000 tokens when context the overflows. "
    "However, the model is loaded with context length of only 3000 tokens, which is not enough."
)
ENGINE = 'Engine protocol predict request returned 400: {"error":{"code":400,"message":"%s","type":"%s","n_ctx":3000}}'

# The response, then the kind of failure, the window that it names, and words of its message.
ERRORS = {
    "unknown path": (flat("Unexpected endpoint or method. (POST /chat/completions)", 200), "refused", None, "/v1"),
    "overflow in the stream": (
        Response([event({"error": {"message": TOO_LONG}, "message": TOO_LONG}, "error")]), "overflow", 3000, "not fit",
    ),
    "overflow, 0.3": (flat(KEEP), "overflow", 3000, "9000 tokens"),
    "overflow, 0.3, in the stream": (Response([event({"error": KEEP.replace("the o", "o")})]), "overflow", 3000, ""),
    "overflow, n_keep": (flat("Cannot truncate prompt with n_keep (9000) >= n_ctx (3000)"), "overflow", 3000, ""),
    "overflow, no numbers": (
        flat("The number of tokens to keep from the initial prompt is greater than the context length"),
        "overflow", None, "",
    ),
    "engine overflow": (flat(ENGINE % ("too big", "exceed_context_size_error"), 500), "overflow", 3000, ""),
    "engine refusal": (flat(ENGINE % ("Bad grammar", "invalid_request_error"), 500), "refused", None, "Bad grammar"),
    "nothing loaded": (nested(400, "No models loaded. Please load a model.", param="model"), "down", None, "Load a"),
    "unknown model": (nested(404, "Your models: a, b", code="model_not_found"), "refused", None, "model's name"),
    "object tool_choice": (
        flat("Invalid tool_choice type: 'object'. Supported string values: none, auto, required"),
        "refused", None, "tool_choice",
    ),
    "json_object": (flat("'response_format.type' must be 'json_schema' or 'text'"), "refused", None, "response_format"),
    "bad tool schema": (flat('[{"code":"invalid_union_discriminator","path":[0]}]'), "refused", None, "union"),
    "bad history": (flat("Invalid 'messages' in payload."), "refused", None, "messages"),
    "template": (flat("Error rendering prompt with jinja template: no user query", 500), "refused", None, "template"),
    "template, engine": (flat("Jinja Exception: System message must be first", 500), "refused", None, "template"),
    "token": (nested(401, "An LM Studio API token is required", code="invalid_api_key"), "refused", None, "token"),
    "load failed": (nested(500, "Bad file", type="model_load_failed"), "refused", None, "Bad file"),
    "crashed": (flat("The model has crashed without additional information."), "transient", None, "crash"),
    "unloaded": (Response([event({"error": "Model unloaded."})]), "transient", None, "unloaded"),
}  # fmt: skip


@pytest.mark.parametrize("name", ERRORS)
async def test_each_error_has_a_kind_and_a_cause(server, client, name):
    response, kind, window, words = ERRORS[name]
    server.routes[server.chat_path] = response
    error = await client.failure()
    assert (error.kind, error.window, len(server.chats)) == (kind, window, 1)
    assert words in str(error)


async def test_a_full_pool_is_tried_alone_before_it_counts_as_an_overflow(server, client):
    server.replies = [Response([event({"error": "Context size has been exceeded."})])] * 2
    assert [(await client.failure()).kind for _ in range(2)] == ["transient", "overflow"]


async def test_silence_after_a_long_prompt_counts_as_an_overflow(server, client):
    server.replies = [says(), says()]
    assert [(await client.failure(prompt)).kind for prompt in ("Short.", "word " * 9000)] == ["unusable", "overflow"]
