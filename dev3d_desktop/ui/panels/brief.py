"""Where a run begins: the brief, its options, what it will cost and be checked by, and the briefs that wait."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QTextCursor

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.narration import dollars, first_line
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.ui.dialogs.models import choose_model_to_load
from dev3d_desktop.ui.kit.forms import as_options, retitled, validated
from dev3d_desktop.ui.kit.layouts import GAP, column, framed, row
from dev3d_desktop.ui.kit.theme import set_look
from dev3d_desktop.ui.kit.widgets import Elided, button, icon_button, label
from dev3d_desktop.ui.kit.words import dotted, tooltip
from dev3d_desktop.ui.model.open_floor import OpenFloor, QueuedBrief
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.brief_form import HINT, BriefForm
from dev3d_desktop.ui.panels.panel import Panel

_TYPING_PAUSE_MS = 400
_DEMO_HINT = "The demo's replies are scripted; its router, tools and checks are real. Start plays it again."


class BriefBox(Panel):
    """Keeps the brief's form in step with the floor, and starts or queues what is typed in it."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        set_look(self, "card")
        form = BriefForm()
        self.form = form
        self.editor = form.editor
        self.queue = Queue(bench)
        self.setLayout(column(self.queue, form, gap=6, margin=GAP))
        self.setFocusProxy(form)
        self._floor: OpenFloor | None = None
        self._outlook_of: object = None
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._look_ahead)
        for edit in (self.editor.textChanged, form.budget.textChanged, form.pipeline.activated, form.model.activated):
            edit.connect(lambda *_: self._pause.start())
        self.editor.textChanged.connect(self._on_typed)
        form.submitted.connect(self._on_start)
        self.editor.files_wanted.connect(lambda: bench.tasks.spawn(self._offer_files(), replacing=self.editor))

    def draft(self, text: str) -> None:
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self.editor.insertPlainText(f" {text}" if self.editor.text and text else text)
        self.editor.setFocus()

    def refresh(self) -> None:
        if not (opened := self.bench.current):
            return
        form = self.form
        floor = opened.floor
        catalog = self.bench.catalog
        if opened is not self._floor:
            self._floor = opened
            form.show_draft(opened.draft)
        self.editor.setReadOnly(floor.demo)
        self.editor.setPlaceholderText(_DEMO_HINT if floor.demo else HINT)
        others = [each for each in floor.pipelines if each != floor.settings.pipeline]
        form.pipeline.offer([(name, f"{name} pipeline") for name in (floor.settings.pipeline, *others)])
        usable = [model.id for model in catalog.routable] if catalog and not floor.demo else []
        form.model.offer(as_options(usable, "any model"))
        form.budget.setPlaceholderText(f"up to {dollars(floor.settings.budget_usd)}")
        form.start.setText("Queue" if opened.busy and not floor.demo else "Start")
        form.start.setEnabled(not (floor.demo and opened.busy))
        if (basis := (floor, catalog, opened.busy)) != self._outlook_of:
            self._outlook_of = basis
            self._pause.start()

    def _options(self) -> RunOptions:
        form = self.form
        typed = {"budget_usd": form.budget.text().strip(" $"), "minutes": form.minutes.text().strip()}
        chosen = {"pipeline": form.pipeline.value, "model": form.model.value, **typed}
        try:
            return validated(RunOptions, {name: value for name, value in chosen.items() if value})
        except UserError as refusal:
            raise UserError(retitled(str(refusal), {"budget_usd": "Budget", "minutes": "Time limit"})) from refusal

    def _look_ahead(self) -> None:
        self.bench.tasks.spawn(self._forecast(), self.form.outlook.setText, replacing=self)

    async def _forecast(self) -> None:
        if not (opened := self.bench.current):
            return
        form = self.form
        floor = opened.floor
        engine = self.bench.engine
        if pipeline := floor.pipelines.get(form.pipeline.value):
            form.pipeline.setToolTip(tooltip(pipeline.description))
        checks = "; ".join(map(str, await engine.floors.checks(floor)))
        check = f"Check: {checks}" if checks else "No check found, so nothing can be verified"
        form.outlook.setText(form.outlook.text() if form.outlook.text().startswith(check) else check)
        if floor.demo or (self.bench.catalog and form.model.count() > 1):
            try:
                forecast = str(await engine.insights.forecast(floor, self.editor.text, self._options()))
            except UserError as refusal:
                forecast = str(refusal)
            form.outlook.setText(dotted(check, forecast))

    async def _offer_files(self) -> None:
        if opened := self.bench.current:
            self.editor.offer_files(await self.bench.engine.floors.files(opened.floor))

    async def _submit(self, opened: OpenFloor, text: str) -> None:
        await self.bench.submit(opened, QueuedBrief(text, self._options()))

    def _on_typed(self) -> None:
        if self._floor:
            self._floor.draft = self.editor.text

    def _on_start(self) -> None:
        bench = self.bench
        choices = bench.catalog.choices_to_load if bench.catalog else []
        is_settled = self.form.model.value or any(
            each.id == bench.engine.models.settings.default_model for each in choices
        )
        is_real_work = bench.current and not bench.current.floor.demo and self.editor.text.strip()
        if len(choices) > 1 and is_real_work and not is_settled:
            choose_model_to_load(self, bench, choices, self._start)
        else:
            self._start()

    def _start(self) -> None:
        if (opened := self.bench.current) and self.form.start.isEnabled():
            submit = partial(self._submit, opened)
            self.bench.tasks.spawn(submit("The demo") if opened.floor.demo else self.editor.hand_over(submit))


class Queue(Panel):
    """The briefs that wait, above the form."""

    hides_itself = True

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._shown: tuple[list[QueuedBrief], bool] = ([], False)
        self._lines = framed(column())
        self._layout = column(self._lines)
        self.setLayout(self._layout)
        self.hide()

    def refresh(self) -> None:
        opened = self.bench.current
        self.setVisible(bool(opened and opened.queue))
        if not opened or self._shown == (opened.queue, opened.busy):
            return
        self._shown = (list(opened.queue), opened.busy)
        lines = column(gap=0)
        for brief in opened.queue:
            text = Elided()
            text.setText(first_line(brief.text))
            drop = icon_button("close", "Remove from the queue", partial(self._drop, opened, brief))
            held = brief is opened.queue[0] and not opened.busy
            start = (
                [button("Start now", lambda: self.bench.tasks.spawn(self.bench.start_queued(opened)))] if held else []
            )
            lines.addLayout(row(label("Queued", "heading"), text, *start, drop, grow=text))
        self._lines.hide()
        self._lines.deleteLater()
        self._lines = framed(lines)
        self._layout.addWidget(self._lines)

    def _drop(self, opened: OpenFloor, brief: QueuedBrief) -> None:
        opened.queue = [each for each in opened.queue if each is not brief]
        self.bench.touch()
