"""Work that goes on beside the turns."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")


class BackgroundTasks:
    """The tasks of one run or thread. All of them have ended by the time that it stops."""

    def __init__(self) -> None:
        self._cancellable: list[asyncio.Task[Any]] = []
        self._in_threads: list[asyncio.Task[Any]] = []

    def start(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.create_task(work)
        self._cancellable.append(task)
        return task

    def start_in_thread(self, work: Callable[[], Result]) -> asyncio.Task[Result]:
        """A thread cannot be cancelled, so this one is waited for."""
        task = asyncio.create_task(asyncio.to_thread(work))
        self._in_threads.append(task)
        return task

    async def end_all(self) -> None:
        for task in self._cancellable:
            task.cancel()
        await asyncio.gather(*self._cancellable, *self._in_threads, return_exceptions=True)
