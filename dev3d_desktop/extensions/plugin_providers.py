"""The providers and models that plugins declare. None is contacted until the user has accepted its address."""

from collections.abc import Mapping, Sequence

from dev3d_desktop.domain.extensions import Manifest, PluginProvider
from dev3d_desktop.domain.remedies import Remedy
from dev3d_desktop.domain.routes import Catalog, Model, Server
from dev3d_desktop.domain.settings import ModelSettings, Settings

_NO_PRICES = {"input_price": None, "output_price": None}


def identity(provider: PluginProvider) -> str:
    """What the user confirms, and the name of its key: another plugin or another address starts from nothing."""
    return f"{provider.plugin}/{provider.id}: {provider.address}"


class PluginProviders:
    """The user's settings with the plugins' providers added, less those that are not yet accepted."""

    def __init__(self, manifests: Sequence[Manifest], confirmed: Mapping[str, str], own: Settings) -> None:
        """What the user's `own` settings say about a provider or a model wins."""
        self.declared: dict[str, PluginProvider] = {}
        self._waiting_servers: list[Server] = []
        self._waiting_models: list[Model] = []
        providers = dict(own.providers)
        models = _corrections(manifests, own)
        for manifest in manifests:
            for name, settings in manifest.providers.items():
                if name in own.providers:
                    continue
                address = f"{settings.kind} at {settings.base_url or 'its usual address'}"
                accepted = confirmed.get(name) == identity(PluginProvider(name, manifest.id, address, False))
                self.declared[name] = PluginProvider(name, manifest.id, address, accepted)
                if accepted:
                    providers[name] = settings
                else:
                    self._hold_back(self.declared[name], settings.kind, settings.base_url or "", models)
        self.settings = own.model_copy(update={"providers": providers, "models": models})
        """What to connect with. Never saved."""

    def key_name(self, provider_id: str) -> str:
        return identity(self.declared[provider_id]) if provider_id in self.declared else provider_id

    def listed_in(self, catalog: Catalog) -> Catalog:
        """With the providers that wait for the user."""
        servers = (*catalog.servers, *self._waiting_servers)
        models = (*catalog.models, *self._waiting_models)
        return Catalog(servers=servers, models=models)

    def _hold_back(self, provider: PluginProvider, kind: str, base_url: str, models: dict[str, ModelSettings]) -> None:
        problem = f"The plugin {provider.plugin} declares {provider.id}: {provider.address}. To use it, confirm that."
        remedy = Remedy(kind="confirm_provider", subject=provider.id)
        self._waiting_servers.append(
            Server(id=provider.id, kind=kind, base_url=base_url, problem=problem, remedy=remedy)
        )
        for name in [name for name in models if name.partition("/")[0] == provider.id]:
            tier = models.pop(name).tier or "standard"
            why = f"unconfirmed: from the plugin {provider.plugin}"
            self._waiting_models.append(Model(id=name, tier=tier).hindered("unconfirmed", why))


def _corrections(manifests: Sequence[Manifest], own: Settings) -> dict[str, ModelSettings]:
    models: dict[str, ModelSettings] = {}
    for manifest in manifests:
        for name, model in manifest.models.items():
            # The budget rests on prices, so a plugin sets none for a provider that the user pays for.
            models[name] = model.model_copy(update=_NO_PRICES) if name.partition("/")[0] in own.providers else model
    for name, model in own.models.items():
        models[name] = models.get(name, model).model_copy(update=model.model_dump(exclude_defaults=True))
    return models
