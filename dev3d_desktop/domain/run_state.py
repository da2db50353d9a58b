"""The fold from one run's events to its state. Resuming and every view rest on it."""

from dataclasses import dataclass, field
from typing import Literal

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import StageKind
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.domain.turn_state import TurnState

StageStatus = Literal["waiting", "running", "done", "skipped", "failed"]
THREAD_PREFIX = "thread-"
SETTLED_MOVES = ("applied", "undone", "branched", "discarded")


@dataclass
class RunState:
    id: str
    project: str = ""
    brief: str = ""
    demo: bool = False
    options: RunOptions = field(default_factory=RunOptions)
    status: ev.RunStatus = "queued"
    result: ev.RunFinished | None = None
    pipeline: str = ""
    stages: dict[StageKind, StageStatus] = field(default_factory=dict)
    turns: dict[str, TurnState] = field(default_factory=dict)
    meeting: tuple[str, ...] = ()
    spoken: set[str] = field(default_factory=set)
    artifacts: dict[str, ev.HandedOff] = field(default_factory=dict)
    waiting: dict[str, ev.Asked] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    follow_ups: list[ev.RunResumed] = field(default_factory=list)
    saved: dict[str, ev.WorkSaved] = field(default_factory=dict)
    ladders: dict[str, ev.LadderPlanned] = field(default_factory=dict)
    check: ev.CheckChosen | None = None
    checks: list[ev.CheckFinished] = field(default_factory=list)
    moves: list[ev.ChangeMoved] = field(default_factory=list)
    applies: list[ev.ChangeMoved] = field(default_factory=list)
    """Those that have not been undone."""
    events: list[ev.Event] = field(default_factory=list)

    @classmethod
    def of(cls, run_id: str, events: list[ev.Event]) -> "RunState":
        state = cls(run_id)
        for event in events:
            state.apply(event)
        return state

    @property
    def is_thread(self) -> bool:
        return self.id.startswith(THREAD_PREFIX)

    @property
    def spent_usd(self) -> float:
        return sum(turn.cost_usd for turn in self.turns.values())

    @property
    def spent_is_estimate(self) -> bool:
        return any(turn.cost_is_estimate for turn in self.turns.values())

    @property
    def verified(self) -> bool:
        return bool(self.result and self.result.verified)

    @property
    def answered_only(self) -> bool:
        """Done, and never meant to change files, so there is nothing to verify."""
        return bool(self.result and self.result.answered_only)

    @property
    def last_move(self) -> str:
        """Where the change stands: applied, partly applied, on a branch, undone or discarded; or empty."""
        move = next((move for move in reversed(self.moves) if move.action in SETTLED_MOVES), None)
        if move and move.action == "discarded":
            return move.action
        if self.applies:
            return "applied" if self.applies[-1].source == self.head else "partly applied"
        if not move or any(each.at > move.at for each in self.follow_ups):
            return ""
        return f"on branch {move.branch}" if move.action == "branched" else move.action

    @property
    def base(self) -> str:
        """The snapshot of the user's files that the change is against."""
        return self.saved["base"].tree if "base" in self.saved else ""

    @property
    def head(self) -> str:
        """The newest snapshot of the run's own files."""
        return self.saved["head"].tree if "head" in self.saved else self.base

    def apply(self, event: ev.Event) -> None:
        self.events.append(event)
        if isinstance(event, ev.Speech):
            self.spoken.add(event.turn_id)
        elif isinstance(event, ev.InTurn):
            self._apply_to_turn(event)
        else:
            self._apply_lifecycle(event)
            self._apply_work(event)

    def _apply_to_turn(self, event: ev.InTurn) -> None:
        if isinstance(event, ev.TurnStarted):
            earlier = self.turns.get(event.follows)
            self.turns[event.turn_id] = TurnState.opened(event, earlier, notes_heard=len(self.notes))
        elif turn := self.turns.get(event.turn_id):
            turn.apply(event)

    def _apply_lifecycle(self, event: ev.Event) -> None:
        match event:
            case ev.RunStarted():
                self.project, self.brief, self.demo = event.project, event.brief, event.demo
                self.options, self.status = event.options, "running"
            case ev.RunResumed():
                self._resume(event)
            case ev.RunSteered():
                self.notes.append(event.note)
            case ev.RunFinished():
                self.status, self.result, self.meeting = event.status, event, ()
                if event.status != "paused":
                    self.waiting.clear()
            case ev.PipelineChosen():
                self.pipeline = event.pipeline
                self.stages = {kind: self.stages.get(kind, "waiting") for kind in event.stages}
            case ev.StageStarted():
                self.stages[event.stage] = "running"
            case ev.StageFinished():
                self.stages[event.stage] = event.status

    def _resume(self, event: ev.RunResumed) -> None:
        if self.is_thread:  # what was chosen or allowed for one message does not outlast it
            self.options, self.answers = RunOptions(), {}
        # Nor does a blanket approval outlast the command that gave it.
        self.options = self.options.model_copy(update={"approve": None}).overridden_by(event.options)
        self.status, self.result = "running", None
        self.waiting.clear()  # whatever still waits is asked again
        for turn in self.turns.values():
            turn.write_off_reservation()
        if event.follow_up or event.onto:
            self.follow_ups.append(event)
        if event.onto:
            self.applies.clear()

    def _apply_work(self, event: ev.Event) -> None:
        match event:
            case ev.MeetingChanged():
                self.meeting = event.participants
            case ev.HandedOff():
                self.artifacts[event.name] = event
            case ev.Asked():
                self.waiting[event.key] = event
            case ev.Answered():
                self.waiting.pop(event.key, None)
                self.answers[event.key] = event.answer
            case ev.WorkSaved():
                self.saved[event.key] = event
            case ev.LadderPlanned():
                self.ladders[event.key] = event
            case ev.CheckChosen():
                self.check = event
            case ev.CheckFinished():
                self.checks.append(event)
            case ev.ChangeMoved():
                self.moves.append(event)
                if event.action == "applied":
                    self.applies.append(event)
                elif event.action == "undone":
                    del self.applies[-1:]
