"""The way into the log for one run or thread. An event is stored before anything sees it."""

import asyncio
from pathlib import Path
from sqlite3 import Connection

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.conversation_state import ConversationState
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.store import event_log, ledger


class Journal:
    """Stores events, folds them into the state, and then tells the views."""

    def __init__(self, services: Services, state: ConversationState, project: Path, demo: bool) -> None:
        self.state = state
        self.project = project
        self._services = services
        self._demo = demo

    async def record(self, *events: ev.Event) -> None:
        """In one transaction, so that a kill leaves all of them or none."""
        await self._write(events, None)

    async def reserve(self, call: ev.CallReserved, limits: ledger.Limits) -> ledger.Balance | None:
        """Records the reservation if the money is there, in one transaction. If not, returns the balance."""
        return await self._write((call,), limits if call.usd else None)

    def show(self, event: ev.Live) -> None:
        self._services.publish(self.project, event.model_copy(update={"run_id": self.state.id}))

    async def _write(self, unstamped: tuple[ev.Event, ...], limits: ledger.Limits | None) -> ledger.Balance | None:
        events = [event.model_copy(update={"run_id": self.state.id}) for event in unstamped]

        def append(db: Connection) -> ledger.Balance | None:
            if limits and isinstance(events[0], ev.CallReserved):
                balance = ledger.balance(db, str(self.project), self.state.id, limits)
                if events[0].usd > balance.unreserved:
                    return balance
            for event in events:
                event_log.append(db, event, str(self.project), self._demo)
            return None

        def fold(written: asyncio.Future[ledger.Balance | None]) -> None:
            if not written.cancelled() and not written.exception() and written.result() is None:
                for event in events:
                    self.state.apply(event)
                    self._services.publish(self.project, event)

        # Shielded, so that the state and the log agree even if the caller is cancelled.
        writing = self._services.database.write(append)
        writing.add_done_callback(fold)
        return await asyncio.shield(writing)
