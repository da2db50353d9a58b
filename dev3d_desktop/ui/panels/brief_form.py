"""The brief box's controls."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from dev3d_desktop.ui.kit.layouts import column, row
from dev3d_desktop.ui.kit.widgets import Choice, Elided, button, line_edit
from dev3d_desktop.ui.panels.mentions import MentionEditor

HINT = "What should the company do? Name a file with @. Enter starts it."


class BriefForm(QWidget):
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.editor = MentionEditor("Brief", HINT)
        self.pipeline = Choice("Pipeline")
        self.model = Choice("Model")
        self.budget = line_edit("Budget in dollars", "budget")
        self.minutes = line_edit("Time limit in minutes", "no time limit")
        self.budget.setFixedWidth(104)
        self.minutes.setFixedWidth(104)
        self.start = button("Start", self.submitted.emit, "primary")
        self.outlook = Elided("faint")
        options = row(self.pipeline, self.model, self.budget, self.minutes, self.start, gap=6)
        for stretchy in (0, 1):
            options.setStretch(stretchy, 1)
        self.setLayout(column(self.editor, options, self.outlook, gap=6))
        self.setFocusProxy(self.editor)
        self.editor.submitted.connect(self.submitted)

    def show_draft(self, draft: str) -> None:
        """Leaves the cursor where it is if the box already says this."""
        if draft != self.editor.text:
            self.editor.setPlainText(draft)
            self.editor.moveCursor(QTextCursor.MoveOperation.End)
