"""The installation's settings and the models that they lead to."""

import asyncio
from collections.abc import AsyncIterator, Callable
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from dev3d_desktop.domain.routes import Catalog
from dev3d_desktop.domain.settings import ProviderSettings, Settings
from dev3d_desktop.extensions.library import Library
from dev3d_desktop.home import Home
from dev3d_desktop.store import secrets, toml_files

if TYPE_CHECKING:
    from dev3d_desktop.providers.pool import Providers

WATCH_INTERVAL_S = 4
REMOTE_WATCH_INTERVAL_S = 30


class Models:
    """Holds the settings and the catalog, and the connections to the providers behind it."""

    def __init__(self, home: Home, library: Library, on_change: Callable[[Catalog], None]) -> None:
        self._home = home
        self._library = library
        self._on_change = on_change
        self.settings = Settings()
        self.from_plugins = library.providers(self.settings)
        self.catalog: Catalog | None = None
        """None until the servers have been asked."""
        self.token_factors: dict[str, float] = {}
        """By model: its reported prompt size over the estimate."""
        self.turns_on: dict[object, str] = {}
        """The provider of each turn that is at work."""
        self._providers: Providers | None = None
        self._retired: list[Providers] = []

    @property
    def providers(self) -> "Providers":
        if not self._providers:
            self._providers = _connect(self._home, self.from_plugins.settings, key_name=self.from_plugins.key_name)
        return self._providers

    @property
    def runs_on_this_machine(self) -> bool:
        """Whether any usable model is served from loopback."""
        if not self.catalog:
            return False
        serving = {model.provider for model in self.catalog.routable}
        servers = [server for server in self.catalog.servers if server.id in serving and not server.remote]
        return any(urlsplit(server.base_url).hostname in ("localhost", "127.0.0.1", "::1") for server in servers)

    @staticmethod
    async def load_clients() -> None:
        """Imports the HTTP stack in a thread. On its first use it would stall a window."""
        await asyncio.to_thread(import_module, "dev3d_desktop.providers.pool")

    async def load_settings(self) -> None:
        self.settings = await asyncio.to_thread(toml_files.read, self._home.settings_file, Settings)
        self.from_plugins = self._library.providers(self.settings)

    async def save_settings(self, settings: Settings) -> None:
        """Takes effect at once. Calls in flight finish on the providers that they started with."""
        await asyncio.to_thread(toml_files.write, self._home.settings_file, settings)
        old = self.settings
        self.settings = settings
        about_models = {"discover", "default_model", "providers", "models"}
        if old.model_dump(include=about_models) != settings.model_dump(include=about_models):
            await self.reconnect()

    async def take_in_plugins(self) -> None:
        old = self.from_plugins
        new = self._library.providers(self.settings)
        if (old.declared, old.settings.providers, old.settings.models) != (
            new.declared,
            new.settings.providers,
            new.settings.models,
        ):
            await self.reconnect()

    async def save_key(self, provider_id: str, key: str) -> None:
        await asyncio.to_thread(secrets.store_key, provider_id, key)
        await self.reconnect()

    async def try_provider(self, provider_id: str, provider: ProviderSettings, key: str = "") -> Catalog:
        """A connection test that saves nothing."""
        trial = _connect(self._home, Settings(discover=False, providers={provider_id: provider}), key.strip())
        try:
            return await trial.refresh()
        finally:
            await trial.aclose()

    async def refresh(self) -> Catalog:
        catalog = self.from_plugins.listed_in(await self.providers.refresh())
        self._set(catalog)
        return catalog

    def mark_down(self, provider_id: str, cause: str) -> None:
        """Skips a provider until it answers a refresh again."""
        if self.catalog:
            models = [
                model.hindered("down", f"down: {cause}")
                if model.provider == provider_id and not model.unroutable
                else model
                for model in self.catalog.models
            ]
            self._set(self.catalog.model_copy(update={"models": tuple(models)}))

    async def watch(self) -> AsyncIterator[Catalog]:
        while True:
            catalog = await self.refresh()
            yield catalog
            # A hosted provider's list is not fetched every few seconds just because a local server is off.
            has_remote = any(server.remote for server in catalog.servers)
            await asyncio.sleep(REMOTE_WATCH_INTERVAL_S if has_remote else WATCH_INTERVAL_S)

    async def aclose(self) -> None:
        await asyncio.gather(*(each.aclose() for each in (*self._retired, self._providers) if each))

    async def reconnect(self) -> None:
        self.from_plugins = self._library.providers(self.settings)
        self._retired += [self._providers] if self._providers else []
        self._providers = None
        await self.refresh()

    def _set(self, catalog: Catalog) -> None:
        if catalog != self.catalog:
            self.catalog = catalog
            self._on_change(catalog)


def _connect(home: Home, settings: Settings, key: str = "", key_name: Callable[[str], str] = str) -> "Providers":
    # Commands that only read history are spared the import of the HTTP stack.
    from dev3d_desktop.providers.pool import Providers

    async def key_for(provider_id: str, provider: ProviderSettings) -> str | None:
        return key or await secrets.key_for(key_name(provider_id), provider)

    return Providers(settings, key_for, home.own_loads)
