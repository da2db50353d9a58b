"""Replies that have broken other agents, over real HTTP."""

import json

import pytest

from dev3d_desktop.domain.chat import Message, ToolCall
from dev3d_desktop.providers.replies.reader import MAX_REPLY_CHARS
from tests.providers.client import after, calls_of
from tests.providers.loopback import DROP, Response, as_json, call_delta, chunk, says, stream
from tests.providers.samples import ARGS, CALL, NOT_CALLS, READ, REASONED, TEXT_CALLS

pytestmark = pytest.mark.anyio

OTHER = '{"path": "b.py"}'
BOTH = [READ, ("read_file", {"path": "b.py"})]


@pytest.mark.parametrize("name", TEXT_CALLS)
async def test_a_call_written_as_text_is_recovered_and_never_shown(server, client, name):
    written, text, calls = TEXT_CALLS[name]
    server.replies = [says(*written)]
    reply = await client.ask()
    assert (reply.text, calls_of(reply)) == (text, calls)
    assert not any(call.fault for call in reply.calls)
    assert "".join(client.shown("text")).strip() == text


@pytest.mark.parametrize("name", NOT_CALLS)
async def test_quoted_or_mentioned_markup_stays_text(server, client, name):
    server.replies = [says(*NOT_CALLS[name])]
    reply = await client.ask()
    assert (reply.text, reply.calls, reply.reasoning) == (NOT_CALLS[name], (), "")
    assert "".join(client.shown("text")) == reply.text


@pytest.mark.parametrize("name", TEXT_CALLS)
@pytest.mark.parametrize("numbered", [False, True])
async def test_a_call_that_repeats_a_file_is_not_run(server, client, name, numbered):
    written = TEXT_CALLS[name][0]
    lines = [f"{n}\t{line}" if numbered else line for n, line in enumerate(written.split("\n"), 1)]
    server.replies = [stream(call_delta(0, "a", "read_file", OTHER)), says(written)]
    reply = await client.ask("Go.", *after(await client.ask(), "\n".join(lines)))
    assert reply.calls == ()


@pytest.mark.parametrize("name", REASONED)
async def test_reasoning_in_the_text_is_separated(server, client, name):
    server.replies = [says(*REASONED[name])]
    reply = await client.ask()
    assert (reply.text, reply.calls) == ("Four.", ())
    assert reply.reasoning.startswith("Add them.")


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_reasoning_in_a_field_is_separated(server, client, field):
    server.replies = [stream(chunk(**{field: "Add them."}), chunk(content="Four."))]
    reply = await client.ask()
    assert (reply.reasoning, reply.text) == ("Add them.", "Four.")
    assert (client.shown("reasoning"), client.shown("text")) == (["Add them."], ["Four."])


DELTAS = {
    "in pieces": ([(0, "a", "read_file", ""), (0, None, None, ARGS[:5]), (0, None, "", ARGS[5:])], [READ]),
    "all at index 0": ([(0, "a", "read_file", ARGS), (0, "b", "read_file", OTHER)], BOTH),
    "no ids": ([(0, None, "read_file", ARGS), (1, None, "read_file", OTHER)], BOTH),
    "no ids, one index": ([(0, None, "read_file", ARGS), (0, None, "read_file", OTHER)], BOTH),
    "one id twice": ([(0, "a", "read_file", ARGS), (1, "a", "read_file", OTHER)], BOTH),
    "no index": ([(None, "a", "read_file", ARGS[:5]), (None, None, None, ARGS[5:])], [READ]),
    "interleaved": (
        [(1, "a", "read_file", ""), (2, "b", "read_file", OTHER[:5]), (1, None, None, ARGS), (2, "", "", OTHER[5:])],
        BOTH,
    ),
    "index counts deltas": ([(0, "a", "read_file", ARGS[:5]), (1, None, None, ARGS[5:])], [READ]),
    "new id each delta": ([(0, "a", "read_file", ARGS[:5]), (0, "b", "read_file", ARGS[5:])], [READ]),
    "name repeated": ([(0, "a", "read_file", ARGS[:5]), (0, "a", "read_file", ARGS[5:])], [READ]),
    "name in pieces": ([(0, "a", "read_", ""), (0, None, "file", ARGS)], [READ]),
    "name last": ([(0, "a", None, ARGS), (0, None, "read_file", "")], [READ]),
    "name with markup": ([(0, "a", "functions.read_file<|channel|>commentary", ARGS)], [READ]),
    "cumulative": ([(0, "a", "read_file", ARGS[:5]), (0, None, None, ARGS)], [READ]),
    "sent again whole": ([(0, "a", "read_file", ARGS), (0, "a", "read_file", ARGS)], [READ]),
    "empty object first": ([(0, "a", "read_file", "{}"), (0, None, None, ARGS)], [READ]),
    "an object": ([(0, "a", "read_file", json.loads(ARGS))], [READ]),
    "encoded twice": ([(0, "a", "read_file", json.dumps(ARGS))], [READ]),
    "no arguments": ([(0, "a", "read_file", "")], [("read_file", {})]),
}


