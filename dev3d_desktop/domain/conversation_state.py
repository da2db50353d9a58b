"""What a run and a direct thread have in common: turns, the user's words, and questions that wait for the user."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.domain.turn_state import TurnState


@dataclass(frozen=True)
class UserWords:
    """One thing that the user said."""

    kind: Literal["brief", "answer", "note", "follow_up", "message"]
    text: str
    asked: ev.Asked | None = None
    """The question, if this is an answer."""


@dataclass
class ConversationState:
    """The fold over the events that both runs and threads log. `RunState` and `ThreadState` add their own."""

    id: str
    project: str = ""
    demo: bool = False
    options: RunOptions = field(default_factory=RunOptions)
    status: ev.RunStatus = "queued"
    result: ev.RunFinished | None = None
    base: str = ""
    """The snapshot of the user's files that the work starts from."""
    words: list[UserWords] = field(default_factory=list)
    """Everything that the user has said, oldest first."""
    turns: dict[str, TurnState] = field(default_factory=dict)
    waiting: dict[str, ev.Asked] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    budget_starts_at_usd: float = 0
    """What was spent before the present budget began."""
    events: list[ev.Event] = field(default_factory=list)

    @classmethod
    def of(cls, conversation_id: str, events: Iterable[ev.Event]) -> Self:
        state = cls(conversation_id)
        for event in events:
            state.apply(event)
        return state

    @property
    def spent_usd(self) -> float:
        return sum(turn.cost_usd for turn in self.turns.values())

    @property
    def spent_is_estimate(self) -> bool:
        return any(turn.cost_is_estimate for turn in self.turns.values())

    def unheard_by(self, turn: TurnState) -> list[UserWords]:
        """What the user has said during a turn, less the answers that it got as the results of its own calls."""
        newer = self.words[turn.words_heard :]
        return [each for each in newer if not each.asked or each.asked.employee != turn.started.employee]

    def arguments_of(self, tool: str) -> list[dict[str, object]]:
        """The arguments of each call of this tool that succeeded."""
        turns = list(self.turns.values())  # a worker thread may ask while the loop adds a turn
        return [call.arguments for turn in turns for call in turn.succeeded_with(tool)]

    def apply(self, event: ev.Event) -> None:
        self.events.append(event)
        match event:
            case ev.TurnStarted():
                self.turns[event.turn_id] = TurnState.opened(event, self.turns.get(event.follows))
            case ev.InTurn() if event.turn_id in self.turns:
                self.turns[event.turn_id].apply(event)
            case ev.WorkSaved(key="base"):
                self.base = event.tree
            case ev.Asked():
                self.waiting[event.key] = event
            case ev.Answered():
                self._take_answer(event)
            case ev.RunFinished():
                self._finish(event)

    def _begin_work(self, options: RunOptions) -> None:
        self.options = options
        self.status = "running"
        self.result = None
        self.waiting.clear()  # whatever still waits is asked again
        for turn in self.turns.values():
            turn.write_off_reservation()

    def _take_answer(self, event: ev.Answered) -> None:
        self.answers[event.key] = event.answer
        asked = self.waiting.pop(event.key, None)
        if asked and asked.kind == "question":
            self.words.append(UserWords("answer", event.answer, asked))

    def _finish(self, event: ev.RunFinished) -> None:
        self.status = event.status
        self.result = event
        if event.status != "paused":
            self.waiting.clear()
