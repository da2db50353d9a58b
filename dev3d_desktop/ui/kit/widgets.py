"""Labels, buttons and choices. Labels made here never read their text as markup."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLabel,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStyleOptionComboBox,
)

from dev3d_desktop.ui.kit.layouts import MARGIN, column, framed
from dev3d_desktop.ui.kit.theme import set_icon, set_look
from dev3d_desktop.ui.kit.words import requoted, tooltip

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def label(text: str = "", look: str = "", *, wrap: bool = False) -> QLabel:
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setText(text)
    set_look(made, look)
    if wrap:
        made.setMinimumWidth(1)  # or one long word widens the whole dock
        made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made


def say(widget: QLabel, text: str, look: str | None = None) -> None:
    """Shows the label only while it has something to say."""
    widget.setText(requoted(text))
    widget.setVisible(bool(text))
    if look is not None:
        set_look(widget, look)


class Elided(QLabel):
    """One line that gives way with an ellipsis, and has the rest in its tooltip."""

    def __init__(self, look: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        set_look(self, look)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text[:400].split()))
        self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def button(text: str, act: Callable[[], object] | None, look: str = "", icon: str = "") -> QPushButton:
    made = QPushButton(text, autoDefault=True)  # so that Enter presses the button that has the focus
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    set_look(made, look)
    if icon:
        set_icon(made, icon)
    if act:
        made.clicked.connect(lambda: act())
    return made


def icon_button(icon: str, name: str, act: Callable[[], object] | None) -> QPushButton:
    made = button("", act, "quiet", icon)
    made.setAccessibleName(name)
    made.setToolTip(name)
    return made


def action_button(action: QAction, text: str = "", look: str = "", icon: str = "") -> QPushButton:
    """Does what a menu item does, and is enabled when that is."""
    made = button(text, action.trigger, look) if text else icon_button(icon, action.iconText(), action.trigger)
    made.setEnabled(action.isEnabled())
    action.enabledChanged.connect(made.setEnabled)
    return made


def line_edit(name: str, hint: str = "") -> QLineEdit:
    made = QLineEdit(placeholderText=hint or name)
    made.setAccessibleName(name)
    return made


class Choice(QComboBox):
    """Picks one of some strings, each shown under a title."""

    def __init__(self, name: str, options: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(7)
        self._options: list[tuple[str, str]] = []
        self.offer(options)

    @property
    def value(self) -> str:
        return str(self.currentData() or "")

    def offer(self, options: Sequence[tuple[str, str]]) -> None:
        if list(options) != self._options:
            chosen = self.value
            self._options = list(options)
            with QSignalBlocker(self):
                self.clear()
                for value, title in options:
                    self.addItem(title, value)
                self.choose(chosen)

    def choose(self, value: str) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past must not change a setting

    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        super().initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, self.width() - 34
        )


def empty_state(title: str, hint: str) -> QFrame:
    lines = label(title, "strong", wrap=True), label(hint, "faint", wrap=True)
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return framed(column(None, *lines, None, margin=2 * MARGIN))
