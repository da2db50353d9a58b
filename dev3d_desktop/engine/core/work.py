"""What the engine drives in the background."""

from typing import Protocol

from dev3d_desktop.domain import events as ev
from dev3d_desktop.engine.core.context import Context


class Work(Protocol):
    """A run's steps, or the reply to a message in a thread."""

    @property
    def context(self) -> Context: ...

    async def carry_out(self) -> ev.RunFinished:
        """May be cancelled at any point, and may raise `Pause` or `Failed`."""

    async def wind_up(self, result: ev.RunFinished) -> ev.RunFinished:
        """Called however it stopped, once its background tasks have ended. Returns the result to log."""
