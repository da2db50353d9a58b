"""The middle of the window while the engine loads: somewhere to start on the brief."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from dev3d_desktop.ui.kit.layouts import GAP, column, framed
from dev3d_desktop.ui.kit.widgets import label
from dev3d_desktop.ui.memory import Memory
from dev3d_desktop.ui.panels.brief_form import BriefForm


class Foyer(QWidget):
    """Remembers what is typed as the project's draft, in case its floor then fails to open."""

    def __init__(self, project: Path | None, memory: Memory) -> None:
        super().__init__()
        self.project, self._memory = project, memory
        self.form = BriefForm()
        self.entered: list[str] = []
        """The briefs that are to start as soon as they can."""
        card, site = framed(column(self.form, margin=GAP), "card"), vacancy()
        self.setLayout(column(site, card, gap=0, margin=GAP, grow=site))
        if project:
            self.form.show_draft(str(memory.unsent(project).get("draft", "")))
            self.setFocusProxy(self.form)
        else:
            card.hide()
        self.form.submitted.connect(self._on_submitted)
        self.form.editor.textChanged.connect(self._on_typed)

    def give_up_form(self) -> BriefForm:
        self.form.submitted.disconnect(self._on_submitted)
        self.form.editor.textChanged.disconnect(self._on_typed)
        return self.form

    def _on_submitted(self) -> None:
        if text := self.form.editor.text:
            self.entered.append(text)
            self.form.editor.clear()
            self.form.outlook.setText("Starting…")

    def _on_typed(self) -> None:
        if self.project:
            draft = "\n".join([*self.entered, self.form.editor.text]).strip()
            self._memory.keep_unsent(self.project, self._memory.unsent(self.project) | {"draft": draft})


def vacancy() -> QLabel:
    made = label("Setting up the office…", "faint")
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made
