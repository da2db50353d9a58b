"""asyncio on Qt's event loop, with the two things that qasync leaves undone."""

import asyncio
import gc
import sys
from collections.abc import AsyncGenerator, Coroutine, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar

from PySide6.QtCore import QTimer

import qasync  # isort: skip (after PySide6, because it takes whichever binding is loaded)

Result = TypeVar("Result")

_COLLECT_EVERY_MS = 1000
_FULL_COLLECTION_EVERY = 60


def run_on_qt_loop(work: Coroutine[Any, Any, Result]) -> Result:
    with _collecting_on_this_thread():
        result: Result = qasync.run(_closing_generators(work))
    return result


@contextmanager
def _collecting_on_this_thread() -> Iterator[None]:
    """Left alone, Python collects cycles on whichever thread allocates, the engine's workers included.

    A Qt object that is destroyed off its own thread leaves timers behind that crash the process.
    """
    ticks = count(1)
    timer = QTimer(interval=_COLLECT_EVERY_MS)
    timer.timeout.connect(lambda: gc.collect(1 if next(ticks) % _FULL_COLLECTION_EVERY else 2))
    gc.disable()
    gc.freeze()  # the imported modules, which are most of what a full collection would have to walk
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        gc.unfreeze()
        gc.enable()


async def _closing_generators(work: Coroutine[Any, Any, Result]) -> Result:
    """asyncio's own loops close an abandoned async generator in a task, and the HTTP client relies on that."""
    loop = asyncio.get_running_loop()
    hooks = sys.get_asyncgen_hooks()
    closing: set[asyncio.Task[None]] = set()

    def close(generator: AsyncGenerator[Any, Any]) -> None:
        task = loop.create_task(generator.aclose())
        closing.add(task)
        task.add_done_callback(closing.discard)

    def on_abandoned(generator: AsyncGenerator[Any, Any]) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(close, generator)

    sys.set_asyncgen_hooks(finalizer=on_abandoned)
    try:
        return await work
    finally:
        await asyncio.gather(*closing, return_exceptions=True)
        sys.set_asyncgen_hooks(*hooks)
