"""What must hold of anything on the screen: it fits, it has a name, and text in it is only text."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QAccessible, QTextDocument
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSlider,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QWidget,
)

from dev3d_desktop.ui.kit.widgets import Elided

MARKED_UP = '<img src="a.png"><b>loud</b> ![pic](file:///a.png) [notes](file:///notes.txt) [act](do:00)'
CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSlider, QComboBox, QLineEdit, QPlainTextEdit, QTextEdit)


def document_of(html):
    document = QTextDocument()
    document.setHtml(html)
    return document


def assert_loads_nothing(document):
    formats = document.allFormats()
    assert not any(each.isImageFormat() for each in formats)
    links = [each.toCharFormat().anchorHref() for each in formats if each.isCharFormat()]
    assert not [link for link in links if link.startswith("file:") or link == "do:00"]


def faults_in(window):
    for widget in window.findChildren(QWidget):
        if not widget.isVisible() or widget.window() is not window or widget.objectName().startswith("qt_"):
            continue
        if isinstance(widget, QTextEdit):
            assert_loads_nothing(widget.document())
        assert_loads_nothing(document_of(widget.toolTip()))
        name = QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            yield f"{name!r} reads markup"
        if isinstance(widget, CONTROLS) and not isinstance(widget, QScrollBar | QHeaderView) and not name:
            yield f"{widget} has no name"
        if _is_squeezed(widget) or _is_out_of_bounds(widget):
            yield f"{name or widget!r} is clipped"


def _is_squeezed(widget):
    if isinstance(widget, QPlainTextEdit) and widget.verticalScrollBarPolicy() == Qt.ScrollBarPolicy.ScrollBarAlwaysOff:
        return widget.verticalScrollBar().maximum() > 0
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.heightForWidth(widget.width()) > widget.height()
    shows_all_or_nothing = isinstance(widget, QLabel | QAbstractButton | QTabBar) and not isinstance(widget, Elided)
    return shows_all_or_nothing and widget.sizeHint().boundedTo(widget.maximumSize()).width() > widget.width()


def _is_out_of_bounds(widget):
    holder = widget.parentWidget()
    scrolls = isinstance(holder.parentWidget(), QAbstractScrollArea)
    return (
        not scrolls and not widget.size().isEmpty() and not QRect(QPoint(), holder.size()).contains(widget.geometry())
    )
