"""Every provider behind one door."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from dev3d_desktop.domain.chat import ChatRequest, ModelError, Reply
from dev3d_desktop.domain.routes import Catalog, Model, Server
from dev3d_desktop.domain.settings import ModelSettings, ProviderKind, ProviderSettings, Settings
from dev3d_desktop.providers.activity import Activity, BeforeSending, OnProgress
from dev3d_desktop.providers.catalog import Absence, Offer, entry
from dev3d_desktop.providers.connection import KeyLookup
from dev3d_desktop.providers.errors import ServerError, address_remedy
from dev3d_desktop.providers.history import tidy
from dev3d_desktop.providers.kinds import USUAL_PORTS, UsualPorts, build
from dev3d_desktop.providers.provider import Provider
from dev3d_desktop.providers.replies.calls import CallIds
from dev3d_desktop.providers.reserve import with_reserves
from dev3d_desktop.providers.servers.loading import SMALLEST_WINDOW, OwnLoads

DISCOVERY_S = 2
LOCAL_SURVEY_S = 5
REMOTE_SURVEY_S = 10


class Providers:
    """Finds the servers, lists their models as one catalog, and passes each call to its model's provider."""

    def __init__(
        self, settings: Settings, key_for: KeyLookup, own_loads: Path, usual_ports: UsualPorts = USUAL_PORTS
    ) -> None:
        self._own_loads = OwnLoads(own_loads)
        self._settings = settings
        self._key_for = key_for
        self._usual_ports = usual_ports if settings.discover else {}
        self._providers: dict[str, Provider] = {}
        self._misaddressed: list[Server] = []
        self._offers: dict[str, list[Offer]] = {}
        self._failures: dict[str, ServerError | None] = {}
        self._refreshing = asyncio.Lock()
        self._call_ids = CallIds()
        for provider, own in settings.providers.items():
            try:
                self._providers[provider] = build(provider, own, settings, key_for, self._own_loads)
            except ValueError as error:
                problem = f"The address of {provider} cannot be used: {error}."
                self._misaddressed.append(
                    Server(id=provider, kind=own.kind, base_url="", problem=problem, remedy=address_remedy(provider))
                )

    async def refresh(self) -> Catalog:
        """Asks every server what it has. One that fails is listed with its problem."""
        async with self._refreshing:
            surveys = [
                self._survey(p, REMOTE_SURVEY_S if p.remote else LOCAL_SURVEY_S) for p in self._providers.values()
            ]
            await asyncio.gather(*surveys, *map(self._discover, self._usual_ports))
        servers = list(self._misaddressed)
        models = []
        for _, provider in sorted(self._providers.items()):
            own = list(self._models_of(provider))
            models += own
            servers.append(_as_seen(provider, own, self._failures[provider.id]))
        recency = {f"{name}/{offer.name}": offer.recency for name, offers in self._offers.items() for offer in offers}
        models = with_reserves(models, self._settings.default_model, recency)
        return Catalog(servers=tuple(servers), models=(*models, *self._models_without_a_server()))

    async def prepare(self, model: Model, on_progress: OnProgress) -> int:
        """Loads the model if need be, and returns the window that it really has."""
        provider, name = self._find(model)
        with Activity(on_progress) as activity:
            return await provider.prepare(name, activity)

    async def complete(
        self, model: Model, request: ChatRequest, on_progress: OnProgress, before_sending: BeforeSending | None = None
    ) -> Reply:
        """One attempt, after waiting for the server to have room. Raises ModelError."""
        provider, name = self._find(model)
        with Activity(on_progress, before_sending) as activity:
            reply = await provider.complete(name, model, tidy(request), activity)
        earlier = (call for message in request.messages for call in message.calls)
        return reply.model_copy(update={"calls": self._call_ids.made_unique(reply.calls, earlier)})

    async def aclose(self) -> None:
        await asyncio.gather(*(provider.connection.aclose() for provider in self._providers.values()))

    def _find(self, model: Model) -> tuple[Provider, str]:
        if model.provider not in self._providers:
            raise ModelError("down", f"No provider named {model.provider} is running or configured.")
        return self._providers[model.provider], model.id.partition("/")[2]

    async def _survey(self, provider: Provider, limit_s: float) -> ServerError | None:
        failure = None
        try:
            await provider.get_ready()
            async with asyncio.timeout(limit_s):
                offers = await provider.offers()
            self._offers[provider.id] = [offer for offer in offers if offer.name.isprintable()]
        except ServerError as error:
            failure = error
        except TimeoutError as error:
            failure = provider.connection.broken(error)
        self._failures[provider.id] = failure
        return failure

    async def _discover(self, kind: ProviderKind) -> None:
        for port in self._usual_ports[kind]:
            addresses = (provider.connection.address for provider in self._providers.values())
            if any(address.loopback and address.port == port for address in addresses):
                continue
            name = f"{kind}-{port}" if kind in self._providers or kind in self._settings.providers else kind
            own = ProviderSettings(kind=kind, base_url=f"http://127.0.0.1:{port}")
            provider = build(name, own, self._settings, self._key_for, self._own_loads)
            failure = await self._survey(provider, DISCOVERY_S)
            # Web apps and proxies use 8000 and 8080 too, so there a server has to show what it is.
            own_port = kind in ("lmstudio", "ollama")
            if (own_port or provider.recognised) and (failure is None or failure.cause == "key"):
                self._providers[name] = provider
            else:
                self._offers.pop(name, None)
                await provider.connection.aclose()

    def _models_of(self, provider: Provider) -> Iterator[Model]:
        offers = {offer.name: offer for offer in self._offers.get(provider.id, ())}
        failure = self._failures[provider.id]
        for name in dict.fromkeys((*offers, *provider.corrections)):
            absent: Absence = ("down", f"down: {failure}") if failure else None
            if not failure and name not in offers:
                absent = ("not_offered", f"not offered by {provider.id}")
            correction = provider.corrections.get(name, ModelSettings())
            yield entry(provider.id, offers.get(name, Offer(name)), correction, remote=provider.remote, absent=absent)

    def _models_without_a_server(self) -> Iterator[Model]:
        for model_id, correction in self._settings.models.items():
            provider, _, name = model_id.partition("/")
            if provider not in self._providers:
                absent: Absence = ("not_offered", f"no provider is named {provider}")
                if provider in self._usual_ports or provider in self._settings.providers:
                    absent = ("down", f"down: {provider} does not answer")
                yield entry(provider, Offer(name), correction, remote=False, absent=absent)


def _as_seen(provider: Provider, models: list[Model], failure: ServerError | None) -> Server:
    return Server(
        id=provider.id,
        kind=provider.kind,
        base_url=provider.connection.api,
        remote=provider.remote,
        problem=str(failure or _problem(provider, models)),
        remedy=failure.remedy if failure else None,
    )


def _problem(provider: Provider, models: list[Model]) -> str:
    """Why a server that answers is still of little use."""
    offered = [model for model in models if model.hindrance != "not_offered"]
    if not offered:
        cure = "Get one with `ollama pull MODEL`." if provider.kind == "ollama" else "Download or load one in it."
        return f"{provider.id} is running, but no chat model is loaded or available. {cure}"
    for model in offered:
        if not model.unroutable and model.context and model.context < SMALLEST_WINDOW:
            return (
                f"The context window of {model.name} is too small: {model.context} tokens. "
                f"Load it with a context length of at least {SMALLEST_WINDOW}, and more if memory allows."
            )
    return ""
