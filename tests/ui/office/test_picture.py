import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QLabel, QMainWindow

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import STATUS_COLOURS
from dev3d_desktop.domain.routes import Catalog
from dev3d_desktop.ui.office.cards import Bubble
from dev3d_desktop.ui.office.overlay import MOST_TAGS
from dev3d_desktop.ui.office.whiteboard import writing_for
from tests.office.pointing import person_position
from tests.office.staging import Stage
from tests.ui.office.pixels import count_of, on_screen, rendered

WHO = "qa-lead"
CAUSES = {
    "idle": lambda stage: None,
    "offline": lambda stage: stage.emit(ev.CatalogChanged, catalog=Catalog()),
    "error": lambda stage: stage.finish(WHO, "failed", "no reply"),
    "thinking": lambda stage: stage.think(WHO),
    "working": lambda stage: stage.work(WHO),
    "talking": lambda stage: stage.meet(WHO),
    "blocked": lambda stage: stage.ask(WHO),
}


def label_of(view, role_id):
    return next(label for label in view.surface.overlay.labels if label.role_id == role_id)


@pytest.mark.parametrize("dark", [False, True])
def test_each_status_shows_its_own_colour_on_the_person_and_is_counted(view, stage, dark):
    assert CAUSES.keys() == STATUS_COLOURS.keys()
    view.set_dark(dark)
    view.scene.follow(WHO)
    view.scene.camera.orbit(0, 0.1)
    for status, cause in CAUSES.items():
        cause(stage)
        stage.wait(4.5)
        head = person_position(view, WHO)
        body = rendered(view)[head.y() : head.y() + 70, head.x() - 30 : head.x() + 30]
        assert [each for each, colour in STATUS_COLOURS.items() if count_of(colour, body) > 15] == [status]
        assert view.surface.overlay.counts[status] == {"idle": 13, "offline": 13}.get(status, 1)


def test_the_selection_is_ringed(view, stage):
    view.scene.follow(WHO)
    stage.wait(2)
    before = count_of(view.scene.theme.accent, rendered(view))
    view.select(WHO)
    stage.wait(0.1)
    assert count_of(view.scene.theme.accent, rendered(view)) > before + 200


def test_themes_match_the_window(view, stage):
    for dark, background in ((True, "#1c1b1f"), (False, "#f4f1ec")):
        view.set_dark(dark)
        assert count_of(background, rendered(view)[:10, :10]) == 100


def test_the_picture_survives_floating_docks_and_a_move_to_another_window(qtbot, view, stage):
    view.set_reduced_motion(True)
    window, dock = QMainWindow(), QDockWidget()
    qtbot.addWidget(window)
    dock.setWidget(QLabel("panel"))
    window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
    view.setFixedSize(700, 480)
    view.pacer.start()
    stage.wait(1)
    expected = rendered(view)

    def is_on_screen():
        shown = on_screen(window)[:480, :700]
        # All but the tags and the legend, and those are there too.
        return 0.8 < (np.abs(shown - expected).max(axis=-1) < 3).mean() < 0.97

    window.setCentralWidget(view)
    window.show()
    for floating in (False, True, False):
        dock.setFloating(floating)
        dock.move(900, 0)
        qtbot.waitUntil(is_on_screen, timeout=20_000)
    view.setParent(None)  # the fixture closes it


def test_tags_show_the_activity_and_tier_and_bubbles_the_speech(view, stage):
    stage.work(WHO, "editing auth.py", "strong")
    stage.say("cto", "<b>Ship</b> it")
    stage.wait(0.1)
    assert label_of(view, WHO).content[:4] == ("Quinn", "working", "editing auth.py", "strong")
    assert label_of(view, "cto").content.text == "<b>Ship</b> it"


@pytest.mark.parametrize(
    "text", ["x" * 100_000, "word " * 5000, "\x00\x1b[31m\u202e\n\t<img src=x>", "語" * 300, "a\u0301" * 300]
)
def test_any_text_fits_its_label(view, stage, text):
    stage.work(WHO, text)
    stage.say("cto", text)
    stage.wait(0.1)
    assert isinstance(label_of(view, "cto").content, Bubble)
    for role_id in (WHO, "cto"):
        box = label_of(view, role_id).box
        assert box.width() < 260
        assert box.height() < 110


def test_in_a_crowd_whoever_needs_the_user_keeps_their_tag(view):
    stage = Stage(200, view)
    for role_id in stage.floor.people:
        stage.work(role_id)
    stage.ask("hire-199")
    stage.wait(0.3)
    assert label_of(view, "hire-199").content.status == "blocked"
    assert 8 < len(view.surface.overlay.labels) <= MOST_TAGS


def test_the_whiteboard_shows_the_stages_and_spend(view, stage):
    view.set_reduced_motion(True)
    stage.wait(0.3)
    blank = rendered(view)
    stage.reach("debate")
    stage.think("ceo")
    stage.finish("ceo")
    stage.wait(0.1)
    writing = writing_for(stage.floor.run)
    assert writing[:2] == ("Debate", "$0.07")
    assert writing.stages[1:4] == (("plan", "done"), ("debate", "running"), ("architect", "waiting"))
    changed = np.argwhere((rendered(view) != blank).any(axis=-1))[:, ::-1]
    middle = view.scene.camera.project(view.scene.storey.board_corners).mean(axis=0)
    assert len(changed) > 500
    assert np.abs(changed - middle).max() < 70
