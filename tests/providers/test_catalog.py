"""Discovery, addresses, keys, corrections and problems."""

import subprocess
import sys

import pytest

from tests.providers.imitations import LlamaServer, LmStudio, Ollama, Vllm
from tests.providers.loopback import HANG, Loopback, Response, as_json

pytestmark = pytest.mark.anyio


class Locked(LmStudio):
    def answer(self, request):
        if request.headers.get("authorization") == "Bearer secret":
            return super().answer(request)
        return as_json({"error": {"message": "An LM Studio API token is required", "code": "invalid_api_key"}}, 401)


async def test_the_usual_servers_are_found_without_settings(serve, open_client):
    kinds = {"llamacpp": LlamaServer(), "lmstudio": LmStudio(), "ollama": Ollama(), "vllm": Vllm()}
    client = await open_client({}, usual_ports={kind: ((await serve(s)).port,) for kind, s in kinds.items()})
    assert [(s.id, s.kind, s.remote, s.problem) for s in client.catalog.servers] == [(k, k, False, "") for k in kinds]
    assert client.lookups == []


async def test_other_things_on_those_ports_are_not_providers(serve, open_client):
    page, api, silent, proxy, closed = others = [await serve(Loopback()) for _ in range(5)]
    page.routes["/v1/models"] = Response(["<html>My app</html>"], content_type="text/html")
    api.routes["/v1/models"] = as_json({"detail": "Sign in"}, 401)
    silent.routes["/v1/models"] = Response([HANG])
    await closed.stop()
    client = await open_client({}, usual_ports={"vllm": tuple(other.port for other in others)})
    assert (client.catalog.servers, client.catalog.models) == ((), ())
    assert proxy.requests


async def test_a_configured_port_is_not_found_twice_and_a_taken_id_is_not_reused(serve, open_client):
    first, second = await serve(Ollama()), await serve(Ollama())
    settings = {"providers": {"ollama": {"kind": "ollama", "base_url": first.url}}}
    client = await open_client(settings, usual_ports={"ollama": (first.port, second.port)})
    assert [server.id for server in (await client.refresh()).catalog.servers] == ["ollama", f"ollama-{second.port}"]


async def test_discovery_can_be_turned_off(server, open_client):
    await open_client({"discover": False}, usual_ports={"lmstudio": (server.port,)})
    assert server.requests == []


@pytest.mark.parametrize("imitation", [Loopback, LmStudio, Ollama])
@pytest.mark.parametrize(
    "typed",
    [
        "127.0.0.1:{}", ":{}", "http://localhost:{}/", "HTTP://127.0.0.1:{}//v1/", "0.0.0.0:{}/v1/v1",
        "http://127.0.0.1:{}/v1/chat/completions", "http://127.0.0.1:{}/api/v1", "http://127.0.0.1:{}/api/chat",
    ],
)  # fmt: skip
async def test_addresses_work_as_people_type_them(serve, connect, imitation, typed):
    server = await serve(imitation())
    client = await connect(server, base_url=typed.format(server.port))
    assert ((await client.ask()).text, client.model().remote) == ("Hello.", False)


@pytest.mark.parametrize("typed", ["ftp://127.0.0.1", "http://", "127.0.0.1:port", "http://me:secret@127.0.0.1"])
async def test_an_unusable_address_is_a_problem_and_not_a_crash(server, connect, typed):
    catalog = (await connect(server, base_url=typed)).catalog
    assert "The address of box cannot be used" in catalog.servers[0].problem
    assert "secret" not in str(catalog)


async def test_loopback_never_goes_through_a_proxy(serve, server, connect, monkeypatch):
    proxy = await serve(Loopback())
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (await (await connect(server)).ask()).text == "Hello."
    assert proxy.requests == []


async def test_a_token_is_looked_up_after_a_401_and_its_absence_is_explained(serve, open_client):
    server = await serve(Locked())
    client = await open_client({}, usual_ports={"lmstudio": (server.port,)})
    assert "needs an API token" in client.catalog.servers[0].problem
    client.keys["lmstudio"] = "secret\n"
    assert (await (await client.refresh()).ask()).text == "Hello."
    assert client.lookups == ["lmstudio"] * 2


