"""Loading a model with the largest suitable window that memory allows."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from dev3d_desktop.providers.errors import ServerError

SUITABLE_WINDOW = 16384
"""What a model is loaded with unless the user says otherwise: room to work, for a modest cache."""
SMALLEST_WINDOW = 4096

T = TypeVar("T")


async def load_within_memory(window: int, load: Callable[[int], Awaitable[T]]) -> T:
    while True:
        try:
            return await load(window)
        except ServerError as error:
            if error.cause != "no_memory" or window <= SMALLEST_WINDOW:
                raise
            window = max(SMALLEST_WINDOW, window // 2)