@pytest.mark.parametrize("name", DELTAS)
async def test_deltas_are_assembled_however_they_are_labelled(server, client, name):
    deltas, calls = DELTAS[name]
    server.replies = [stream(*(call_delta(*delta) for delta in deltas), finish="tool_calls")]
    reply = await client.ask()
    assert calls_of(reply) == calls
    assert len({call.id for call in reply.calls}) == len(calls)


async def test_missing_and_reused_ids_become_nine_letters_and_digits(server, client):
    server.replies = [stream(call_delta(0, call_id, "read_file", ARGS)) for call_id in ("call_0", "call_0", None)]
    first, *others = [(await client.ask()).calls[0].id for _ in range(3)]
    assert first == "call_0"
    assert all(len(call_id) == 9 and call_id.isalnum() for call_id in others)


async def test_a_nameless_call_is_dropped(server, client):
    server.replies = [stream(chunk(content="Done."), call_delta(0, None, None, "{}"))]
    reply = await client.ask()
    assert (reply.text, reply.calls) == ("Done.", ())


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
async def test_usage_is_asked_for_and_never_made_up(server, client, usage):
    server.replies = [says("Hi.", usage=usage)]
    assert (await client.ask()).usage is None
    assert server.chats[0]["stream_options"] == {"include_usage": True}


AT_THE_LIMIT = {"prompt_tokens": 9, "completion_tokens": 200}
UNRUNNABLE = {
    "valid JSON at the limit": stream(call_delta(0, "a", "read_file", ARGS), finish="length"),
    "broken, labelled a call": stream(call_delta(0, "a", "read_file", ARGS[:-3]), finish="tool_calls"),
    "valid, labelled a call": stream(call_delta(0, "a", "read_file", ARGS), finish="tool_calls", usage=AT_THE_LIMIT),
    "not an object": stream(call_delta(0, "a", "read_file", "[1]")),
    "not a number": stream(call_delta(0, "a", "read_file", '{"start": NaN}')),
    "nested without end": stream(call_delta(0, "a", "read_file", '{"a":' * 600 + "1" + "}" * 600)),
    "text at the limit": says(f"<tool_call>{CALL}", finish="length"),
    "text, broken": says(f"<tool_call>{CALL[:-4]}"),
    "bare JSON, broken": says(CALL[:-4], finish="length"),
    "tags left open": says("<function=read_file><parameter=path>a.p"),
    "mistral, broken": says('read_file[ARGS]{"pa'),
}


