"""Loading a model with a window that leaves room to work, and remembering that the app loaded it."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.providers.errors import ServerError

SUITABLE_WINDOW = 16384
"""The least that a model is loaded with, unless the user says otherwise: room to work, for a modest cache."""
SMALLEST_WINDOW = 4096

Load = Callable[[int | None], Awaitable[int]]
"""Loads with that window, or with the server's own setting if given None. Returns the window that was granted."""


async def load_with_room(load: Load, chosen: int | None, ceiling: int) -> int:
    """No server tells its own setting for a model until it has loaded it, so that is tried first."""
    wanted = min(chosen or SUITABLE_WINDOW, ceiling or chosen or SUITABLE_WINDOW)
    window = wanted if chosen else None
    while True:
        try:
            granted = await load(window)
        except ServerError as error:
            if error.cause != "no_memory" or (window and window <= SMALLEST_WINDOW):
                raise
            window = max(SMALLEST_WINDOW, window // 2) if window else wanted
            continue
        if window or granted >= wanted:
            return granted
        window = wanted


class OwnLoads:
    """What the app has loaded, by server. It is kept on disk, so that the next start can unload it too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def read(self, server: str) -> set[str]:
        file = self._file(server)
        return await asyncio.to_thread(lambda: set(file.read_text("utf-8").splitlines()) if file.exists() else set())

    async def write(self, server: str, loads: Iterable[str]) -> None:
        await asyncio.to_thread(write_atomically, self._file(server), "\n".join(loads).encode())

    def _file(self, server: str) -> Path:
        return self._folder / hashlib.sha256(server.encode()).hexdigest()[:16]
