"""A floor while it is open in the window."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.changes import RunSummary
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.ui.model.comments import Comments, from_rows, to_rows


@dataclass(eq=False)
class QueuedBrief:
    """A brief that waits for its floor to be free."""

    text: str
    options: RunOptions


@dataclass
class Stream:
    """A reply as far as it has come."""

    text: str = ""
    reasoning: str = ""
    activity: str = ""


@dataclass(eq=False)
class OpenFloor:
    """A floor's folded state, with what only this window knows: drafts, the queue and replies in flight."""

    floor: Floor
    state: FloorState
    history: list[RunSummary] = field(default_factory=list)
    queue: list[QueuedBrief] = field(default_factory=list)
    draft: str = ""
    """A brief that is still being written."""
    comments: dict[str, Comments] = field(default_factory=dict)
    """By run: those not yet sent back."""
    live: set[str] = field(default_factory=set)
    """The runs and threads that this process is driving."""
    left_unfinished: set[str] = field(default_factory=set)
    """The runs that were paused or interrupted when the floor opened."""
    streams: dict[tuple[str, str], Stream] = field(default_factory=dict)
    """By run and turn."""
    check_output: dict[str, str] = field(default_factory=dict)
    starting: bool = False

    @property
    def busy(self) -> bool:
        return self.starting or not self.live.isdisjoint(self.state.runs)

    @property
    def waiting(self) -> list[ev.Asked]:
        runs = [run for run in self.state.runs.values() if run.id in self.live or self.can_resume(run)]
        threads = [thread for thread in self.state.threads.values() if thread.id in self.live]
        return [asked for each in (*runs, *threads) for asked in each.waiting.values()]

    @property
    def unsent(self) -> dict[str, object]:
        """What the user has written and not yet sent, as JSON can hold it."""
        queue = [(each.text, each.options.model_dump(mode="json", exclude_none=True)) for each in self.queue]
        comments = {run_id: to_rows(each) for run_id, each in self.comments.items() if each}
        return {"draft": self.draft, "queue": queue, "comments": comments}

    def restore_unsent(self, kept: Mapping[str, Any]) -> None:
        with suppress(KeyError, TypeError, ValueError):  # nothing was kept, or its file was edited
            self.draft = str(kept["draft"])
            self.queue = [QueuedBrief(str(text), RunOptions(**options)) for text, options in kept["queue"]]
            self.comments = {run_id: from_rows(rows) for run_id, rows in dict(kept["comments"]).items()}

    def status_of(self, run: RunState) -> str:
        if run.status != "running" or run.id in self.live:
            return run.status
        elsewhere = any(each.id == run.id and each.status == "running" for each in self.history)
        return "running elsewhere" if elsewhere else "interrupted"

    def can_resume(self, run: RunState) -> bool:
        stopped = self.status_of(run) in ("paused", "interrupted", "cancelled")
        return stopped and run.last_move != "discarded"

    def apply(self, event: ev.Event | ev.Live) -> None:
        self.state.apply(event)
        match event:
            case ev.RunStarted() | ev.RunResumed() | ev.MessageSent():
                self.live.add(event.run_id)
            case ev.RunFinished():
                self.live.discard(event.run_id)
                self.check_output.pop(event.run_id, None)
                self.streams = {key: each for key, each in self.streams.items() if key[0] != event.run_id}
            case ev.Streamed():
                stream = self.streams.setdefault((event.run_id, event.turn_id), Stream())
                earlier = "" if event.kind == "activity" else getattr(stream, event.kind)
                setattr(stream, event.kind, earlier + event.text)
            case ev.ModelReplied() | ev.ModelFailed() | ev.TurnFinished():
                self.streams.pop((event.run_id, event.turn_id), None)
            case ev.CheckOutput():
                self.check_output[event.run_id] = (self.check_output.get(event.run_id, "") + event.text)[-600:]
            case ev.CheckFinished():
                self.check_output.pop(event.run_id, None)

    def forget_ended_runs(self) -> None:
        """The log keeps them, so a window that stays open all day does not grow."""
        for run in list(self.state.runs.values()):
            if run is not self.state.run and run.status in ("done", "failed", "cancelled"):
                del self.state.runs[run.id]

    def restaff(self, fresh: FloorState) -> None:
        """Takes on a changed company. Those who stay carry on with what they were doing."""
        for role_id, person in self.state.people.items():
            if role_id in fresh.people:
                person.role = fresh.people[role_id].role
                fresh.people[role_id] = person
        fresh.runs = self.state.runs
        fresh.threads = self.state.threads
        fresh.run = self.state.run
        self.state = fresh
