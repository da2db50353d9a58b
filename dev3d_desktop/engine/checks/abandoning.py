"""Slow work that only computes, so that nothing need wait for it once its result is no longer wanted."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


async def in_abandonable_thread(work: Callable[[], Result]) -> Result:
    """Unlike with `asyncio.to_thread`, the process can end while it is still at work."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def carry_out() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=carry_out, daemon=True).start()
    return await asyncio.wrap_future(outcome)
