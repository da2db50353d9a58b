"""Decides when the next frame is due."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer

_QUIET_SLOWDOWN = 10
_BREATHING_ROOM = 1.4
"""A frame's share of time is capped, because the engine runs on the same thread."""


class Pacer(QObject):
    """Each frame is scheduled when the last one reaches the screen, so a window that is not shown draws none."""

    def __init__(self, frame: Callable[[float], None], parent: QObject) -> None:
        super().__init__(parent)
        self.frames_per_second = 60
        self._frame = frame
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._began = time.monotonic()
        self._costs = [0.0]
        self._running = self._woken = self._drawing = False

    def start(self) -> None:
        self._running = True
        self._drawing = False
        self.wake()

    def stop(self) -> None:
        self._running = self._woken = False
        self._timer.stop()

    def wake(self) -> None:
        """Asks for a frame as soon as one is affordable. Cheap to repeat."""
        if self._running and not self._woken:
            self._woken = True
            if not self._drawing:
                self._schedule(self._period)

    def frame_shown(self, lively: bool, quiet_frames: bool) -> None:
        if not self._drawing or not self._running:
            return
        self._drawing = False
        self._costs = [*self._costs[-2:], time.monotonic() - self._began]
        if lively or self._woken:
            self._schedule(self._period)
        elif quiet_frames:
            self._schedule(self._period * _QUIET_SLOWDOWN)

    @property
    def _period(self) -> float:
        return max(1 / self.frames_per_second, min(self._costs) * _BREATHING_ROOM)

    def _schedule(self, period: float) -> None:
        self._timer.start(max(1, round((self._began + period - time.monotonic()) * 1000)))

    def _tick(self) -> None:
        now = time.monotonic()
        seconds = now - self._began
        self._began = now
        self._woken = False
        self._drawing = True
        self._frame(seconds)
