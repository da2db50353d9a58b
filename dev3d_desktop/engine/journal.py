"""One run's way into the log. An event is stored before anything sees it."""

import asyncio
from pathlib import Path
from sqlite3 import Connection

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.engine.services import Services
from dev3d_desktop.store import event_log, ledger


class Journal:
    def __init__(self, services: Services, state: RunState, project: Path, demo: bool) -> None:
        self._services, self.state, self.project, self._demo = services, state, project, demo

    async def record(self, event: ev.Event) -> None:
        await self._write(event, None)

    async def reserve(self, call: ev.CallReserved, limits: ledger.Limits) -> ledger.Balance | None:
        """Records the reservation if the money is there, in one transaction. If not, returns the balance."""
        return await self._write(call, limits if call.usd else None)

    def show(self, event: ev.Live) -> None:
        self._services.publish(self.project, event.model_copy(update={"run_id": self.state.id}))

    async def _write(self, event: ev.Event, limits: ledger.Limits | None) -> ledger.Balance | None:
        event = event.model_copy(update={"run_id": self.state.id})

        def append(db: Connection) -> ledger.Balance | None:
            if limits and isinstance(event, ev.CallReserved):
                balance = ledger.balance(db, str(self.project), self.state.id, limits)
                if event.usd > balance.unreserved:
                    return balance
            event_log.append(db, event, str(self.project), self._demo)
            return None

        def fold(written: asyncio.Future[ledger.Balance | None]) -> None:
            if not written.cancelled() and not written.exception() and written.result() is None:
                self.state.apply(event)
                self._services.publish(self.project, event)

        # Shielded, so that the state and the log agree even if the caller is cancelled.
        writing = self._services.database.write(append)
        writing.add_done_callback(fold)
        return await asyncio.shield(writing)
