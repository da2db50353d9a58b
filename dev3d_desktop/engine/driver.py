"""Drives a run's work to a stop, however that comes, and keeps what was done."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stops import Failed, Pause
from dev3d_desktop.engine.tidying import free_old_copies, free_old_snapshots
from dev3d_desktop.workspace.git import printable

Work = Callable[[Run], Coroutine[Any, Any, ev.RunFinished]]

MAX_ERROR_CHARS = 1000

log = logging.getLogger(__name__)


async def drive(run: Run, work: Work, let_go: Callable[[], None]) -> ev.RunFinished:
    try:
        result = await _attempt(run, work)
        try:
            result = await _keep(run, result)
            await run.record(result)
        except (UserError, OSError) as error:  # the disk is full, say; the log and the copy still allow a resume
            result = ev.RunFinished(run_id=run.state.id, status="paused", waits_for="environment", summary=str(error))
            run.services.publish(run.project.root, result)
        return result
    finally:
        let_go()


async def _attempt(run: Run, work: Work) -> ev.RunFinished:
    working = asyncio.create_task(work(run))
    run.in_background(run.stopping.wait()).add_done_callback(lambda _: working.cancel())
    minutes = run.state.options.minutes
    try:
        async with asyncio.timeout(minutes * 60 if minutes else None) as clock:
            return await working
    except asyncio.CancelledError:
        if run.cancelled:
            return ev.RunFinished(status="cancelled", summary="Cancelled. The work so far is kept.")
        return ev.RunFinished(status="paused", summary="Paused. The work so far is kept.")
    except Pause as pause:
        return ev.RunFinished(status="paused", waits_for=pause.waits_for, remedy=pause.remedy, summary=str(pause))
    except Failed as failure:
        return ev.RunFinished(status="failed", summary=str(failure))
    except (UserError, OSError) as error:
        if clock.expired():
            summary = f"The time budget of {minutes:g} min is used up. Resume for as long again."
            return ev.RunFinished(status="paused", waits_for="limit", summary=summary)
        return ev.RunFinished(status="paused", waits_for="environment", summary=printable(str(error)[:MAX_ERROR_CHARS]))
    except Exception as error:
        log.exception("Run %s hit a fault in dev3d", run.state.id)
        summary = (
            f"dev3d hit a fault of its own ({error!r}). The work is kept; details are in {run.services.home.logs}."
        )
        return ev.RunFinished(status="failed", summary=printable(run.mask(summary)))


async def _keep(run: Run, result: ev.RunFinished) -> ev.RunFinished:
    await run.release()
    await run.save_head()
    if not run.state.is_thread and result.status == "done" and run.state.head != run.tree:
        result = run.edited_outcome()
    with suppress(UserError, OSError):  # tidying is never worth a run's result
        await free_old_copies(run)
        await free_old_snapshots(run)
    return await run.with_totals(result)
