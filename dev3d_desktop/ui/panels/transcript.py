"""A run or a thread as cards. Only the newest are laid out, so its length does not matter."""

from PySide6.QtGui import QGuiApplication, QShowEvent

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.conversation_state import ConversationState
from dev3d_desktop.domain.thread_state import ThreadState
from dev3d_desktop.ui.dialogs.route import inspect_route
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.tail import Tail
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.model.story import Story, Stretch
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.run_cards import run_card
from dev3d_desktop.ui.panels.turn_cards import Folds, stream_card, turn_html

PAGE = 40


class Transcript(CardView):
    def __init__(self, bench: Workbench, name: str) -> None:
        super().__init__(name)
        self._bench = bench
        self.tail = Tail(self.verticalScrollBar())
        self._story = Story(ConversationState(""))
        self._folds = Folds()
        self._limit = PAGE
        self._settled: list[Card] = []
        self._made: dict[Stretch, tuple[object, Card]] = {}
        self.acted.connect(self._on_acted)
        bench.streamed.connect(self._draw_streams)

    def show_run(self, run: ConversationState) -> None:
        if run is not self._story.run:
            self._start(run)
        self._story.catch_up()
        self._draw()

    def go_to_turn(self, turn_id: str) -> None:
        entries = self._story.entries
        for at, entry in enumerate(entries):
            if isinstance(entry, Stretch) and entry.turn_id == turn_id:
                self._limit = max(self._limit, len(entries) - at)
                self._draw()
                self.tail.follow(False)
                self.scroll_to(_key(entry))
                return

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw_streams()

    def _start(self, run: ConversationState) -> None:
        self._story = Story(run)
        self._folds = Folds()
        self._limit = PAGE
        self._made.clear()
        self.tail.follow()

    def _draw(self) -> None:
        entries = self._story.entries
        self._settled = [self._card(entry) for entry in entries[-self._limit :]]
        if len(entries) > self._limit:
            self._settled.insert(0, Card("earlier", markup.line(markup.link("Show earlier", "earlier"))))
        self._draw_streams()

    def _card(self, entry: ev.Event | Stretch) -> Card:
        run = self._story.run
        if not isinstance(entry, Stretch):
            return run_card(_key(entry), entry, run, self._folds, self._bench.name_of)
        turn = run.turns[entry.turn_id]
        events = self._story.turn_events[entry.turn_id]
        name = self._bench.name_of(turn.started.employee)
        stamp = (len(events), name, colours().dark, frozenset(self._folds.opened))
        if entry not in self._made or self._made[entry][0] != stamp:
            html = turn_html(turn, entry, events, name, self._folds, chat=isinstance(run, ThreadState))
            self._made[entry] = stamp, Card(_key(entry), html)
        return self._made[entry][1]

    def _draw_streams(self) -> None:
        run = self._story.run
        opened = self._bench.current
        live = []
        if not self.isVisible():
            return
        if opened and not self._bench.replay:
            for (run_id, turn_id), stream in opened.streams.items():
                if run_id == run.id and turn_id in run.turns:
                    name = self._bench.name_of(run.turns[turn_id].started.employee)
                    live.append(stream_card(turn_id, name, stream, whole=isinstance(run, ThreadState)))
            if output := opened.check_output.get(run.id):
                live.append(Card("live check", markup.heading("The check is running") + markup.code(output)))
        self.display(self._settled + live)

    def _on_acted(self, action: str) -> None:
        verb, _, key = action.partition(" ")
        if verb == "route":
            if decisions := [each for each in self._story.turn_events[key] if isinstance(each, ev.RoutingDecision)]:
                inspect_route(self, self._bench, decisions[-1])
        elif verb == "copy" and (finished := self._story.run.turns[key].finished):
            QGuiApplication.clipboard().setText(finished.text)
        elif verb == "fold":
            self.tail.follow(False)
            self._folds.toggle(key)
            self._draw()
        elif verb == "earlier":
            self.tail.follow(False)
            oldest = self._settled[1].key
            self._limit += PAGE
            self._draw()
            self.scroll_to(oldest)


def _key(entry: ev.Event | Stretch) -> str:
    return str(id(entry))
