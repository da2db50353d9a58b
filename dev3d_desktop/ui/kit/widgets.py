"""Small widgets and layouts. Labels made here never read their text as markup."""

from collections.abc import Awaitable, Callable, Sequence

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QPainter, QPaintEvent, QResizeEvent, QTextOption, QWheelEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QVBoxLayout,
    QWidget,
)

from dev3d_desktop.ui.kit.theme import monospace, set_icon
from dev3d_desktop.ui.kit.words import requoted, revealed, tooltip

GAP = 8
MARGIN = 12
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)

Part = QWidget | QLayout | int | None
"""A number is a space of that size, and None takes up the slack."""


def set_look(widget: QWidget, look: str) -> None:
    if widget.property("look") != look:
        widget.setProperty("look", look)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
            QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))  # or the old padding stays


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
            chosen, self._options = self.value, list(options)
            with QSignalBlocker(self):
                self.clear()
                for value, title in options:
                    self.addItem(title, value)
                self.choose(chosen)

    def choose(self, value: str) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past must not change a setting

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, self.width() - 34
        )
        painter = QStylePainter(self)
        painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
        painter.end()


class Verbatim(QPlainTextEdit):
    """Commands and output, character for character."""

    def __init__(self, name: str, text: str = "") -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFont(monospace())
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._text = ""
        self.display(text)

    def display(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setPlainText(revealed(text.replace("\r\n", "\n")))


class WholeVerbatim(Verbatim):
    """Grows instead of scrolling, so that no part of the text can hide below the fold."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__(name, text)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        document = self.document()
        blocks = map(document.findBlockByNumber, range(self.blockCount()))
        self.setFixedHeight(
            round(sum(document.documentLayout().blockBoundingRect(each).height() for each in blocks)) + 12
        )


class Composer(QPlainTextEdit):
    """A few lines to type in. Enter sends, and Shift+Enter starts a new line."""

    submitted = Signal()

    def __init__(self, name: str, hint: str = "") -> None:
        super().__init__(placeholderText=hint, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    @property
    def text(self) -> str:
        return self.toPlainText().strip()

    async def hand_over(self, send: Callable[[str], Awaitable[object]]) -> None:
        """Empties the box at once, so that nothing is sent twice, and puts the text back if it is refused."""
        if text := self.text:
            self.clear()
            try:
                await send(text)
            except Exception:
                self.setPlainText(f"{text}\n{self.text}".strip())
                raise

    def sizeHint(self) -> QSize:
        lines = min(max(2, self.document().lineCount()), 7)
        return QSize(200, lines * self.fontMetrics().lineSpacing() + 16)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, self.sizeHint().height())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.submitted.emit()
        else:
            super().keyPressEvent(event)


def row(*parts: Part, gap: int = GAP, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, gap, margin, grow)


def column(*parts: Part, gap: int = GAP, margin: int = 0, grow: Part = None) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, gap, margin, grow)


def framed(layout: QLayout, look: str = "") -> QFrame:
    frame = QFrame()
    set_look(frame, look)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(framed(layout))
    return area


def empty_state(title: str, hint: str) -> QFrame:
    lines = label(title, "strong", wrap=True), label(hint, "faint", wrap=True)
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return framed(column(None, *lines, None, margin=2 * MARGIN))


def _fill(layout: QBoxLayout, parts: Sequence[Part], gap: int, margin: int, grow: Part) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout
