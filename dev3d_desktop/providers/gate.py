"""The queue in front of one server."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

LINGER_S = 1.5
"""How long a loaded model is kept for its next call, which usually follows after one tool step."""
PATIENCE_S = 120
"""How long a request for another model can be passed over."""


@dataclass(frozen=True)
class Capacity:
    """How many requests a server can take at once, and what they must share."""

    slots: int
    shared_window: int | None = None
    """Set where requests draw on one context pool, and all fail when it fills."""
    exclusive: bool = False
    """Whether running this model could evict another in mid-reply."""
    swaps: bool = False
    """Whether running it now would evict another."""


@dataclass(eq=False)
class _Ticket:
    model: str
    tokens: int
    since: float = field(default_factory=time.monotonic)


class Gate:
    """First come, first served, except that requests for the loaded model go before one that would swap it out."""

    def __init__(self, capacity: Callable[[str], Capacity]) -> None:
        self._capacity = capacity
        self._waiting: list[_Ticket] = []
        self._running: list[_Ticket] = []
        self._last_model = ""
        self._last_left = 0.0
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def admit(self, model: str, tokens: int, on_wait: Callable[[], None]) -> AsyncIterator[None]:
        ticket = _Ticket(model, tokens)
        self._waiting.append(ticket)
        try:
            while self._next() is not ticket or not self._fits(ticket):
                on_wait()
                with suppress(TimeoutError):
                    async with asyncio.timeout(LINGER_S / 4):
                        await self._changed.wait()
        finally:
            self._waiting.remove(ticket)
            self._wake()
        self._running.append(ticket)
        self._last_model = model
        try:
            yield
        finally:
            self._running.remove(ticket)
            self._last_left = time.monotonic()
            self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _next(self) -> _Ticket | None:
        oldest = self._waiting[0]
        now = time.monotonic()
        if not self._capacity(oldest.model).swaps or now - oldest.since > PATIENCE_S:
            return oldest
        for ticket in self._waiting:
            if ticket.model == self._last_model:
                return ticket
        return oldest if now - self._last_left > LINGER_S else None

    def _fits(self, ticket: _Ticket) -> bool:
        if not self._running:
            return True
        capacity = self._capacity(ticket.model)
        if capacity.exclusive and any(other.model != ticket.model for other in self._running):
            return False
        tokens = ticket.tokens + sum(other.tokens for other in self._running)
        return len(self._running) < capacity.slots and tokens <= (capacity.shared_window or tokens)
