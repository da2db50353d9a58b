"""Models without tools, and servers that refuse part of a request."""

import json

import pytest

from tests.providers.client import TOOLS, after, calls_of
from tests.providers.loopback import as_json, call_delta, chunk, says, stream
from tests.providers.samples import ARGS, CALL, READ

pytestmark = pytest.mark.anyio

SCHEMA = {"type": "object", "properties": {"verdict": {"type": "string"}}}


def refusal(message, status=400):
    return as_json({"error": {"message": message}}, status)


@pytest.fixture
async def toolless(server, connect):
    return await connect(server, models={"box/m": {"tools": False}})


async def test_a_model_without_tools_is_driven_by_constrained_json(server, toolless):
    answer = 'It says "hi" 😀.\nDone.'
    server.replies = [says(*CALL), says(*json.dumps({"answer": answer}))]
    reply = await toolless.ask()
    assert (calls_of(reply), toolless.shown("text")) == ([READ], [])
    reply = await toolless.ask("Go.", *after(reply, "hi"))
    assert (reply.text, reply.calls, toolless.shown("text")) == (answer, (), list(answer))

    first, second = server.chats
    assert "tools" not in second
    assert len(second["response_format"]["json_schema"]["schema"]["anyOf"]) == len(TOOLS) + 1
    assert second["messages"][:2] == first["messages"]
    assert json.loads(second["messages"][2]["content"]) == json.loads(CALL)
    assert second["messages"][3] == {"role": "user", "content": "Result of read_file:\nhi"}


async def test_tools_as_json_add_little_to_the_prompt(server, toolless):
    await toolless.ask()
    added = len(server.chats[0]["messages"][0]["content"]) - len("Be brief.")
    assert added <= sum(len(tool.model_dump_json()) for tool in TOOLS) + 250


async def test_a_cut_off_json_answer_keeps_its_text(server, toolless):
    server.replies = [says('{"answer": "Half of i\\', finish="length")]
    reply = await toolless.ask()
    assert (reply.text, reply.cut_off) == ("Half of i", True)


@pytest.mark.parametrize(
    "message",
    [
        "registry/library/smol:latest does not support tools",
        '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set',
        "tools param requires --jinja flag",
    ],
)
async def test_refused_tools_are_remembered(server, client, message):
    server.replies = [refusal(message), says(CALL), says(CALL)]
    assert [calls_of(await client.ask()) for _ in range(2)] == [[READ], [READ]]
    assert ["tools" in chat for chat in server.chats] == [True, False, False]


async def test_a_refused_schema_goes_into_the_prompt(server, client):
    server.replies = [refusal("response_format is not supported"), says('```json\n{"verdict": "ok"}\n```')]
    assert json.loads((await client.ask(tools=(), json_schema=SCHEMA)).text) == {"verdict": "ok"}
    assert server.chats[0]["response_format"]["json_schema"]["schema"] == SCHEMA
    assert "response_format" not in server.chats[1]
    assert '"verdict"' in server.chats[1]["messages"][0]["content"]


async def test_json_that_was_filed_under_reasoning_is_the_answer(server, client):
    server.replies = [stream(chunk(reasoning_content='{"verdict": "ok"}'))]
    assert (await client.ask(tools=(), json_schema=SCHEMA)).text == '{"verdict": "ok"}'


@pytest.mark.parametrize(
    ("message", "gone"),
    [
        ("Unrecognized request argument: stream_options", '"stream_options"'),
        ("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", '"max_tokens"'),
        ("Jinja Exception: System role not supported", '"system"'),
    ],
)
async def test_a_refused_part_is_left_out(server, client, message, gone):
    server.replies = [refusal(message)]
    await client.ask()
    assert [gone in json.dumps(chat) for chat in server.chats] == [True, False]
    assert "Be brief." in server.chats[1]["messages"][0]["content"]


async def test_roles_alternate_for_a_template_that_insists(server, client):
    server.replies = [stream(call_delta(0, "a", "read_file", ARGS)), refusal("Conversation roles must alternate", 500)]
    await client.ask("Go.", *after(await client.ask(), "hi"), "Now stop.")
    assert [message["role"] for message in server.chats[2]["messages"][3:]] == ["tool", "assistant", "user"]


@pytest.mark.parametrize(
    ("headers", "wait"),
    [({"retry_after": "3"}, 3), ({"retry_after_ms": "250"}, 0.25), ({"retry_after": "soon"}, None)],
)
async def test_a_busy_server_says_how_long_to_wait(server, client, headers, wait):
    server.replies = [as_json({"error": "Busy\x1b[2J\ud800"}, 503, **headers)]
    error = await client.failure()
    assert (error.kind, error.retry_after_s, str(error).isprintable()) == ("busy", wait, True)


async def test_a_rate_limit_that_mentions_the_context_is_not_an_overflow(server, client):
    server.replies = [refusal("Rate limit: you exceeded the maximum number of tokens a minute", 429)]
    assert (await client.failure()).kind == "busy"
