"""The run on show: its stages, its transcript, and a line to the people at work on it."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF
from PySide6.QtGui import QAction, QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from dev3d_desktop.domain.changes import RunSummary
from dev3d_desktop.domain.events import WaitsFor
from dev3d_desktop.domain.narration import dollars, first_line, outcome_word
from dev3d_desktop.domain.remedies import RemedyKind
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.ui.dialogs.settings import open_settings
from dev3d_desktop.ui.kit.layouts import MARGIN, column, framed, row
from dev3d_desktop.ui.kit.text_boxes import Composer
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import Choice, Elided, action_button, button, empty_state, label, say
from dev3d_desktop.ui.kit.words import dotted, tooltip
from dev3d_desktop.ui.model.run_commands import RunCommands
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel
from dev3d_desktop.ui.panels.run_cards import outcome, standing
from dev3d_desktop.ui.panels.transcript import Transcript

_SETTINGS_TABS: dict[RemedyKind | WaitsFor, str] = {
    "server": "Providers", "examine": "Providers", "set_address": "Providers", "set_key": "Providers",
    "list_models": "Models", "set_prices": "Models",
    "environment": "This floor", "give_check": "This floor",
    "raise_monthly_budget": "This floor", "allow_remote": "This floor",
}  # fmt: skip


class RunPanel(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.history = Choice("Run on show")
        self.status = label()
        self.facts = Elided("faint")
        self.stages = StageBar()
        self.transcript = Transcript(bench, "Transcript")
        self.note = Composer("Message to the run")
        self.buttons = {
            "pause": action_button(actions["pause"], icon="pause"),
            "cancel": action_button(actions["cancel"], icon="stop"),
            "resume": action_button(actions["resume"], "Resume", "primary"),
            "remedy": button("Settings…", self._on_remedy),
            "review": action_button(actions["review"], "Review the change", "primary"),
        }
        replay = action_button(actions["replay"], icon="replay")
        controls = self.buttons
        self._body = framed(
            column(
                row(self.history, replay, gap=2, grow=self.history),
                row(self.status, self.facts, controls["pause"], controls["cancel"], gap=6, grow=self.facts),
                self.stages,
                self.transcript,
                row(controls["remedy"], controls["resume"], controls["review"]),
                self.note,
                margin=MARGIN,
                grow=self.transcript,
            )
        )
        self._empty = empty_state("No runs yet", "Once you give the company a brief, what everyone does shows here.")
        self.setLayout(column(self._body, self._empty))
        self.history.activated.connect(self._on_picked)
        self.note.submitted.connect(self._on_note)

    def refresh(self) -> None:
        opened = self.bench.current
        commands = RunCommands.of(self.bench)
        self._body.setVisible(bool(commands))
        self._empty.setVisible(not commands)
        if not opened or not commands:
            return
        run = commands.run
        titles = {each.id: run_title(each) for each in opened.history}
        self.history.offer(list((titles if run.id in titles else {run.id: first_line(run.brief)} | titles).items()))
        if not self.history.view().isVisible():
            self.history.choose(run.id)
        say(self.status, *outcome(run.status if self.bench.replay else opened.status_of(run), run.result))
        stage = next((kind for kind, status in run.stages.items() if status == "running"), "")
        self.facts.setText(
            dotted(dollars(run.spent_usd, run.spent_is_estimate), standing(run) or stage or run.pipeline_id)
        )
        self.stages.display(_stages(run))
        self.transcript.show_run(run)
        for name in ("pause", "cancel"):
            self.buttons[name].setVisible(commands.live)
        curable = commands.can_follow_up and bool(self._settings_tab)
        self.buttons["remedy"].setVisible(curable)
        self.buttons["resume"].setVisible(commands.can_resume)
        self.buttons["review"].setVisible(commands.can_apply and not curable and self.bench.page != "review")
        self.note.setVisible(commands.live or commands.can_follow_up)
        hint = "Steer them" if commands.live else "Resume with a note" if commands.can_resume else "Send a follow-up"
        self.note.setPlaceholderText(f"{hint}…")

    @property
    def _settings_tab(self) -> str:
        """Where the cure is for what stopped the run, if that is a setting."""
        result = self.bench.run.result if self.bench.run else None
        return _SETTINGS_TABS.get(result.remedy.kind if result.remedy else result.waits_for, "") if result else ""

    def _on_remedy(self) -> None:
        self.bench.tasks.spawn(open_settings(self, self.bench, self._settings_tab))

    def _on_picked(self) -> None:
        if opened := self.bench.current:
            self.bench.tasks.spawn(self.bench.show_run(opened, self.history.value))

    def _on_note(self) -> None:
        if (commands := RunCommands.of(self.bench)) and self.note.text:
            self.transcript.tail.follow()
            self.bench.tasks.spawn(self.note.hand_over(commands.tell))


class StageBar(QWidget):
    """A segment for each stage of the pipeline."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(6)
        self.setAccessibleName("Stages")
        self._stages: Mapping[str, str] = {}

    def display(self, stages: Mapping[str, str]) -> None:
        if stages != self._stages:
            self._stages = stages
            said = "\n".join(f"{kind}: {status}" for kind, status in stages.items())
            self.setToolTip(tooltip(said))
            self.setAccessibleDescription(said)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = colours()
        fills = {"running": theme.accent, "done": theme.good, "failed": theme.bad, "skipped": theme.faint}
        step = (self.width() + 3) / max(1, len(self._stages))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(0, 0, 0, 0))
            for number, status in enumerate(self._stages.values()):
                painter.setBrush(QColor(fills.get(status, theme.line)))
                painter.drawRoundedRect(QRectF(number * step, 1, step - 3, 4), 2, 2)


def _stages(run: RunState) -> dict[str, str]:
    """A follow-up can fail after every stage has passed, and the bar must not then be all green."""
    stages: dict[str, str] = dict(run.stages.items())
    if run.status == "failed" and "failed" not in stages.values():
        stages["outcome"] = "failed"
    return stages


def run_title(run: RunSummary) -> str:
    status = run.move or ("interrupted" if run.interrupted else outcome_word(run.status, run))
    return dotted(status.capitalize(), first_line(run.brief, 80))
