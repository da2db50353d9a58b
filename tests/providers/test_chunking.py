"""How a reply is cut into deltas, and its bytes into packets, never changes the result."""

import asyncio
import json
import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev3d_desktop.domain.chat import ModelError
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.framing import Framing
from dev3d_desktop.providers.replies.reader import ReplyReader
from dev3d_desktop.providers.servers.openai_wire import read_chunk
from tests.providers.client import request
from tests.providers.loopback import call_delta, chunk, stream
from tests.providers.samples import NOT_CALLS, REASONED, TEXT_CALLS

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
                return await reader.finish()
            except ModelError as error:
                return str(error)

    return asyncio.run(read())


@given(contents, arguments, st.booleans(), st.data())
def test_any_cut_gives_the_same_reply(content, calls, as_json, data):
    def anywhere(whole):
        cuts = sorted(data.draw(st.lists(st.integers(0, len(whole)), max_size=12)))
        return [whole[start:end] for start, end in pairwise([0, *cuts, len(whole)])]

    content = content.replace("\\u00e9", "") + "é"
    calls = [text.replace("\\u00e9", "e") for text in calls]
    assert result(content, calls, anywhere, as_json) == result(content, calls, lambda whole: [whole], as_json)


@pytest.mark.parametrize(
    "unit",
    ["<think>", "x <think>", "`", "a", " ", "\n", "[", "<tool_call>", "<function=a>", "<tool_call>[a(", "a[ARGS]{} ",
     "<function=a><parameter=b>", "<parameter=b>x</parameter> ", "[T]", "```\n", "<|channel|>analysis<|message|>"],
)  # fmt: skip
def test_a_model_stuck_in_a_loop_is_read_quickly(unit):
    started = time.process_time()
    result("x" + unit * (200_000 // len(unit)) + "x", [], lambda whole: [whole])
    assert time.process_time() - started < 2
