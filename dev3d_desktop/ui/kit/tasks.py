"""Holds the window's coroutines, so that none is collected early and no failure is lost."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QObject, Signal

from dev3d_desktop.domain.errors import UserError

Work = Coroutine[Any, Any, object]

log = logging.getLogger(__name__)


class Tasks(QObject):
    """Every coroutine that a widget starts goes through here. A `UserError` becomes a notice."""

    refused = Signal(str)
    crashed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._running: set[asyncio.Task[object]] = set()
        self._latest: dict[object, asyncio.Task[object]] = {}
        self._closed = False

    def spawn(self, work: Work, on_refusal: Callable[[str], None] | None = None, *, replacing: object = None) -> None:
        """`replacing` names a question whose earlier, unfinished answer is no longer wanted."""
        if self._closed:
            work.close()
            return
        task = asyncio.create_task(work)
        self._running.add(task)
        if replacing is not None:
            self.cancel(replacing)
            self._latest[replacing] = task
        task.add_done_callback(lambda _: self._on_done(task, on_refusal or self.refused.emit, replacing))

    def cancel(self, name: object) -> None:
        if task := self._latest.pop(name, None):
            task.cancel()

    def report(self, error: BaseException) -> None:
        log.error("Unexpected error", exc_info=error)
        self.crashed.emit(error)

    async def aclose(self) -> None:
        self._closed = True
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _on_done(self, task: asyncio.Task[object], on_refusal: Callable[[str], None], name: object) -> None:
        self._running.discard(task)
        if self._latest.get(name) is task:
            del self._latest[name]
        error = None if task.cancelled() else task.exception()
        if isinstance(error, UserError):
            on_refusal(str(error))
        elif error:
            self.report(error)
