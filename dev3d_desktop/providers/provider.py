"""What the pool needs from a provider, self-run or hosted."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from dev3d_desktop.domain.chat import ChatRequest, Reply
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.settings import ModelSettings, ProviderSettings
from dev3d_desktop.providers.activity import Activity
from dev3d_desktop.providers.catalog import Offer
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import ServerError

ASSUMED_WINDOW = 32768
"""For a server that reports no window, until one of its errors names the real one."""


class Provider(ABC):
    def __init__(
        self, connection: Connection, settings: ProviderSettings, corrections: Mapping[str, ModelSettings]
    ) -> None:
        self.id = connection.provider
        self.connection = connection
        self.settings = settings
        self.corrections = corrections
        """By the server's name for the model."""
        self.kind: str = settings.kind
        self.recognised = False
        """Whether it has shown itself to be a particular kind of model server."""
        self._named_windows: dict[str, int] = {}

    @property
    @abstractmethod
    def remote(self) -> bool: ...

    async def get_ready(self) -> None:
        """The slow work on our side (keyring, imports), which must not count against the server."""
        await self.connection.client()

    @abstractmethod
    async def offers(self) -> list[Offer]: ...

    @abstractmethod
    async def prepare(self, name: str, activity: Activity) -> int: ...

    @abstractmethod
    async def complete(self, name: str, model: Model, request: ChatRequest, activity: Activity) -> Reply: ...

    def window(self, name: str, reported: int | None) -> int | None:
        """The smallest of what the server reports, what its errors named, and what the user set."""
        configured = self.corrections[name].context if name in self.corrections else None
        return min(filter(None, (reported, self._named_windows.get(name), configured)), default=None)

    def learn_from(self, name: str, error: ServerError) -> None:
        if error.window:
            self._named_windows[name] = error.window
