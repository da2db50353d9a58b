"""The fold from a floor's events to what each person is doing."""

from collections import deque
from dataclasses import dataclass, field

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Company, Role, Status
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.thread_state import ThreadState

RECENT_TURNS = 20


@dataclass
class Doing:
    """What a person is doing in one of their turns."""

    purpose: str
    status: Status = "thinking"
    detail: str = ""


@dataclass
class Person:
    """An employee as the office shows them: what they are doing now, and their totals so far."""

    role: Role
    turns: int = 0
    tokens: int = 0
    spent_usd: float = 0
    spent_is_estimate: bool = False
    recent: deque[ev.TurnFinished] = field(default_factory=lambda: deque(maxlen=RECENT_TURNS))
    """Newest first."""
    last_route: ev.RoutingDecision | None = None
    doing: dict[tuple[str, str], Doing] = field(default_factory=dict)
    """By run and turn: a person can be asked something while they work."""
    waiting_on: dict[tuple[str, str], ev.Asked] = field(default_factory=dict)
    meetings: set[str] = field(default_factory=set)
    error: str = ""
    offline: bool = False

    @property
    def status(self) -> Status:
        if self.waiting_on:
            return "blocked"
        if self.meetings:
            return "talking"
        if self.doing:
            return self._newest.status
        if self.error:
            return "error"
        return "offline" if self.offline else "idle"

    @property
    def activity(self) -> str:
        """A short phrase such as "editing auth.py", or empty. It can hold model text."""
        if self.waiting_on:
            return "waiting for you"
        if self.doing:
            return self._newest.detail or self._newest.purpose
        return "listening" if self.meetings else self.error

    @property
    def waiting_since(self) -> float | None:
        return min((asked.at for asked in self.waiting_on.values()), default=None)

    @property
    def _newest(self) -> Doing:
        return next(reversed(self.doing.values()))

    def leave(self, run_id: str) -> None:
        self.doing = {key: doing for key, doing in self.doing.items() if key[0] != run_id}
        self.waiting_on = {key: asked for key, asked in self.waiting_on.items() if key[0] != run_id}
        self.meetings.discard(run_id)

    def apply(self, event: ev.InTurn) -> None:
        key = (event.run_id, event.turn_id)
        match event:
            case ev.RoutingDecision():
                self.last_route = event
            case ev.TurnStarted():
                self.doing[key] = Doing(event.purpose)
                self.error = ""
            case ev.ToolStarted():
                doing = self.doing.setdefault(key, Doing(event.activity))
                doing.status = "working"
                doing.detail = event.activity
            case ev.Streamed(kind="activity"):
                self.doing.setdefault(key, Doing("back at work")).detail = event.text
            case ev.ModelReplied():
                self.tokens += event.usage.input_tokens + event.usage.output_tokens
                self.spent_usd += event.cost_usd
                self.spent_is_estimate |= event.cost_is_estimate
            case ev.ModelFailed():
                self.spent_usd += event.cost_usd
                self.spent_is_estimate |= event.cost_is_estimate
            case ev.TurnFinished():
                self.doing.pop(key, None)
                self.error = event.text if event.status == "failed" else ""
                self.turns += 1
                self.recent.appendleft(event)


@dataclass
class FloorState:
    """The people, runs and threads of one floor. Every view of a floor reads this."""

    name: str
    company: Company
    demo: bool = False
    people: dict[str, Person] = field(init=False)
    runs: dict[str, RunState] = field(default_factory=dict)
    threads: dict[str, ThreadState] = field(default_factory=dict)
    run: RunState | None = None
    """The run on show."""

    def __post_init__(self) -> None:
        self.people = {role.id: Person(role) for role in self.company.roles}

    def apply(self, event: ev.Event | ev.Live) -> None:
        if isinstance(event, ev.CatalogChanged):
            nobody_can_work = all(model.unroutable for model in event.catalog.models)
            for each in self.people.values():
                each.offline = nobody_can_work
            return
        if isinstance(event, ev.CheckOutput):
            return
        if not isinstance(event, ev.Streamed):
            self._apply_to_conversation(event)
        if not isinstance(event, ev.InTurn):
            self._apply_to_people(event)
        elif person := self.people.get(event.employee):
            person.apply(event)

    def _apply_to_conversation(self, event: ev.Event) -> None:
        if isinstance(event, ev.MessageSent) or event.run_id in self.threads:
            if event.run_id not in self.threads:
                self.threads[event.run_id] = ThreadState(event.run_id)
            self.threads[event.run_id].apply(event)
            return
        if event.run_id not in self.runs:
            self.runs[event.run_id] = RunState(event.run_id)
        self.runs[event.run_id].apply(event)
        if isinstance(event, ev.RunStarted | ev.RunResumed):
            self.run = self.runs[event.run_id]

    def _apply_to_people(self, event: ev.Event) -> None:
        match event:
            case ev.Asked() if event.employee in self.people:
                self.people[event.employee].waiting_on[event.run_id, event.key] = event
            case ev.Answered():
                for person in self.people.values():
                    person.waiting_on.pop((event.run_id, event.key), None)
            case ev.MeetingChanged():
                for person in self.people.values():
                    person.meetings.discard(event.run_id)
                    if person.role.id in event.participants:
                        person.meetings.add(event.run_id)
            case ev.RunStarted():
                for person in self.people.values():
                    person.error = ""
            case ev.RunFinished():
                for person in self.people.values():
                    person.leave(event.run_id)
