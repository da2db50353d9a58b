"""The run's change: its proof, its diffs, the check's output, and comments that go back to the builders."""

import asyncio
from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget

from dev3d_desktop.domain.changes import FileDiff
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.ui.dialogs import runs as run_dialogs
from dev3d_desktop.ui.kit.layouts import GAP, column, framed, row
from dev3d_desktop.ui.kit.syntax import lexer_for
from dev3d_desktop.ui.kit.table import ROW_HEIGHT, Column, Table
from dev3d_desktop.ui.kit.text_boxes import Verbatim
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import action_button, button, empty_state, icon_button, label, line_edit, say
from dev3d_desktop.ui.kit.words import dotted, requoted
from dev3d_desktop.ui.model.comments import Comments, DiffLine, as_follow_up
from dev3d_desktop.ui.model.run_commands import RunCommands
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.pages.diff import DiffView, parse
from dev3d_desktop.ui.pages.proof import ProofView
from dev3d_desktop.ui.panels.panel import Panel
from dev3d_desktop.ui.panels.run_cards import check_text, check_title, outcome, standing

_LEXERS_LOADED_AHEAD = 20
_MORE = ("open_editor", "open_terminal", "open_copy", "update", "branch", "check", "export_markdown", "export_json")
_FILE_FACTS: list[Column[FileDiff]] = [
    Column("", lambda file: file.kind, 72, lambda _: colours().faint),
    Column("", lambda file: f"+{file.added}", 64, lambda _: colours().good),
    Column("", lambda file: f"−{file.removed}", 64, lambda _: colours().bad),
]


