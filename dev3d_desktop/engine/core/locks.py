"""One lock file per run. The system frees it when its process dies, which is how a crash is recognised."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from filelock import BaseFileLock, FileLock, Timeout

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.home import Home

QUEUE_POLL_S = 0.1
PATIENCE_S = 3
"""Outlasts another command's look at a run."""


class Busy(UserError):
    """Another process, or another command in this one, holds the lock."""


async def acquire(home: Home, name: str, patience_s: float = PATIENCE_S) -> BaseFileLock:
    lock = FileLock(home.run_lock(name), thread_local=False)

    def take() -> None:
        home.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=patience_s)

    try:
        await asyncio.to_thread(take)
    except Timeout as error:
        raise Busy(f"{name} is already at work, here or in another dev3d window or command.") from error
    return lock


@asynccontextmanager
async def held(home: Home, name: str, patience_s: float = PATIENCE_S) -> AsyncIterator[None]:
    lock = await acquire(home, name, patience_s)
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def queued(home: Home, name: str) -> AsyncIterator[None]:
    """Waits as long as it takes, and can be cancelled meanwhile."""
    async with AsyncExitStack() as stack:
        while True:
            with suppress(Busy):
                await stack.enter_async_context(held(home, name, 0))
                break
            await asyncio.sleep(QUEUE_POLL_S)
        yield


async def is_held(home: Home, name: str) -> bool:
    return await any_is_held(home, [name])


async def any_is_held(home: Home, names: Iterable[str]) -> bool:
    def look() -> bool:
        try:
            for name in names:
                with FileLock(home.run_lock(name), timeout=0):
                    pass
        except Timeout:
            return True
        return False

    return await asyncio.to_thread(look)
