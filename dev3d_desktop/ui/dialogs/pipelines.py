"""The pipeline editor. What is saved here is the floor's own version."""

from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from dev3d_desktop.domain.company import Pipeline, Stage
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.stages import STAGES
from dev3d_desktop.ui.kit.forms import as_options, validated
from dev3d_desktop.ui.kit.layouts import column, row, scrolling
from dev3d_desktop.ui.kit.sheets import Sheet
from dev3d_desktop.ui.kit.widgets import Choice, button, icon_button, label, line_edit, say
from dev3d_desktop.ui.model.open_floor import OpenFloor
from dev3d_desktop.ui.model.workbench import Workbench


class PipelineSheet(Sheet):
    def __init__(self, parent: QWidget, bench: Workbench, opened: OpenFloor) -> None:
        super().__init__(parent, bench.tasks, "Pipelines", 820)
        self._bench = bench
        self._opened = opened
        self.which = Choice("Pipeline to edit", as_options(opened.floor.pipelines))
        self.name = line_edit("Name", "Another name saves a new pipeline")
        self.description = line_edit("Description")
        self.warning = label(look="warn", wrap=True)
        self.rows: list[StageRow] = []
        self._list = column(gap=4)
        header = row(self.which, label("Save as"), self.name)
        header.setStretch(0, 1)
        header.setStretch(2, 1)
        stages = scrolling(column(self._list, None))
        roles = label(
            f"Owners are role ids, and the first leads: {', '.join(opened.floor.company.by_id)}.", "faint", wrap=True
        )
        add = button("Add a stage", lambda: self._add(Stage(kind="report", owners=(opened.floor.company.roles[0].id,))))
        reset = button("Remove my version", lambda: self.attempt(self._reset()))
        self.resize(980, 620)
        self.present(
            column(header, self.description, stages, roles, self.warning, grow=stages), "Save", self._save, add, reset
        )
        self.which.choose("code-change")
        self.which.activated.connect(self._load)
        self._load()

    def _load(self) -> None:
        pipeline = self._opened.floor.pipelines[self.which.value]
        self.name.setText(pipeline.id)
        self.description.setText(pipeline.description)
        self.description.setCursorPosition(0)
        for each in list(self.rows):
            self.remove(each)
        for stage in pipeline.stages:
            self._add(stage)

    def _add(self, stage: Stage) -> None:
        self.rows.append(StageRow(self, stage))
        self._list.addWidget(self.rows[-1])
        self.review()

    def remove(self, stage: "StageRow") -> None:
        self.rows.remove(stage)
        self._list.removeWidget(stage)
        stage.hide()
        stage.deleteLater()
        self.review()

    def move_down(self, stage: "StageRow") -> None:
        place = min(self.rows.index(stage) + 1, len(self.rows) - 1)
        self.rows.remove(stage)
        self.rows.insert(place, stage)
        self._list.removeWidget(stage)
        self._list.insertWidget(place, stage)
        self.review()

    def review(self) -> None:
        try:
            fault = self._read().staffing_fault(self._opened.floor.company)
            say(self.warning, fault and f"This pipeline could not start: {fault}.")
        except UserError as refusal:
            say(self.warning, str(refusal))

    def _read(self) -> Pipeline:
        choices = self._opened.floor.pipelines[self.which.value].choices
        named = {"id": self.name.text(), "description": self.description.text(), "choices": choices}
        return validated(Pipeline, {**named, "stages": [each.values for each in self.rows]})

    async def _save(self) -> None:
        saving = self._bench.engine.floors.save_pipeline(self._opened.floor, self._read())
        await self._bench.change_floor(self._opened, saving)

    async def _reset(self) -> None:
        floor = self._opened.floor
        await self._bench.change_floor(self._opened, self._bench.engine.floors.reset_pipeline(floor, self.which.value))
        self.which.offer(as_options(self._opened.floor.pipelines))
        self._load()


class StageRow(QFrame):
    """The controls for one stage."""

    def __init__(self, sheet: PipelineSheet, stage: Stage) -> None:
        super().__init__()
        self.kind = Choice("Stage", as_options(STAGES))
        self.kind.choose(stage.kind)
        self.owners = line_edit("Owners")
        self.owners.setText(", ".join(stage.owners))
        self.owners.setCursorPosition(0)
        self.rounds = Choice("Rounds", [(str(most), counted(most, "round")) for most in range(1, 11)])
        self.rounds.choose(str(stage.rounds))
        self.optional = QCheckBox("Optional")
        self.optional.setChecked(stage.optional)
        down = icon_button("down", "Move this stage down", lambda: sheet.move_down(self))
        remove = icon_button("close", "Remove this stage", lambda: sheet.remove(self))
        self.setLayout(row(self.kind, self.owners, self.rounds, self.optional, down, remove, gap=6, grow=self.owners))
        policy = self.rounds.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.rounds.setSizePolicy(policy)
        self._offer_rounds()
        self.kind.activated.connect(self._offer_rounds)
        for signal in (self.kind.activated, self.owners.textEdited, self.optional.toggled):
            signal.connect(lambda *_: sheet.review())

    def _offer_rounds(self) -> None:
        self.rounds.setVisible(any(facts.has_rounds for kind, facts in STAGES.items() if kind == self.kind.value))

    @property
    def values(self) -> dict[str, object]:
        owners = self.owners.text().replace(",", " ").split()
        return {
            "kind": self.kind.value,
            "owners": owners,
            "rounds": self.rounds.value,
            "optional": self.optional.isChecked(),
        }
