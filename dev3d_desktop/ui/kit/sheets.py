"""Dialogs that open without a nested event loop, which qasync cannot survive."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLayout, QWidget
from shiboken6 import isValid

from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.ui.kit.forms import Form, retitled
from dev3d_desktop.ui.kit.layouts import MARGIN, column, row
from dev3d_desktop.ui.kit.tasks import Tasks, Work
from dev3d_desktop.ui.kit.widgets import button, label, say


class Sheet(QDialog):
    """A title, a body and buttons. A refusal shows inside it, and leaves it open with what was typed."""

    def __init__(self, parent: QWidget, tasks: Tasks, title: str, width: int = 460) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.tasks = tasks
        self._working = False
        self.fault = label(look="bad", wrap=True)
        self.finished.connect(lambda: tasks.cancel(self))

    def present(self, body: QLayout, verb: str = "", act: Callable[[], Work] | None = None, *extras: QWidget) -> None:
        buttons = self.buttons = [button("Cancel" if act else "Close", self.reject)]
        if act:
            buttons.append(button(verb, lambda: self.tasks.spawn(self._carry_out(act), self.complain), "primary"))
        title = label(self.windowTitle(), "title", wrap=True)
        self.setLayout(column(title, body, self.fault, row(*extras, None, *buttons), gap=MARGIN, margin=16, grow=body))
        buttons[-1].setDefault(True)
        self.fault.hide()
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))
        self.open()

    def attempt(self, work: Work) -> None:
        """The work is given up if the sheet closes, or tries something else."""
        self.fault.hide()
        self.tasks.spawn(work, self.complain, replacing=self)

    def complain(self, message: str) -> None:
        if isValid(self):
            titles = {key: title for form in self.findChildren(Form) for key, title in form.titles.items()}
            say(self.fault, retitled(message, titles))
        else:
            self.tasks.refused.emit(message)

    async def _carry_out(self, act: Callable[[], Work]) -> None:
        """Once at a time, and to its end even if the sheet is closed meanwhile."""
        if self._working:
            return
        self._working = True
        try:
            await act()
        finally:
            self._working = False
        if isValid(self):
            self.accept()


def confirm(parent: QWidget, tasks: Tasks, title: str, text: str, verb: str, act: Callable[[], Work]) -> None:
    Sheet(parent, tasks, title).present(column(label(text, wrap=True)), verb, act)


def choose_folder(parent: QWidget, chosen: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, "Open a project folder", chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.open()


def save_as(parent: QWidget, tasks: Tasks, name: str, text: str) -> None:
    async def write(path: Path) -> None:
        try:
            await asyncio.to_thread(write_atomically, path, text.encode())
        except OSError as error:
            raise UserError(f"{path} could not be written: {error.strerror}.") from error

    dialog = _file_dialog(parent, "Export", lambda path: tasks.spawn(write(path)))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    dialog.open()


def _file_dialog(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, str(Path.home()))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    # As a path is typed, Qt's own dialog can leave a folder on the way to it selected, and then skips `fileSelected`.
    dialog.filesSelected.connect(lambda names: names and chosen(Path(names[-1])))
    return dialog
