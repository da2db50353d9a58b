"""A floor's memory: facts to read, write, take from a run's report, and delete."""

from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from dev3d_desktop.domain.extensions import FACT_KINDS, Fact
from dev3d_desktop.ui.kit.forms import Form, as_options
from dev3d_desktop.ui.kit.layouts import GAP, column, row
from dev3d_desktop.ui.kit.sheets import Sheet, confirm
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.widgets import button
from dev3d_desktop.ui.model.workbench import Workbench

_COLUMNS: list[Column[Fact]] = [
    Column("Fact", lambda fact: fact.text),
    Column("Kind", lambda fact: fact.kind, 100),
    Column("Given to", lambda fact: "every turn" if fact.always else "turns it concerns", 140),
]


class FactsTab(QWidget):
    def __init__(self, sheet: Sheet, bench: Workbench) -> None:
        super().__init__()
        self.setAccessibleName("Memory")
        self._sheet = sheet
        self._memory = bench.engine.extensions.memory
        self._floor = bench.current.floor if bench.current else None
        self._run = bench.run
        self._suggested = self._memory.suggestions(self._run) if self._run else []
        empty = "Note conventions, decisions and pitfalls for this project." if self._floor else "Open a folder first."
        self.table = Table("Facts", _COLUMNS, empty)
        self.add = button("Add…", lambda: self._write(None))
        self.edit = button("Edit…", self._on_edit)
        self.take = button("From the run's report…", lambda: self._write(None, from_run=True))
        self.delete = button("Delete…", self._on_delete)
        self.setLayout(column(GAP, self.table, row(self.add, self.take, self.edit, self.delete, None)))
        self.table.moved.connect(self._enable_buttons)
        self.table.opened.connect(self._on_edit)
        self._enable_buttons()
        sheet.tasks.spawn(self._load(), sheet.complain)

    def _enable_buttons(self) -> None:
        self.add.setEnabled(bool(self._floor))
        self.take.setEnabled(bool(self._suggested))
        for each in (self.edit, self.delete):
            each.setEnabled(self.table.current is not None)

    async def _load(self) -> None:
        facts = await self._memory.facts(self._floor) if self._floor else []
        if isValid(self):
            self.table.display(facts)
            self._enable_buttons()

    def _on_edit(self) -> None:
        if fact := self.table.current:
            self._write(fact)

    def _write(self, fact: Fact | None, *, from_run: bool = False) -> None:
        floor = self._floor
        form = Form(vars(fact) if fact else {"text": self._suggested[0] if from_run else ""})
        assert floor
        offered = form.choice("offered", "The run said", as_options(self._suggested)) if from_run else None
        text = form.text("text", "Fact", "One sentence", blank="")
        if offered:
            offered.currentIndexChanged.connect(lambda: text.setText(offered.value))
        form.choice("kind", "Kind", as_options(FACT_KINDS))
        form.flag("always", "Give it to every turn")

        async def save() -> None:
            wording, kind, always = (form.values[key] for key in ("text", "kind", "always"))
            if fact:
                await self._memory.edit(floor, fact.id, wording, kind, always)
            else:
                source = self._run.id if from_run and self._run else ""
                await self._memory.add(floor, wording, kind, always=always, run_id=source)
            await self._load()

        Sheet(self, self._sheet.tasks, "Edit a fact" if fact else "Add a fact", 620).present(column(form), "Save", save)

    def _on_delete(self) -> None:
        if (fact := self.table.current) and (floor := self._floor):

            async def delete() -> None:
                await self._memory.delete(floor, fact.id)
                await self._load()

            confirm(self, self._sheet.tasks, "Delete this fact?", fact.text, "Delete", delete)