@pytest.mark.parametrize("name", UNRUNNABLE)
async def test_a_cut_off_or_unreadable_call_is_marked_and_replayed_as_valid_json(server, client, name):
    server.replies = [UNRUNNABLE[name]]
    reply = await client.ask()
    assert calls_of(reply) == [("read_file", {})]
    assert "Send it again" in reply.calls[0].fault
    await client.ask("Go.", *after(reply, reply.calls[0].fault))
    assert server.chats[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("written", ["[TOOL_CALLS]read_fi", "Next.\n<tool_call>\n<func", "<tool_call>"])
async def test_a_call_cut_off_before_its_name_is_not_taken_for_an_answer(server, client, written):
    server.replies = [says(written, finish="length")]
    assert "cut off" in (await client.ask()).calls[0].fault


async def test_whole_calls_before_the_cut_still_run(server, client):
    server.replies = [stream(call_delta(0, "a", "read_file", ARGS), call_delta(1, "b", "write_file"), finish="length")]
    assert [bool(call.fault) for call in (await client.ask()).calls] == [False, True]


@pytest.mark.parametrize(
    ("response", "cut_off"),
    [
        (stream(chunk(reasoning_content="Hm.", content="")), False),
        (says(f"<think>Hm.<tool_call>{CALL}</tool_call></think>"), False),
        (says("<think>Hm.", finish="length"), True),
    ],
)
async def test_a_reply_that_is_all_thinking_is_handed_on_as_that(server, client, response, cut_off):
    server.replies = [response]
    reply = await client.ask()
    assert (reply.text, reply.calls, reply.reasoning[:3], reply.cut_off) == ("", (), "Hm.", cut_off)


async def test_an_empty_reply_is_unusable(server, client):
    server.replies = [says(" \n")]
    error = await client.failure()
    assert (error.kind, error.generated, len(server.chats)) == ("unusable", True, 1)


FAILURES = {
    "no finish reason": (Response([chunk(content="Do"), "data: [DONE]\n\n"]), "stopped before"),
    "a whole call, then nothing": (Response([call_delta(0, "a", "read_file", ARGS)]), "stopped before"),
    "connection broken": (Response([chunk(content="Do"), DROP]), "broke off"),
    "a garbled event": (stream(chunk(content="Do"), 'data: {"choi\n\n'), "not valid JSON"),
    "finish reason error": (says("Do", finish="error"), "early"),
}


@pytest.mark.parametrize("name", FAILURES)
async def test_no_answer_is_a_failure_with_a_cause(server, client, name):
    response, cause = FAILURES[name]
    server.replies = [response]
    error = await client.failure()
    assert (error.kind, error.generated, len(server.chats)) == ("transient", True, 1)
    assert cause in str(error)


FRAMED = {
    "not streamed": as_json({"choices": [{"message": {"content": "a\u2028b"}, "finish_reason": "stop"}]}),
    "indented": Response([json.dumps(json.loads(chunk("stop", content="a\u2028b")[6:]), indent=1)]),
    "no blank lines": Response([chunk(content="a\u2028")[:-1], chunk("stop", content="b").strip()]),
    "raw separator, CRLF": Response([chunk("stop", content="a@b").replace("@", "\u2028").replace("\n", "\r\n")]),
    "comments and pings": stream(": wait\n\n", "event: ping\ndata: ping\n\n", chunk(content="a\u2028b")),
    "content as parts": stream(chunk(content=[{"type": "text", "text": "a\u2028b"}])),
}


@pytest.mark.parametrize("name", FRAMED)
async def test_any_framing_is_read(server, client, name):
    server.replies = [FRAMED[name]]
    assert (await client.ask()).text == "a\u2028b"


async def test_halves_of_characters_are_joined_or_replaced(server, client):
    half = call_delta(0, "a", "read_file", '{"path": "\\ud83d"}')
    server.replies = [stream(chunk(content="\ud83d"), chunk(content="\ude00 \udc00"), half)]
    reply = await client.ask()
    assert reply.text == "".join(client.shown("text")) == "😀 \ufffd"
    assert reply.calls[0].arguments == {"path": "\ufffd"}


async def test_a_reply_without_end_is_stopped(server, client):
    server.replies = [says(*["x" * (MAX_REPLY_CHARS // 10)] * 11)]
    assert "limit of 1,000,000 characters" in str(await client.failure(max_tokens=10**6))


async def test_history_is_shaped_for_strict_templates(server, client):
    await client.ask(
        Message(role="assistant", text="Earlier."),
        "One.",
        "Two.",
        Message(role="tool", call_id="gone", tool="search", text="Found."),
        Message(role="assistant", calls=(ToolCall(id="a", name="read_file"),)),
        Message(role="assistant", text="Later."),
    )
    sent = server.chats[0]["messages"]
    assert [m["role"] for m in sent] == [
        "system",
        "user",
        "assistant",
        "user",
        "assistant",
        "tool",
        "assistant",
        "user",
    ]
    assert sent[3]["content"] == "One.\n\nTwo.\n\nResult of search:\nFound."
    assert (sent[4]["content"], sent[5]["tool_call_id"]) == ("", "a")
