"""The box for a brief, which completes `@file`."""

import re
from functools import cached_property

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QCompleter

from dev3d_desktop.ui.kit.text_boxes import Composer
from dev3d_desktop.ui.kit.widgets import ENTER_KEYS

_MENTION = re.compile(r"(?:^|\s)@(\S*)$")
_KEYS_OF_THE_LIST = (*ENTER_KEYS, Qt.Key.Key_Tab, Qt.Key.Key_Escape)


class MentionEditor(Composer):
    files_wanted = Signal()

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(name, hint)
        self._files = QStringListModel(self)

    @cached_property
    def completer(self) -> QCompleter:
        completer = QCompleter(self._files, self)
        completer.setWidget(self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.activated.connect(self._insert)
        return completer

    def offer_files(self, files: list[str]) -> None:
        self._files.setStringList(files)
        self._suggest()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completer.popup()
        if popup and popup.isVisible() and event.key() in _KEYS_OF_THE_LIST:
            event.ignore()
            return
        super().keyPressEvent(event)
        if event.text() == "@" or (self._typed is not None and not self._files.rowCount()):
            self.files_wanted.emit()
        if event.text():
            self._suggest()

    @property
    def _typed(self) -> str | None:
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
        found = _MENTION.search(cursor.selectedText())
        return found[1] if found else None

    def _suggest(self) -> None:
        typed = self._typed
        popup = self.completer.popup()
        assert popup
        if typed is None:
            popup.hide()
            return
        self.completer.setCompletionPrefix(typed)
        self.completer.complete(self.rect())
        popup.setCurrentIndex(self.completer.completionModel().index(0, 0))

    def _insert(self, path: str) -> None:
        cursor = self.textCursor()
        for _ in self._typed or "":
            cursor.deletePreviousChar()
        cursor.insertText(f"{path} ")
        self.setTextCursor(cursor)
