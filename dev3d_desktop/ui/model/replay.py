"""A past run, folded again one event at a time. It has a floor state of its own, so live totals stay as they are."""

from PySide6.QtCore import QObject, QTimer, Signal

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor_state import FloorState

# A long wait for a model is cut short, and what was said stays up long enough to read.
_LONGEST_GAP_S = 1.5
_SHORTEST_GAP_S: dict[type[ev.Event], float] = {
    ev.Speech: 2.0,
    ev.MeetingChanged: 1.5,
    ev.HandedOff: 0.8,
    ev.Asked: 1.5,
    ev.TurnStarted: 0.4,
    ev.ToolStarted: 0.4,
}


class Replay(QObject):
    """Plays a run's events back on a timer."""

    stepped = Signal(object)
    jumped = Signal()

    def __init__(self, live: FloorState, events: list[ev.Event]) -> None:
        super().__init__()
        self.events = list(events)
        self.speed = 1.0
        self.state = live
        self.position = 0
        """How many of the events have happened."""
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._step)
        self.seek(1)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    @property
    def elapsed_s(self) -> float:
        return self.events[self.position - 1].at - self.events[0].at

    def play(self) -> None:
        if self.position == len(self.events):
            self.seek(1)
        self._schedule()

    def pause(self) -> None:
        self._timer.stop()

    def seek(self, position: int) -> None:
        self.pause()
        self.position = max(1, min(position, len(self.events)))
        self.state = FloorState(self.state.name, self.state.company, self.state.demo)
        for event in self.events[: self.position]:
            self.state.apply(event)
        self.jumped.emit()

    def _step(self) -> None:
        event = self.events[self.position]
        self.position += 1
        self.state.apply(event)
        self._schedule()
        self.stepped.emit(event)

    def _schedule(self) -> None:
        if self.position < len(self.events):
            last, following = self.events[self.position - 1 : self.position + 1]
            gap = max(min(following.at - last.at, _LONGEST_GAP_S), _SHORTEST_GAP_S.get(type(last), 0))
            self._timer.start(round(gap * 1000 / self.speed))