class ReviewPage(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self.verdict = label(wrap=True)
        self.proof = ProofView()
        self._applied: set[str] = set()
        columns: list[Column[FileDiff]] = [
            Column("", lambda file: file.path),
            Column("", lambda file: "✓ applied" if file.path in self._applied else "", 84, lambda _: colours().link),
        ]
        self.files = Table("Changed files", columns + _FILE_FACTS)
        self.diff = DiffView()
        self.output = Verbatim("The check's output")
        self.comment = line_edit("Comment on the selected line")
        self.send_back = button("Send back", self._on_send_back)
        self.apply_file = button("Apply this file", self._on_apply_file)
        discard = action_button(actions["discard"], "Discard…")
        # Only the first of these comes and goes, so that none slides under the pointer.
        self.buttons = {
            "accept": action_button(actions["accept"], "Accept test edits"),
            "undo": action_button(actions["undo"], "Undo"),
            "apply": action_button(actions["apply"], "Apply", "primary"),
        }
        more = icon_button("more", "More to do with this change", None)
        menu = QMenu(self)
        menu.addActions([actions[name] for name in _MORE])
        more.clicked.connect(lambda: menu.popup(more.mapToGlobal(more.rect().bottomLeft())))
        split = self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=GAP)
        self.files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.files.setMinimumHeight(ROW_HEIGHT + 4)
        split.addWidget(self.files)
        split.addWidget(self.diff)
        split.setStretchFactor(1, 1)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Change or check")
        self.tabs.addTab(
            framed(column(GAP, split, row(self.comment, self.send_back, self.apply_file), grow=split)), "Change"
        )
        self.tabs.addTab(framed(column(GAP, self.output)), "Check")
        self._body = framed(
            column(
                self.verdict, self.proof, self.tabs, row(more, discard, None, *self.buttons.values()), grow=self.tabs
            )
        )
        self._empty = empty_state(
            "Nothing to review", "A run's change shows here. Your folder stays as it is until you apply it."
        )
        self.setLayout(column(self._body, self._empty))
        self._lines: dict[str, list[DiffLine]] = {}
        self._loaded: tuple[str, str, str] | None = None
        self.files.moved.connect(self._on_file_picked)
        self.diff.moved.connect(self._on_line_picked)
        self.diff.opened.connect(self.comment.setFocus)
        self.diff.typed.connect(self._begin_comment)
        self.comment.textEdited.connect(self._on_comment)
        self.comment.returnPressed.connect(self.diff.setFocus)
        bench.returned.connect(self._on_returned)

    def refresh(self) -> None:
        commands = RunCommands.of(self.bench)
        has_change = bool(commands and commands.run.head != commands.run.base and commands.run.last_move != "discarded")
        self._body.setVisible(has_change)
        self._empty.setVisible(not has_change)
        if not commands or commands.run.last_move == "discarded":
            return
        run = commands.run
        title, look = outcome(run.status, run.result)
        say(self.verdict, dotted(title, standing(run), requoted(run.result.summary[:300]) if run.result else ""), look)
        self.proof.show_verdict(run.proof)
        self._mark_lines()
        newest_first = [f"{check_title(check)}\n{check_text(check)}" for check in reversed(run.checks)]
        self.output.display("\n\n".join(newest_first) or "No check has run.")
        self.buttons["accept"].setVisible(commands.can_accept)
        self._applied = commands.applied_files
        self.files.viewport().update()
        self._enable_apply_file()
        comments = len(self._own_comments)
        self.send_back.setText(f"Send back {counted(comments, 'comment')}" if comments else "Send back")
        self.send_back.setEnabled(bool(comments) and (commands.live or commands.can_follow_up))
        if run.base and (wanted := (run.id, run.base, run.head)) != self._loaded:
            if not self._loaded or self._loaded[0] != run.id:
                self.files.empty = "Reading the change…"
                self._show_files([], {})
            self._loaded = wanted
            self.bench.tasks.spawn(self._load(commands))

    async def _load(self, commands: RunCommands) -> None:
        wanted = self._loaded
        files = await commands.diff()
        lines = await asyncio.to_thread(_prepared, files)
        if wanted == self._loaded:
            self.files.empty = "Nothing has changed."
            self._show_files(files, lines)

    def _show_files(self, files: list[FileDiff], lines: dict[str, list[DiffLine]]) -> None:
        self._lines = lines
        paths = [file.path for file in files]
        if len(files) != len(self.files.rows):
            self._split.setSizes([min(len(files), 6) * ROW_HEIGHT + 4, self._split.height()])
        self.files.display(files)
        self.files.go_to(paths.index(self.diff.path) if self.diff.path in paths else 0)
        self._on_file_picked()

    def _on_file_picked(self) -> None:
        path = self.files.current.path if self.files.current else ""
        self.diff.show_lines(path, self._lines.get(path, []))
        self._mark_lines()
        self._on_line_picked()
        self._enable_apply_file()

    def _enable_apply_file(self) -> None:
        commands = RunCommands.of(self.bench)
        file = self.files.current
        self.apply_file.setVisible(len(self.files.rows) > 1)
        self.apply_file.setEnabled(bool(commands and commands.can_apply and file and file.path not in self._applied))

    def _on_apply_file(self) -> None:
        if (commands := RunCommands.of(self.bench)) and (file := self.files.current):
            self.bench.tasks.spawn(run_dialogs.apply(self, self.bench, commands, [file.path]))

    @property
    def _own_comments(self) -> Comments:
        opened = self.bench.current
        run = self.bench.run
        return opened.comments.setdefault(run.id, {}) if opened and run else {}

    def _on_line_picked(self) -> None:
        line = self.diff.current
        usable = bool(line and line.sign != "@")
        self.comment.setEnabled(usable)
        self.comment.setText(self._own_comments.get((self.diff.path, line), "") if line else "")
        self.comment.setPlaceholderText(
            f"Comment on line {line.number}" if line and usable else "Select a line to comment on it"
        )

    def _begin_comment(self, typed: str) -> None:
        if self.comment.isEnabled():
            self.comment.setFocus()
            self.comment.insert(typed)

    def _on_comment(self, text: str) -> None:
        if line := self.diff.current:
            self._own_comments[self.diff.path, line] = text
            if not text.strip():
                del self._own_comments[self.diff.path, line]
            self._mark_lines()
            self.bench.touch()

    def _mark_lines(self) -> None:
        proof = self.bench.run.proof if self.bench.run else None
        self.diff.unrun = frozenset(proof.unrun_lines.get(self.diff.path, ()) if proof and proof.acceptable else ())
        self.diff.commented = {line for path, line in self._own_comments if path == self.diff.path}
        self.diff.viewport().update()

    def _on_send_back(self) -> None:
        if commands := RunCommands.of(self.bench):
            self.bench.tasks.spawn(self._send_back(commands, self._own_comments))

    async def _send_back(self, commands: RunCommands, comments: Comments) -> None:
        await commands.tell(as_follow_up(comments))
        comments.clear()
        self._on_file_picked()
        self.bench.wants.emit("run", "")

    def _on_returned(self) -> None:
        """The user may be coming back from editing the run's copy."""
        if self._loaded:
            self._loaded = (self._loaded[0], "", "")
            self.bench.touch()


def _prepared(files: list[FileDiff]) -> dict[str, list[DiffLine]]:
    for file in files[:_LEXERS_LOADED_AHEAD]:
        lexer_for(file.path)  # slow the first time, which should not be while painting
    return {file.path: parse(file.patch) for file in files}
