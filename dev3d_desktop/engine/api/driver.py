"""Drives a run or a thread's reply to a stop, however that comes, and logs the result."""

import asyncio
import logging
import time

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.engine.core.stops import Failed, NoUsableModel, Pause
from dev3d_desktop.engine.core.work import Work
from dev3d_desktop.workspace.git import printable

MAX_ERROR_CHARS = 1000

log = logging.getLogger(__name__)


class Driver:
    """Turns each way in which work can stop into a `run.finished` event."""

    def __init__(self, work: Work) -> None:
        self.context = work.context
        self.useless_models: set[str] | None = None
        """If it paused for lack of a model: those that were up."""
        self._work = work
        self._stopping = asyncio.Event()
        self._is_cancelled = False

    def stop(self, *, cancel: bool) -> None:
        self._is_cancelled = cancel
        self._stopping.set()

    async def drive(self) -> None:
        context = self.context
        state = context.state
        result = await self._attempt()
        try:
            await context.tasks.end_all()
            result = await self._work.wind_up(result)
            spend = {"spent_usd": state.spent_usd, "spent_is_estimate": state.spent_is_estimate}
            await context.record(result.model_copy(update={**spend, "at": time.time()}))
        except (UserError, OSError) as error:  # the disk is full, say; the log and the copy still allow a resume
            paused = ev.RunFinished(run_id=state.id, status="paused", waits_for="environment", summary=str(error))
            context.services.publish(context.project.root, paused)

    async def _attempt(self) -> ev.RunFinished:
        context = self.context
        working = asyncio.create_task(self._work.carry_out())
        context.tasks.start(self._stopping.wait()).add_done_callback(lambda _: working.cancel())
        minutes = context.state.options.minutes
        try:
            async with asyncio.timeout(minutes * 60 if minutes else None) as clock:
                return await working
        except asyncio.CancelledError:
            if self._is_cancelled:
                return ev.RunFinished(status="cancelled", summary="Cancelled. The work so far is kept.")
            return ev.RunFinished(status="paused", summary="Paused. The work so far is kept.")
        except Pause as pause:
            if isinstance(pause, NoUsableModel):
                self.useless_models = pause.models_up
            return ev.RunFinished(status="paused", waits_for=pause.waits_for, remedy=pause.remedy, summary=str(pause))
        except Failed as failure:
            return ev.RunFinished(status="failed", summary=str(failure))
        except (UserError, OSError) as error:
            if clock.expired():
                summary = f"The time budget of {minutes:g} min is used up. Resume for as long again."
                return ev.RunFinished(status="paused", waits_for="limit", summary=summary)
            summary = printable(str(error)[:MAX_ERROR_CHARS])
            return ev.RunFinished(status="paused", waits_for="environment", summary=summary)
        except Exception as error:
            log.exception("Run %s hit a fault in dev3d", context.state.id)
            logs = context.services.home.logs
            summary = f"dev3d hit a fault of its own ({error!r}). The work is kept; details are in {logs}."
            return ev.RunFinished(status="failed", summary=printable(context.mask(summary)))
