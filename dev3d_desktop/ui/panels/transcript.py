"""A run or a thread as cards. Only the newest are laid out, so its length does not matter."""

from collections import defaultdict

from PySide6.QtGui import QGuiApplication, QShowEvent

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.narration import outcome_label
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.ui.dialogs.route import inspect_route
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.tail import Tail
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.words import duration
from dev3d_desktop.ui.model.open_floor import is_thread
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.turn_cards import Folds, own_card, stream_card, turn_card

PAGE = 40
_OF_RUNS = (ev.RunStarted, ev.RunSteered, ev.HandedOff, ev.Asked, ev.CheckChosen, ev.CheckFinished, ev.RunFinished)


class Transcript(CardView):
    def __init__(self, bench: Workbench, name: str) -> None:
        super().__init__(name)
        self._bench = bench
        self.tail = Tail(self.verticalScrollBar())
        self._run: RunState | None = None
        self._folds = Folds()
        self._read, self._limit = 0, PAGE
        self._entries: list[ev.Event] = []
        self._turn_events: dict[str, list[ev.InTurn]] = defaultdict(list)
        self._settled: list[Card] = []
        self._made: dict[str, tuple[object, Card]] = {}
        self.acted.connect(self._on_acted)
        bench.streamed.connect(self._draw_streams)

    def show_run(self, run: RunState) -> None:
        if run is not self._run:
            self._start(run)
        for event in run.events[self._read :]:
            if isinstance(event, ev.InTurn):
                self._turn_events[event.turn_id].append(event)
            if self._gets_a_card(run, event):
                self._entries.append(event)
        self._read = len(run.events)
        first = max(0, len(self._entries) - self._limit)
        self._settled = [Card("earlier", markup.line(markup.link("Show earlier", "earlier")))] if first else []
        self._settled += [self._card(run, at, self._entries[at]) for at in range(first, len(self._entries))]
        self._draw_streams()

    def go_to_turn(self, turn_id: str) -> None:
        for at, entry in enumerate(self._entries):
            if self._run and isinstance(entry, ev.TurnStarted) and entry.turn_id == turn_id:
                self._limit = max(self._limit, len(self._entries) - at)
                self.show_run(self._run)
                self.tail.follow(False)
                self.scroll_to(turn_id)
                return

    def _start(self, run: RunState) -> None:
        self._run, self._folds = run, Folds()
        self._read, self._limit = 0, PAGE
        self._entries.clear()
        self._made.clear()
        self._turn_events.clear()
        self.tail.follow()

    def _gets_a_card(self, run: RunState, event: ev.Event) -> bool:
        if isinstance(event, ev.TurnStarted):
            return not any(isinstance(each, ev.TurnStarted) for each in self._turn_events[event.turn_id][:-1])
        if isinstance(event, ev.RunResumed):
            return bool(event.follow_up)
        if is_thread(run.id):
            return isinstance(event, ev.RunFinished) and event.status in ("paused", "failed")
        return isinstance(event, _OF_RUNS)

    def _card(self, run: RunState, at: int, event: ev.Event) -> Card:
        key, theme, chat, name_of = f"#{at}", colours(), is_thread(run.id), self._bench.name_of
        match event:
            case ev.TurnStarted():
                return self._turn_card(run.turns[event.turn_id], chat)
            case ev.RunStarted():
                return own_card(key, "Your brief", event.brief)
            case ev.RunResumed():
                return own_card(key, "You" if chat else "Your follow-up", event.follow_up)
            case ev.RunSteered():
                return own_card(key, "Your note", event.note)
            case ev.HandedOff():
                title = f"{event.name}, from {name_of(event.employee)}"
                return Card(key, self._folds.fold(key, title, event.text, prose=True, colour=theme.link))
            case ev.Asked():
                answer = markup.faint(f"You said: {run.answers[event.key]}") if event.key in run.answers else ""
                title = markup.line(markup.text(event.title, theme.warn, bold=True, small=True))
                return Card(key, title + markup.line(markup.text(event.subject), answer), theme.warn_tint)
            case ev.CheckChosen():
                checks = "; ".join(map(str, event.checks))
                return Card(key, markup.line(markup.faint(f"Check: {checks}" if checks else "There is no check.")))
            case ev.CheckFinished():
                colour = theme.faint if event.baseline else theme.good if event.result.passed else theme.bad
                return Card(key, self._folds.fold(key, check_title(event), check_text(event), colour=colour))
        assert isinstance(event, ev.RunFinished)
        title, look = outcome(event.status, event.verified)
        heading = markup.line(markup.text(title, getattr(theme, look, theme.link), bold=True, small=True))
        return Card(key, heading + markup.line(markup.text(event.summary)), getattr(theme, f"{look}_tint", theme.tint))

    def _turn_card(self, turn: TurnState, chat: bool) -> Card:
        key, name = turn.started.turn_id, self._bench.name_of(turn.started.employee)
        events = self._turn_events[key]
        stamp = (len(events), name, colours().dark, frozenset(self._folds.opened))
        if key not in self._made or self._made[key][0] != stamp:
            self._made[key] = stamp, turn_card(turn, events, name, self._folds, chat=chat)
        return self._made[key][1]

    def _draw_streams(self) -> None:
        run, opened, live = self._run, self._bench.current, []
        if not run or not self.isVisible():
            return
        if opened and not self._bench.replay:
            for (run_id, turn_id), stream in opened.streams.items():
                if run_id == run.id and turn_id in run.turns:
                    name = self._bench.name_of(run.turns[turn_id].started.employee)
                    live.append(stream_card(turn_id, name, stream, whole=is_thread(run.id)))
            if output := opened.check_output.get(run.id):
                live.append(Card("live check", markup.heading("The check is running") + markup.code(output)))
        self.display(self._settled + live)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw_streams()

    def _on_acted(self, action: str) -> None:
        verb, _, key = action.partition(" ")
        if not self._run:
            return
        if verb == "route":
            decisions = [each for each in self._turn_events[key] if isinstance(each, ev.RoutingDecision)]
            if decisions:
                inspect_route(self, self._bench, decisions[-1])
        elif verb == "copy" and (finished := self._run.turns[key].finished):
            QGuiApplication.clipboard().setText(finished.text)
        else:
            self.tail.follow(False)
            if verb == "fold":
                self._folds.toggle(key)
                self.show_run(self._run)
            else:
                oldest = self._settled[1].key
                self._limit += PAGE
                self.show_run(self._run)
                self.scroll_to(oldest)


def outcome(status: str, verified: bool) -> tuple[str, str]:
    """A title and a look."""
    looks = {"failed": "bad", "paused": "warn", "interrupted": "warn"}
    return outcome_label(status, verified).capitalize(), "good" if verified else looks.get(status, "info")


def check_title(check: ev.CheckFinished) -> str:
    when = "before the work" if check.baseline else f"in {duration(check.result.seconds)}"
    return f"The check {'passed' if check.result.passed else 'failed'} {when}"


def check_text(check: ev.CheckFinished) -> str:
    return "\n".join(part for part in (f"$ {check.result.check}", check.result.obstacle, check.result.output) if part)
