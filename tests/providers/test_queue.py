import asyncio
import re

import pytest

from dev3d_desktop.providers import gate
from tests.providers.imitations import LlamaServer, LmStudio, Ollama, ollama_says
from tests.providers.loopback import HANG, Loopback, Response, chunk, stream

pytestmark = pytest.mark.anyio


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.01)


HELLO = stream(chunk(content="Hello."))


@pytest.mark.parametrize(
    ("imitation", "own", "max_tokens", "at_once"),
    [
        (Loopback, {}, 200, 4),
        (Loopback, {"parallel": 2}, 200, 2),
        (Ollama, {}, 200, 1),
        (LlamaServer, {}, 200, 4),
        (LlamaServer, {}, 3000, 2),
        (LmStudio, {}, 9000, 1),
    ],
)
async def test_requests_respect_the_slots_and_the_shared_window(serve, connect, imitation, own, max_tokens, at_once):
    server = await serve(imitation())
    answer, released = ollama_says(content="Hello.") if imitation is Ollama else HELLO, asyncio.Event()
    server.replies = [Response([released, *answer.parts])] * 5
    client = await connect(server, **own)
    await client.prepare()
    asking = asyncio.gather(*(client.ask(max_tokens=max_tokens) for _ in range(5)))
    await until(lambda: server.running + client.shown("activity").count("waiting for box") == 5)
    released.set()
    await asking
    assert server.most_running == at_once


async def test_two_turns_on_two_models_swap_once(serve, connect, monkeypatch):
    server = await serve(LmStudio())
    client = await connect(server)
    chat = server.routes[server.chat_path]

    def lingering_until_the_third_call(request):
        monkeypatch.setattr(gate, "LINGER_S", 100 if len(server.chats) < 3 else 0.01)
        return chat(request)

    async def turn(model):
        for _ in range(3):
            await client.ask(model=model)
            await asyncio.sleep(0.02)

    monkeypatch.setattr(gate, "LINGER_S", 100)
    server.routes[server.chat_path] = lingering_until_the_third_call
    await asyncio.gather(turn("box/qwen/coder"), turn("box/gemma"))
    assert [chat["model"] for chat in server.chats] == ["qwen/coder"] * 3 + ["gemma"] * 3


async def test_a_slow_call_says_what_it_is_doing(server, client):
    starts, ends = asyncio.Event(), asyncio.Event()
    server.replies = [stream(starts, chunk(content="Hel"), ends, chunk(content="lo."))]
    asking = asyncio.create_task(client.ask())
    for unit, step in ((" s", starts), (" tokens/s", ends)):
        await until(lambda unit=unit: any(each.endswith(unit) for each in client.shown("activity")))
        step.set()
    await asking
    said = "; ".join(client.shown("activity"))
    assert re.fullmatch(r"reading the prompt(; reading the prompt, \d+ s)+; writing(; writing, \d+ tokens/s)+", said)


@pytest.mark.parametrize("sent", [[], [chunk(content="Hel")]], ids=["before the first byte", "mid-stream"])
async def test_cancelling_closes_the_connection_and_frees_the_slot(server, connect, sent):
    client = await connect(server, parallel=1)
    server.replies = [Response([*sent, HANG])]
    running, queued = asyncio.create_task(client.ask()), asyncio.create_task(client.ask())
    await asyncio.sleep(0)
    queued.cancel()
    await server.cancel_while_it_hangs(running)
    assert ((await client.ask()).text, len(server.chats)) == ("Hello.", 2)


async def test_cancelling_a_load_closes_the_connection(serve, connect):
    server = await serve(Ollama())
    server.routes["/api/generate"] = Response([HANG])
    await server.cancel_while_it_hangs(asyncio.create_task((await connect(server)).prepare()))


async def test_a_server_that_stays_open_after_the_reply_is_not_waited_for(server, client):
    server.replies = [Response([*HELLO.parts, HANG])]
    assert (await client.ask()).text == "Hello."