async def test_a_redirect_does_not_take_the_prompt_elsewhere(serve, server, client):
    elsewhere = await serve(Loopback())
    server.replies = [as_json({}, 307, location=elsewhere.url + elsewhere.chat_path)]
    assert ((await client.failure()).kind, elsewhere.requests) == ("refused", [])


async def test_a_stopped_server_keeps_its_models_as_down_until_it_returns(server, connect):
    client = await connect(server, "lmstudio", {"box/named": {}})
    assert client.model("box/named").unroutable == "not offered by box"
    await server.stop()
    assert (await client.failure()).kind == "down"
    await client.refresh()
    assert [model.unroutable[:4] for model in client.catalog.models] == ["down", "down"]
    assert "lms server start" in client.catalog.servers[0].problem
    await server.start()
    assert (await (await client.refresh()).ask()).text == "Hello."


async def test_nothing_loaded_and_a_tiny_window_are_explained(serve, server, connect):
    server.routes["/v1/models"] = {"data": [{"id": "nomic-embed-text"}]}
    assert "no chat model is loaded" in (await connect(server)).catalog.servers[0].problem
    assert "too small: 2048" in (await connect(await serve(LlamaServer(window=2048)))).catalog.servers[0].problem


async def test_an_unreported_window_is_assumed_until_an_error_names_it(server, client):
    assert (client.model().context, await client.prepare()) == (None, 32768)
    server.replies = [as_json({"error": {"type": "exceed_context_size_error", "n_ctx": 4096}}, 400)]
    assert (await client.failure()).kind == "overflow"
    assert await client.prepare() == (await client.refresh()).model().context == 4096


async def test_a_server_with_no_list_serves_the_models_in_the_settings(server, connect):
    del server.routes["/v1/models"]
    assert "not a model server" in (await connect(server)).catalog.servers[0].problem
    assert (await (await connect(server, models={"box/mine": {}})).ask()).text == "Hello."


async def test_tiers_are_guessed_from_size_and_leave_models_unrated(server, connect):
    tiers = {"smol-135M": "nano", "qwen2.5-7b-1m": "small", "q3-30B-A3B": "standard", "mix-8x7b": "strong"}
    tiers["phi-4bit"] = "standard"
    server.routes["/v1/models"] = {"data": [{"id": name} for name in tiers]}
    models = (await connect(server)).catalog.models
    assert [(model.tier, model.quality) for model in models] == [(tier, None) for tier in tiers.values()]


async def test_corrections_apply(server, connect):
    fix = {"tier": "max", "context": 9000, "tools": False, "input_price": 1, "quality": 0.7, "fitness": {"chat": 1}}
    client = await connect(server, models={"box/m": fix | {"enabled": False}, "typo/m": {}})
    assert client.model().model_dump(include=set(fix)) == fix
    assert (client.model().rating_source, client.model().unroutable) == ("user", "disabled")
    assert (client.model("typo/m").unroutable, await client.prepare()) == ("no provider is named typo", 9000)


async def test_a_remote_model_is_unroutable_until_it_has_both_prices(server, connect):
    prices = ({}, {"input_price": 1}, {"input_price": 0, "output_price": 0})
    models = [(await connect(server, models={"box/m": price}, local=False)).model() for price in prices]
    assert [(model.remote, model.unroutable[:8]) for model in models] == [(True, "unpriced")] * 2 + [(True, "")]


def test_the_hosted_libraries_are_not_imported_at_start():
    listing = "import sys, dev3d_desktop.providers.pool; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", listing], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic_ai", "genai_prices", "openai", "anthropic"} & set(modules)


@pytest.mark.parametrize("enabled", [{}, {"enabled": True}])
async def test_a_hosts_free_route_is_held_in_reserve_until_it_is_enabled(server, connect, enabled):
    server.routes["/v1/models"] = {"data": [{"id": "coder:free"}]}
    client = await connect(
        server, local=False, models={"box/coder:free": {"input_price": 0, "output_price": 0} | enabled}
    )
    assert bool(client.model().reserve) != bool(enabled)
