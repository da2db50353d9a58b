"""The middle of the window while the engine loads: somewhere to start on the brief."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from dev3d_desktop.ui.kit.layouts import GAP, column, framed
from dev3d_desktop.ui.kit.widgets import label
from dev3d_desktop.ui.panels.brief_form import BriefForm


class Foyer(QWidget):
    def __init__(self, draft: str | None) -> None:
        """With no draft, not even an empty one, there is no floor to write a brief for."""
        super().__init__()
        self.form = BriefForm()
        self.start_wanted = False
        card, site = framed(column(self.form, margin=GAP), "card"), vacancy()
        self.setLayout(column(site, card, gap=0, margin=GAP, grow=site))
        card.setHidden(draft is None)
        self.form.show_draft(draft or "")
        self.form.submitted.connect(self._on_submitted)

    def give_up_form(self) -> BriefForm:
        self.form.submitted.disconnect(self._on_submitted)
        return self.form

    def _on_submitted(self) -> None:
        if self.form.editor.text:
            self.start_wanted = True
            self.form.editor.setReadOnly(True)  # what starts is what they saw when they asked


def vacancy() -> QLabel:
    made = label("Setting up the office…", "faint")
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made
