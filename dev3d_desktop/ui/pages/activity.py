"""Everything that happened in the run on show, a line each, under its timeline."""

import time

from PySide6.QtWidgets import QButtonGroup

from dev3d_desktop.domain.narration import Line, narrate
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.ui.kit.layouts import column, row
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.tail import Tail
from dev3d_desktop.ui.kit.text_boxes import Verbatim
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import button, line_edit
from dev3d_desktop.ui.kit.words import requoted
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.pages.timeline import Timeline
from dev3d_desktop.ui.panels.panel import Panel

FILTERS = ("all", "work", "talk", "tools", "attention")
_EVENTS_AT_A_TIME = 2000
_COLUMNS: list[Column[Line]] = [
    Column("", lambda line: time.strftime("%H:%M:%S", time.localtime(line.at)), 76, lambda _: colours().faint),
    Column("", lambda line: line.who, 120),
    Column(
        "",
        lambda line: requoted(line.text),
        0,
        lambda line: colours().warn if line.kind == "attention" else colours().text,
    ),
]


class ActivityPage(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.timeline = Timeline(bench)
        self.search = line_edit("Search the activity", "Search")
        self.filters = {name: button(name.capitalize(), self._refilter, "quiet") for name in FILTERS}
        group = QButtonGroup(self)
        for each in self.filters.values():
            each.setCheckable(True)
            group.addButton(each)
        self.filters["all"].setChecked(True)
        self.feed = Table("Activity", _COLUMNS, "Nothing here. A run's steps show as they happen.")
        self.detail = Verbatim("The selected line in full")
        self.detail.setFixedHeight(110)
        controls = row(*self.filters.values(), 6, self.search, gap=2)
        self.setLayout(column(self.timeline, controls, self.feed, self.detail, grow=self.feed))
        self.detail.hide()
        self._run: RunState | None = None
        self._tail = Tail(self.feed.verticalScrollBar())
        self._read = 0
        self._lines: list[Line] = []
        self.search.textChanged.connect(self._refilter)
        self.feed.moved.connect(self._on_line_picked)

    def refresh(self) -> None:
        run = self.bench.run
        state = self.bench.state
        self.timeline.refresh()
        if run is not self._run:
            self._run = run
            self._read = 0
            self._lines = []
            self._refilter()
        if run and state:
            events = run.events[self._read : self._read + _EVENTS_AT_A_TIME]
            lines = [line for event in events if (line := narrate(event, state.company))]
            self._read += len(events)
            self._lines += lines
            self.feed.extend(self._matching(lines))
            if self._read < len(run.events):
                self.bench.touch()

    def _matching(self, lines: list[Line]) -> list[Line]:
        kind = next(name for name, each in self.filters.items() if each.isChecked())
        wanted = self.search.text().strip().lower()
        of_the_kind = [line for line in lines if kind in ("all", line.kind)]
        return [line for line in of_the_kind if not wanted or wanted in f"{line.who} {line.text} {line.detail}".lower()]

    def _refilter(self) -> None:
        self.feed.display(self._matching(self._lines))
        self._on_line_picked()

    def _on_line_picked(self) -> None:
        line = self.feed.current
        self._tail.follow(not line)
        self.detail.setVisible(bool(line))
        self.detail.display((line.detail or line.text) if line else "")
