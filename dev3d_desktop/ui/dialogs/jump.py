"""Ctrl+K: any person, run, file or action by a few letters of its name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from dev3d_desktop.domain.narration import first_line
from dev3d_desktop.ui.kit.layouts import MARGIN, column
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import ENTER_KEYS, line_edit
from dev3d_desktop.ui.kit.words import dotted
from dev3d_desktop.ui.model.open_floor import OpenFloor
from dev3d_desktop.ui.model.workbench import Workbench

_MOST_SHOWN = 200
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


@dataclass(frozen=True)
class Target:
    """One thing that can be jumped to."""

    kind: str
    title: str
    note: str
    go: Callable[[], object]


_COLUMNS: list[Column[Target]] = [
    Column("", lambda each: each.kind, 66, lambda _: colours().faint),
    Column("", lambda each: each.title),
    Column("", lambda each: each.note, 160, lambda _: colours().faint),
]


class Jump(QDialog):
    def __init__(self, parent: QWidget, bench: Workbench, actions: Iterable[QAction]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Jump to")
        self._bench = bench
        self.search = line_edit("Jump to", "A person, a run, a file or an action")
        self.results = Table("Matches", _COLUMNS, "Nothing matches.")
        self.results.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(self.search, self.results, margin=MARGIN))
        self.resize(600, 380)
        self._targets = _targets_on(bench, bench.current) if bench.current else []
        self._targets += [
            Target("action", each.iconText(), each.shortcut().toString(), each.trigger)
            for each in actions
            if each.isEnabled()
        ]
        self.search.textChanged.connect(self._filter)
        self.results.clicked.connect(self._go)
        self.finished.connect(lambda: bench.tasks.cancel(self))
        if bench.current:
            bench.tasks.spawn(self._add_files(bench.current), replacing=self)
        self._filter()
        self.open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _STEPS:
            self.results.go_to(self.results.currentIndex().row() + _STEPS[event.key()])
        elif event.key() in ENTER_KEYS:
            self._go()
        else:
            super().keyPressEvent(event)

    async def _add_files(self, opened: OpenFloor) -> None:
        for path in await self._bench.engine.floors.files(opened.floor):
            self._targets.append(
                Target("file", path, "name it in the brief", partial(self._bench.wants.emit, "brief", f"@{path} "))
            )
        self._filter(keep_place=True)

    def _filter(self, _typed: str = "", *, keep_place: bool = False) -> None:
        words = self.search.text().lower().split()
        place = self.results.currentIndex().row()
        found = (each for each in self._targets if all(word in f"{each.kind} {each.title}".lower() for word in words))
        self.results.display(list(islice(found, _MOST_SHOWN)))
        self.results.go_to(place if keep_place else 0)

    def _go(self) -> None:
        if target := self.results.current:
            self.accept()
            target.go()


def _targets_on(bench: Workbench, opened: OpenFloor) -> list[Target]:
    def show(run_id: str) -> None:
        bench.tasks.spawn(bench.show_run(opened, run_id))

    roles = opened.floor.company.roles
    return [
        *(Target("person", dotted(role.name, role.title), role.id, partial(bench.select, role.id)) for role in roles),
        *(
            Target("run", first_line(run.brief), dotted(run.id, run.status), partial(show, run.id))
            for run in opened.history
        ),
        *(
            Target("floor", each.state.name, "", partial(bench.switch_to, each))
            for each in bench.floors
            if each is not opened
        ),
    ]
