"""The selected employee: what they are doing, their last route, their totals and their recent turns."""

from collections.abc import Iterator, Mapping

from PySide6.QtGui import QAction

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import STATUS_COLOURS, STATUS_LABELS
from dev3d_desktop.domain.floor_state import Person
from dev3d_desktop.domain.narration import dollars, first_line
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.ui.dialogs.route import inspect_route, reason_html
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.layouts import MARGIN, column, framed, row
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import Elided, action_button, empty_state
from dev3d_desktop.ui.kit.words import dotted, duration
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel

NOBODY = "Nobody is selected", "Click someone in the office or the org chart."


class PersonPanel(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.name = Elided("title")
        self.title = Elided("faint")
        self.details = CardView("About this person")
        self.message = action_button(actions["thread"], "Message")
        header = row(
            self.name, action_button(actions["edit_person"], icon="pencil"), self.message, gap=4, grow=self.name
        )
        self._body = framed(column(column(header, self.title, gap=0), self.details, margin=MARGIN))
        self._empty = empty_state(*NOBODY)
        self.setLayout(column(self._body, self._empty))
        self.details.acted.connect(self._on_acted)

    def refresh(self) -> None:
        person = self.bench.person
        self._body.setVisible(bool(person))
        self._empty.setVisible(not person)
        if person:
            boss = person.role.reports_to
            self.name.setText(person.role.name)
            self.title.setText(dotted(person.role.title, f"under {self.bench.name_of(boss)}" if boss else ""))
            self.details.display(list(_cards(person)))

    def _on_acted(self, action: str) -> None:
        person = self.bench.person
        opened = self.bench.current
        run_id, _, turn_id = action.partition(" ")
        if action == "route" and person and person.last_route:
            inspect_route(self, self.bench, person.last_route)
        elif opened and person and run_id == self.bench.engine.threads.id_of(opened.floor, person.role.id):
            self.bench.wants.emit("thread", turn_id)
        elif opened:
            self.bench.tasks.spawn(self.bench.show_run(opened, run_id, turn_id))


def _cards(person: Person) -> Iterator[Card]:
    role = person.role
    theme = colours()
    room = "in the meeting room" if person.meetings else f"at their desk in {role.department}"
    lamp = markup.text("●", STATUS_COLOURS[person.status])
    now = markup.line(lamp, markup.text(_sentence(person))) + markup.line(markup.faint(room.capitalize()))
    for (run_id, turn_id), doing in person.doing.items():
        now += markup.line(markup.link(f"Current turn: {doing.purpose}", f"{run_id} {turn_id}"))
    yield Card(f"now {role.id}", now, theme.background)
    totals = dotted(
        counted(person.turns, "turn"),
        counted(person.tokens, "token"),
        dollars(person.spent_usd, person.spent_is_estimate),
    )
    yield Card("totals", markup.heading("On this floor") + markup.line(markup.text(totals)))
    if not person.last_route:
        yield Card(
            "route", markup.heading("Last route") + markup.line(markup.faint("No turn yet, so no model was chosen."))
        )
        return
    route = person.last_route.route
    chosen = markup.line(markup.text(route.model, bold=True), markup.faint(route.tier), markup.link("Inspect", "route"))
    yield Card("route", markup.heading("Last route") + chosen + reason_html(route))
    if skills := person.last_route.skills:
        yield Card("skills", markup.heading("Skills in context") + "".join(markup.line(markup.text(s)) for s in skills))
    if person.recent:
        yield Card("recent", markup.heading("Recent turns") + "".join(map(_turn, person.recent)))


def _turn(turn: ev.TurnFinished) -> str:
    facts = dotted(turn.route.tier, turn.status, duration(turn.seconds), dollars(turn.cost_usd, turn.cost_is_estimate))
    title = markup.link(turn.purpose, f"{turn.run_id} {turn.turn_id}")
    lines = [title, markup.faint(facts), markup.text(first_line(turn.text, 90), small=True)]
    return f'<p style="margin:4px 0 9px 0">{"<br>".join(lines)}</p>'


def _sentence(person: Person) -> str:
    name = person.role.name.partition(" ")[0]
    activity = first_line(person.activity)
    match person.status:
        case "offline":
            return f"{name} is offline: no model can serve them."
        case "idle":
            return f"{name} is idle."
        case "error":
            return f"{name}'s last turn failed: {activity}"
        case "blocked":
            return f"{name} is waiting for you, in the inbox."
    return f"{name} is {STATUS_LABELS[person.status]}: {activity}."
