"""Keeps old copies from piling up. A run's change lives on as a snapshot, and its copy is remade on demand."""

import asyncio
from contextlib import suppress

from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.engine import locks
from dev3d_desktop.engine.journal import Journal
from dev3d_desktop.engine.run import Run
from dev3d_desktop.store import event_log
from dev3d_desktop.workspace.copies import remove_folder

COPIES_KEPT = 3
RUNS_LOOKED_AT = 30


async def free_old_copies(current: Run) -> None:
    services, project = current.services, current.project.root
    recent = await services.database.read(event_log.runs, str(project), RUNS_LOOKED_AT)
    ended = [each.id for each in recent[COPIES_KEPT:] if each.status in ("done", "failed")]
    with_copies = await asyncio.to_thread(lambda: [r for r in ended if (services.home.run_data(r) / "copies").exists()])
    for run_id in with_copies:
        with suppress(locks.Busy):
            async with locks.held(services.home, run_id, 0):
                state = RunState.of(run_id, await services.database.read(event_log.events_of, run_id))
                old = Run(services, Journal(services, state, project, state.demo))
                await old.take_in_edits()
                await asyncio.to_thread(old.main.free)
                for name in ("copies", "dependencies"):
                    await asyncio.to_thread(remove_folder, old.data / name)
