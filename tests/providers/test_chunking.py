"""How a reply is cut into deltas, and its bytes into packets, never changes the result."""

import asyncio
import json
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.domain.chat import ModelError, Reply
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.framing import Framing
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.openai_wire import read_chunk
from tests.providers.client import request
from tests.providers.loopback import call_delta, chunk, stream
from tests.providers.samples import LOOPS, NOT_CALLS, REASONED, TEXT_CALLS, stuck

SAMPLES = [written for written, _, _ in TEXT_CALLS.values()] + [*NOT_CALLS.values(), *REASONED.values()]
contents = st.lists(st.sampled_from(SAMPLES) | st.text(max_size=8), max_size=3).map("".join)
values = st.recursive(st.text(max_size=8) | st.integers(), lambda inner: st.dictionaries(st.just("a"), inner))
arguments = st.lists(st.dictionaries(st.sampled_from(["a", "path"]), values).map(json.dumps), max_size=2)


def result(content, calls, cut, as_json=False):
    async def read():
        deltas = [chunk(content=piece) for piece in cut(content)]
        for index, text in enumerate(calls):
            deltas += [
                call_delta(index, f"c{index}", "read_file"),
                *(call_delta(index, arguments=p) for p in cut(text)),
            ]
        with Activity(lambda kind, text: text.encode()) as activity:
            framing, reader = Framing(), ReplyReader(request(), activity, tools_as_json=as_json)
            for packet in cut("".join(stream(*deltas).parts).replace("\\u00e9", "é").encode()):
                for value in framing.feed(packet):
                    read_chunk(value, reader)
            try:
                return (await reader.finish()).model_copy(update={"reading_s": 0})
            except ModelError as error:
                return str(error)

    return asyncio.run(read())


@given(contents, arguments, st.booleans(), st.data())
def test_any_cut_gives_the_same_reply(content, calls, as_json, data):
    def anywhere(whole):
        cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=12)))
        return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]

    content += "é"  # sent as two raw bytes, which a cut can separate
    assert result(content, calls, anywhere, as_json) == result(content, calls, lambda whole: [whole], as_json)


FIELDS = ["content", "tool_calls", "function", "function_call", "name", "arguments", "index", "id", "reasoning", "text"]
shapes = st.recursive(
    st.sampled_from([None, True, -1, 0.5, "", "read_file", "{", "{}", "\ud800"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=4),
    max_leaves=10,
)


@given(st.lists(shapes, max_size=3))
def test_deltas_of_any_shape_give_a_storable_reply_or_a_model_error(deltas):
    async def read():
        with Activity(lambda kind, text: text.encode()) as activity, suppress(ModelError):
            reader = ReplyReader(request(), activity)
            for delta in deltas:
                for placed in (delta, {"tool_calls": [{"function": {"name": "a", "arguments": delta}, "id": delta}]}):
                    read_chunk({"choices": [{"delta": placed, "finish_reason": "stop"}], "usage": delta}, reader)
            reply = await reader.finish()
            assert Reply.model_validate_json(reply.model_dump_json()) == reply

    asyncio.run(read())


@pytest.mark.parametrize("unit", LOOPS)
def test_a_model_stuck_in_a_loop_calls_nothing_that_would_run(unit):
    reply = result(stuck(unit, 20_000), [], lambda whole: [whole])
    assert reply.text.startswith("x")
    assert all(call.fault for call in reply.calls)
