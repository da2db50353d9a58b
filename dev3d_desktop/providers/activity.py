"""Keeps a slow call from looking hung."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Self

from dev3d_desktop.domain.chat import Progress

OnProgress = Callable[[Progress, str], None]
BeforeSending = Callable[[], Awaitable[None]]
"""Awaited once a call has left our own queue. It can stop the call by raising."""

_TICK_S = 1
_CHARS_PER_TOKEN = 4


class Activity:
    """Reports what a call is doing when that changes, then once a second with the time or the speed."""

    def __init__(self, on_progress: OnProgress, before_sending: BeforeSending | None = None) -> None:
        self.before_sending = before_sending
        self.on_progress = on_progress
        self.detail = ""
        """Shown in place of the time, where the server reports its progress."""
        self._phrase = ""
        self._since = 0.0
        self._tokens = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._timer:
            self._timer.cancel()

    def now(self, phrase: str) -> None:
        if phrase != self._phrase:
            self._phrase = phrase
            self._since = time.monotonic()
            self._tokens = 0
            self.detail = ""
            self._report(phrase)

    def wrote(self, characters: int) -> None:
        self.now("writing")
        self._tokens += max(1, characters / _CHARS_PER_TOKEN)

    def _tick(self) -> None:
        seconds = time.monotonic() - self._since
        detail = f"{self._tokens / seconds:.0f} tokens/s" if self._tokens else self.detail or f"{seconds:.0f} s"
        self._report(f"{self._phrase}, {detail}")

    def _report(self, words: str) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_TICK_S, self._tick)
        self.on_progress("activity", words)
