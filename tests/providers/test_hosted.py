import asyncio
import json
import logging
from datetime import UTC, datetime

import pytest
from genai_prices.data_snapshot import get_snapshot

from dev3d_desktop.domain.chat import Message
from tests.providers.client import after, calls_of
from tests.providers.hosted_wires import SIGNATURE, THOUGHT, WIRES
from tests.providers.loopback import DROP, HANG, Loopback, Response, as_json
from tests.providers.samples import READ

pytestmark = pytest.mark.anyio

KEY = "sk-the-right-one"
EVERY_VENDOR = pytest.mark.parametrize("kind", WIRES)


class Vendor(Loopback):
    def __init__(self, wire):
        self.chat_path = wire.chat_path
        super().__init__()
        self.routes[wire.listing_path] = wire.listing
        self.replies = [wire.response(), wire.response()]


@pytest.fixture
async def server(serve, kind):
    return await serve(Vendor(WIRES[kind]))


@pytest.fixture
async def client(connect, server, kind):
    return await connect(server, kind, keys={"box": KEY}, api_key_env="BOX_KEY")


def expected_cost(kind):
    if kind == "openrouter":
        return 0.00123  # what it said it billed
    info = get_snapshot().find_provider_model(WIRES[kind].model, None, kind.replace("gemini", "google"), None)[1]
    prices = info.get_prices(datetime.now(UTC))
    tokens = {"input_mtok": 400, "cache_read_mtok": 600, "output_mtok": 50}
    tokens |= {"input_mtok": 100, "cache_write_mtok": 300} if kind == "anthropic" else {}
    rates = {key: getattr(prices, key) for key in tokens}
    return sum(count * float(getattr(rates[key], "base", rates[key])) for key, count in tokens.items()) / 1e6


@EVERY_VENDOR
async def test_a_streamed_tool_call_round_trip(server, client, kind):
    reply = await client.ask()
    assert (calls_of(reply), reply.reasoning, client.shown("reasoning")) == ([READ], THOUGHT, [THOUGHT])
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (1000, 600, 50)
    assert reply.cost_usd == pytest.approx(expected_cost(kind))
    assert reply.cost_usd <= client.model().worst_cost(1000, 50)

    await client.ask("Go.", *after(reply, "print(1)"))
    first, second = map(json.dumps, server.chats)
    assert all(part in first for part in ("Be brief.", "write_file", "200"))
    assert (THOUGHT if kind == "deepseek" else SIGNATURE) in second
    assert all(part in second for part in ("a.py", "print(1)"))
    assert second.count(reply.calls[0].id) == 2


@EVERY_VENDOR
async def test_another_models_reasoning_is_not_sent(server, client, kind):
    reply = await client.ask()
    foreign = reply.model_copy(update={"echo": reply.echo.replace("box/", "other/")})
    await client.ask("Go.", *after(foreign, "print(1)"), Message(role="assistant", text="Hi.", echo="{"), "More.")
    sent = json.dumps(server.chats[1])
    assert SIGNATURE not in sent
    assert THOUGHT not in sent
    if kind == "deepseek":  # it refuses a call that comes back with no such field
        assert "reasoning_content" in server.chats[1]["messages"][2]


@EVERY_VENDOR
async def test_the_catalog_has_prices_and_only_chat_models(client, kind):
    (model,) = client.catalog.models
    assert (model.id, model.remote, model.unroutable, model.quality) == (f"box/{WIRES[kind].model}", True, "", None)
    assert 0 < model.input_price <= model.dearest_input_price
    assert 0 < model.output_price <= model.dearest_output_price
    assert await client.prepare() == model.context >= 200000


@EVERY_VENDOR
async def test_only_its_own_key_is_sent_and_none_is_repeated(connect, server, kind, monkeypatch, caplog):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "someone-elses")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Secret: someone-elses")
    caplog.set_level(logging.DEBUG)
    client = await connect(server, kind, keys={"box": KEY})
    server.replies = [as_json({"error": {"code": code, "message": f"Bad key {KEY}"}}, code) for code in (400, 401)]
    errors = [await client.failure(), await client.failure()]
    assert [error.kind for error in errors] == ["refused", "refused"]
    assert errors[1].remedy.kind == "set_key"
    assert KEY not in f"{errors!r} {caplog.text} {client.catalog}"
    assert all(KEY in request.headers[WIRES[kind].key_header] for request in server.requests)
    assert "someone-elses" not in repr(server.requests)


@EVERY_VENDOR
async def test_a_busy_provider_is_asked_once(server, client):
    server.replies = [as_json({"error": {"code": 429, "message": "Slow down"}}, 429, retry_after="7")]
    error = await client.failure()
    assert (error.kind, error.retry_after_s, error.generated, len(server.chats)) == ("busy", 7, False, 1)


@EVERY_VENDOR
@pytest.mark.parametrize("ending", [[], [DROP], ["data: {oops\n\n"]], ids=["ends", "breaks", "garbled"])
async def test_a_stream_that_stops_is_a_failure_that_may_be_billed(server, client, kind, ending):
    server.replies = [Response([*WIRES[kind].events[: 1 if kind == "gemini" else -2], *ending])]
    error = await client.failure()
    assert (error.kind, error.generated, len(server.chats)) == ("transient", True, 1)


@EVERY_VENDOR
@pytest.mark.parametrize("sent", [0, 1], ids=["before the first byte", "mid-stream"])
async def test_cancelling_closes_the_connection(server, client, kind, sent):
    server.replies = [Response([*WIRES[kind].events[:sent], HANG])]
    await server.cancel_while_it_hangs(asyncio.create_task(client.ask()))


@EVERY_VENDOR
async def test_a_provider_that_has_gone_is_down(server, client):
    await server.stop()
    assert (await client.failure()).kind == "down"


@pytest.mark.parametrize("kind", ["anthropic"])
async def test_an_overflow_names_the_window(server, client):
    error = {"type": "invalid_request_error", "message": "prompt is too long: 150000 tokens > 100000 maximum"}
    server.replies = [as_json({"type": "error", "error": error}, 400)]
    assert (await client.failure()).window == await client.prepare() == 100000


@pytest.mark.parametrize("kind", ["deepseek"])
async def test_a_model_with_no_known_price_needs_one_and_is_then_billed_by_it(connect, server, kind):
    models = {"box/unheard-of": {}, "box/deepseek-v4-flash": {"input_price": 9, "output_price": 9}}
    client = await connect(server, kind, models, keys={"box": KEY})
    assert client.model("box/unheard-of").unroutable.startswith("unpriced")
    assert (await client.ask(model="box/deepseek-v4-flash")).cost_usd is None
