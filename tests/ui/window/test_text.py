import re
from pathlib import Path

import pytest
from PySide6.QtGui import QImage

import dev3d_desktop.ui
from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.office.data import palette
from dev3d_desktop.ui.kit import markup
from dev3d_desktop.ui.kit.cards import Card, CardView
from dev3d_desktop.ui.kit.text_boxes import Verbatim
from dev3d_desktop.ui.kit.words import tooltip
from dev3d_desktop.ui.office.cards import Bubble, Style, Tag, bubble_card
from dev3d_desktop.ui.pages.diff import parse
from dev3d_desktop.workspace.project import Project
from tests.ui.window.blocking import watching_for_blocking_calls
from tests.ui.window.looks import MARKED_UP, assert_loads_nothing, document_of


@pytest.mark.parametrize("render", [markup.markdown, markup.text, markup.code, markup.message, tooltip])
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


def test_a_bubble_draws_markup_as_characters_and_no_image(tmp_path):
    def bubble(text):
        speaker = Tag("Ada", "talking", "", "", selected=False, hovered=False)
        return bubble_card(Bubble(speaker, text), Style(palette().themes["light"], 1, 11))

    green = QImage(40, 40, QImage.Format.Format_RGB32)
    green.fill(0xFF00FF00)
    green.save(str(tmp_path / "a.png"))
    drawn = bubble(f'<img src="{tmp_path}/a.png"> ![a](file://{tmp_path}/a.png)')
    assert 0xFF00FF00 not in {drawn.pixel(x, y) for x in range(drawn.width()) for y in range(drawn.height())}
    assert bubble("<i></i><b>loud</b>").width() > bubble("loud").width() + 50


def test_a_blocking_call_on_the_loop_is_noticed(tmp_path):
    with watching_for_blocking_calls(tmp_path) as calls:
        write_atomically(tmp_path / "file", b"")
        Project(tmp_path, tmp_path / "data", ()).visible_files()
    assert {"open", "os.rename", "Popen.wait"} <= {each.split()[0] for each in calls}
