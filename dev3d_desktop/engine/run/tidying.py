"""Keeps copies and snapshots from piling up. A run's change lives on as a snapshot; its copy is remade on demand."""

import asyncio
import time
from contextlib import suppress

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.engine.core import locks
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.run.saving import save_copy
from dev3d_desktop.store import event_log
from dev3d_desktop.workspace.folders import remove_folder
from dev3d_desktop.workspace.sweeping import sweep

COPIES_KEPT = 3
RUNS_LOOKED_AT = 30
SWEEP_EVERY_S = 24 * 3600


async def tidy(current: RunContext) -> None:
    with suppress(UserError, OSError):  # tidying is never worth a run's result
        await _free_old_copies(current)
        await free_old_snapshots(current)


async def _free_old_copies(current: RunContext) -> None:
    services = current.services
    recent = await services.database.read(event_log.runs, str(current.project.root), RUNS_LOOKED_AT)
    ended = [each.id for each in recent[COPIES_KEPT:] if each.status in ("done", "failed")]
    with_copies = await asyncio.to_thread(lambda: [r for r in ended if (services.home.run_data(r) / "copies").exists()])
    for run_id in with_copies:
        with suppress(locks.Busy):
            async with locks.held(services.home, run_id, 0):
                old = RunContext.of(services, await services.database.read(event_log.run_state, run_id))
                await save_copy(old)
                await asyncio.to_thread(old.copies.main.free)
                for name in ("copies", "dependencies"):
                    await asyncio.to_thread(remove_folder, old.copies.folder / name)


async def free_old_snapshots(current: RunContext, *, at_once: bool = False) -> None:
    """Once a day, or after a discard. It is put off while another run on the project is at work."""
    home = current.services.home
    database = current.services.database
    project = str(current.project.root)
    trees = await asyncio.to_thread(current.project.trees)
    stamp = trees.store / "swept"

    def is_due() -> bool:
        if at_once:
            stamp.unlink(missing_ok=True)
        return not stamp.exists() or time.time() - stamp.stat().st_mtime > SWEEP_EVERY_S

    if not await asyncio.to_thread(is_due):
        return
    lock = trees.lock()
    await asyncio.to_thread(lock.acquire)
    try:
        needed = await database.read(event_log.trees_needed, project)
        if not await locks.any_is_held(home, set(needed) - {current.state.id}):
            # Whatever finished between that reading and that look at the locks has logged its trees by now.
            needed = await database.read(event_log.trees_needed, project)
            objects = [home.run_data(run_id) / "objects" for run_id in needed]
            await asyncio.to_thread(sweep, trees, set().union(*needed.values()), objects)
            await asyncio.to_thread(stamp.touch)
    finally:
        lock.release()
