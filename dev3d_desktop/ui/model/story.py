"""A run's events in the order and the groups in which a reader meets them."""

from collections import defaultdict
from dataclasses import dataclass

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.conversation_state import ConversationState
from dev3d_desktop.domain.run_state import SETTLED_MOVES
from dev3d_desktop.domain.steps import HandEdit
from dev3d_desktop.domain.thread_state import ThreadState

_OF_RUNS = (
    ev.RunStarted,
    ev.RunSteered,
    ev.Warned,
    ev.HandedOff,
    ev.Asked,
    ev.CheckChosen,
    ev.CheckFinished,
    ev.RunFinished,
)
_INTERRUPTIONS = (ev.Asked, ev.RunSteered, ev.RunFinished)
_SIGNS_OF_WORK = (ev.TurnStarted, ev.ModelReplied, ev.ModelFailed, ev.TurnFinished)


@dataclass(eq=False)
class Stretch:
    """A turn, up to where the user stepped in or was asked to. What follows that is another stretch."""

    turn_id: str
    start: int
    """Among the turn's events."""
    end: int | None = None


class Story:
    """The entries of a transcript: single events, and stretches of turns."""

    def __init__(self, run: ConversationState) -> None:
        self.run = run
        self.entries: list[ev.Event | Stretch] = []
        self.turn_events: dict[str, list[ev.InTurn]] = defaultdict(list)
        self._latest: dict[str, Stretch] = {}
        self._interrupted: set[str] = set()
        self._read = self._baseline_place = 0

    def catch_up(self) -> None:
        for event in self.run.events[self._read :]:
            if isinstance(event, ev.InTurn):
                self._add_to_turn(event)
            elif self._is_told(event):
                self._add(event)
        self._read = len(self.run.events)

    def _add_to_turn(self, event: ev.InTurn) -> None:
        turn_id = event.turn_id
        events = self.turn_events[event.turn_id]
        earlier = self._latest.get(turn_id)
        if isinstance(event, _SIGNS_OF_WORK) and (not earlier or turn_id in self._interrupted):
            if earlier:
                earlier.end = len(events)
            self._interrupted.discard(turn_id)
            self._latest[turn_id] = Stretch(turn_id, len(events))
            self.entries.append(self._latest[turn_id])
        events.append(event)

    def _add(self, event: ev.Event) -> None:
        # The check before the work runs beside the first turns, and would read as their result if told when it ends.
        if isinstance(event, ev.CheckFinished) and event.baseline and self._baseline_place:
            self.entries.insert(self._baseline_place, event)
            self._baseline_place += 1
            return
        self.entries.append(event)
        if isinstance(event, ev.CheckChosen | ev.RunResumed):
            self._baseline_place = len(self.entries)
        if isinstance(event, _INTERRUPTIONS):
            self._interrupted = set(self._latest)

    def _is_told(self, event: ev.Event) -> bool:
        if isinstance(event, ev.RunResumed):
            return bool(event.follow_up or event.onto)
        if isinstance(event, ev.StepStarted):
            return isinstance(event.action, HandEdit)
        if isinstance(self.run, ThreadState):
            stopped = isinstance(event, ev.RunFinished) and event.status in ("paused", "failed")
            return stopped or isinstance(event, ev.Warned | ev.MessageSent)
        return event.action in SETTLED_MOVES if isinstance(event, ev.ChangeMoved) else isinstance(event, _OF_RUNS)
