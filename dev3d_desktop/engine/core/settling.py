"""Books the calls that were in flight when their process died. They may have been billed in full."""

from contextlib import suppress
from pathlib import Path

from dev3d_desktop.domain import events as ev
from dev3d_desktop.engine.core import locks
from dev3d_desktop.engine.core.journal import Journal
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.store import event_log


async def settle_if_dead(services: Services, run_id: str) -> None:
    """It goes into the run's log, so that the ledger and every view of the run show the same sum."""
    with suppress(locks.Busy):
        async with locks.held(services.home, run_id, 0):
            state = await services.database.read(event_log.state_of, run_id)
            journal = Journal(services, state, Path(state.project), state.demo)
            calls = {event.turn_id: event for event in state.events if isinstance(event, ev.CallReserved)}
            for call in [call for turn_id, call in calls.items() if state.turns[turn_id].reserved_usd]:
                await journal.record(
                    ev.ModelFailed(
                        turn_id=call.turn_id,
                        employee=call.employee,
                        model=call.model,
                        error="dev3d was stopped during the call",
                        cost_usd=call.usd,
                    )
                )
