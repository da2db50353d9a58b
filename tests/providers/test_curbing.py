"""Replies that would never end, and schemas that spoil them."""

import pytest

from dev3d_desktop.providers.replies import reader
from tests.providers.loopback import DROP, Response, call_delta, chunk, says

pytestmark = pytest.mark.anyio

PARAGRAPH = "The fault is not in the parser, but in the way in which the parser is called by the code above.\n"
BLOCK = "```python\ndef add(first_number, second_number):\n    return first_number + second_number + 0\n```\n"
LINE = "    total = total + compute(next_value)\n"


@pytest.mark.parametrize("pieces", [[PARAGRAPH] * 2, [BLOCK, "Or:\n", BLOCK], ["```\n", *[LINE] * 13]])
async def test_a_tiny_model_that_repeats_itself_is_stopped(server, client, pieces):
    server.replies = [Response([*(chunk(content=piece) for piece in pieces), chunk(content="And so on, " * 20), DROP])]
    reply = await client.ask(curb=True, tools=())
    assert (reply.text.startswith("".join(pieces).strip()), reply.cut_off) == (True, False)


@pytest.mark.parametrize(("text", "curb"), [(PARAGRAPH * 3, False), (f"```\n{LINE * 5}```\n", True)])
async def test_other_repetition_is_left_alone(server, client, text, curb):
    server.replies = [says(text, "The end.")]
    assert (await client.ask(curb=curb, tools=())).text.endswith("The end.")


async def test_a_tiny_models_endless_thought_counts_as_cut_off(server, client, monkeypatch):
    monkeypatch.setattr(reader, "CURB_AFTER_S", 0)
    server.replies = [Response([chunk(reasoning_content="Wait. " * 400), DROP])]
    reply = await client.ask(curb=True)
    assert (reply.cut_off, reply.text, reply.reasoning[:5]) == (True, "", "Wait.")


async def test_a_schema_that_garbles_a_reply_is_not_sent_again(server, client):
    schema = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}
    server.replies = [says('{"final{": "analysis"}'), says('{"verdict": "fine"}')]
    for _ in range(2):
        await client.ask(json_schema=schema, tools=())
    assert ["response_format" in chat for chat in server.chats] == [True, False]
    assert "verdict" in server.chats[1]["messages"][0]["content"]


@pytest.mark.parametrize(
    "delta", [chunk(content="word " * 50), chunk(reasoning_content="字" * 300), call_delta(arguments="1," * 25)]
)
async def test_a_server_that_ignores_the_cap_is_hung_up_on(server, client, delta):
    server.replies = [Response([call_delta(0, "a", "read_file"), *[delta] * 12, DROP])]
    assert (await client.ask(max_tokens=200)).cut_off


async def test_a_reply_within_the_cap_is_not_cut_however_finely_it_arrives(server, client):
    server.replies = [says(*"word " * 199)]
    assert not (await client.ask(max_tokens=200)).cut_off
