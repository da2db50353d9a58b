import re
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTextEdit,
    QWidget,
)

import dev3d_desktop.ui
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.widgets import Verbatim
from dev3d_desktop.ui.kit.words import tooltip
from dev3d_desktop.ui.pages.diff import parse
from tests.support.model_server import call, say
from tests.ui.window.sample import FIXED
from tests.ui.window.user import at_the_window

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


@pytest.mark.parametrize("render", [markup.markdown, markup.text, markup.code, tooltip])
def test_markup_from_a_model_stays_text(render):
    document = document_of(render(MARKED_UP))
    assert document.toPlainText().strip() == MARKED_UP
    assert_loads_nothing(document)


def test_markdown_keeps_web_links_and_colours_code_but_shows_no_image():
    html = markup.markdown(
        "[docs](https://example.invalid) ![pic](https://example.invalid/a.png)\n```python\ndef f(): ...\n```"
    )
    assert '<a href="https://example.invalid">' in html
    assert re.search(r'color:#\w+">def<', html)
    assert_loads_nothing(document_of(html))


def test_invisible_characters_in_a_command_are_spelled_out():
    assert Verbatim("Command", "ls \u202egnp.a\x1b[2K").toPlainText() == r"ls \u202egnp.a\x1b[2K"


def test_cards_can_change_grow_and_shrink():
    view = CardView("Cards")
    for texts in (["a1", "b1"], ["a2", "b1", "c1"], ["a2", "c2"], [], ["d1"]):
        view.display([Card(text[0], markup.line(markup.text(text))) for text in texts])
        assert view.toPlainText().split() == texts


def test_a_diff_is_numbered_and_a_removed_comment_is_not_taken_for_a_header():
    patch = "diff --git a/q b/q\n--- a/q\n+++ b/q\n@@ -7,2 +9,2 @@\n same\n--- note\n+new\n"
    assert [(line.sign, line.number, line.text) for line in parse(patch)[1:]] == [
        (" ", 9, "same"),
        ("-", 8, "-- note"),
        ("+", 10, "new"),
    ]


def test_no_source_starts_a_nested_event_loop():
    nested = re.compile(r"\.exec_?\(|processEvents|QMessageBox|QInputDialog|QFileDialog\.get|\.setMenu\(")
    sources = list(Path(dev3d_desktop.ui.__file__).parent.rglob("*.py"))
    assert sources
    assert not [file.name for file in sources if nested.search(file.read_text(encoding="utf-8"))]


def assert_plain_and_named(root):
    for widget in root.findChildren(QWidget):
        if not widget.isVisible() or widget.objectName().startswith("qt_"):
            continue
        if isinstance(widget, QLabel):
            assert widget.textFormat() == Qt.TextFormat.PlainText, widget.text()
        if isinstance(widget, QTextEdit):
            assert_loads_nothing(widget.document())
        assert_loads_nothing(document_of(widget.toolTip()))
        if isinstance(widget, CONTROLS) and not isinstance(widget, QScrollBar | QHeaderView):
            assert widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()), widget


async def test_every_page_and_dialog_keeps_text_plain_and_names_its_controls(project, server, script):
    script.chat = MARKED_UP
    script.build = [call("write_file", path="calc.py", content=f"{FIXED}# {MARKED_UP}\n"), say(MARKED_UP)]
    async with at_the_window(project) as user:
        window = user.window
        await user.starts(MARKED_UP)
        await user.sees_the_run("Done, verified")
        await user.clicks_link(window.run.transcript, "calc.py")
        await user.reads(window.run.transcript, f"# {MARKED_UP}")
        assert window.run.transcript.toPlainText().count(MARKED_UP) >= 3
        await user.clicks_in_org_chart("backend-dev-1")
        await user.reads(window.person.details, "<b>loud</b>")
        await user.presses("Ctrl+M")
        await user.types("Direct message", "Hello", enter=True)
        await user.reads(window.chat.transcript, MARKED_UP)
        for keys in ("Ctrl+2", "Ctrl+3", "Ctrl+4", "Ctrl+6", "Ctrl+7", "Ctrl+Shift+R", "Ctrl+Shift+L"):
            await user.presses(keys)
            assert_plain_and_named(window)
        for words, title in {
            "settings": "Settings",
            "pipelines": "Pipelines",
            "edit this": "Edit ",
            "inspect": "Why",
        }.items():
            await user.jumps_to(f"action {words}")
            dialog = await user.dialog(title)
            for tab in range(dialog.tabs.count() if hasattr(dialog, "tabs") else 0):
                await user.opens_tab(dialog.tabs.tabText(tab), dialog)
                assert_plain_and_named(dialog)
            assert_plain_and_named(dialog)
            assert dialog.width() <= 1280 and dialog.height() <= 680
            await user.finishes("Close" if title == "Why" else "Cancel")
