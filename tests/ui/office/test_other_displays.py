"""Displays that are set up before Qt starts need a process of their own."""

import json
import os
import subprocess
import sys
from unittest.mock import patch

import pytest

from tests.office.staging import Stage

VISITOR = """
import json, time
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.office.view import OfficeView
from tests.office.pointing import person_position
from tests.office.staging import SCENES, Stage

application = create_application()
view, chosen, frames = OfficeView(), [], []
view.selected.connect(chosen.append)
view.first_frame.connect(lambda: frames.append(1))
view.resize(701, 481)
view.show()
while not frames:
    QTest.qWait(20)
view.pacer.stop()
stage = Stage(13, view)
SCENES["approval"](stage)
view.set_dark(True)
view.set_reduced_motion(True)
view.go_to_longest_waiting()
view.reset_camera()
stage.wait(0.5)
for role_id in stage.floor.people:
    QTest.mouseClick(view.surface, Qt.MouseButton.LeftButton, pos=person_position(view, role_id))
picture = view.grab().toImage()
print(json.dumps({
    "notice": view.notice.text() if view.notice.isVisible() else "",
    "all_clicked": chosen == ["platform-engineer", *stage.floor.people],
    "corners": [picture.pixelColor(x, y).name() for x, y in [(0, 0), (picture.width() - 1, picture.height() - 1)]],
    "tag_ratio": view.surface.overlay.labels[0].picture.devicePixelRatio(),
}))
"""


@pytest.fixture
def visit(qapp, pytestconfig):
    def run(**variables):
        command, environment = [sys.executable, "-c", VISITOR], os.environ | variables
        done = subprocess.run(
            command, env=environment, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=150
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_at_scale_one_and_a_half_the_view_is_filled_tags_are_sharp_and_clicks_land(visit):
    assert visit(QT_SCALE_FACTOR="1.5") == {
        "notice": "",
        "all_clicked": True,
        "corners": ["#1c1b1f"] * 2,
        "tag_ratio": 1.5,
    }


def test_without_opengl_the_view_says_why_and_every_method_works(visit):
    seen = visit(QT_QPA_PLATFORM="minimal")
    assert "no OpenGL 3.3 context" in seen["notice"]
    assert seen["all_clicked"]


def test_a_driver_that_fails_later_leaves_its_reason(qtbot, live_view):
    with patch.object(live_view.canvas.renderer, "draw", side_effect=RuntimeError("<b>out of memory</b>")):
        stage = Stage(13, live_view)
        qtbot.waitUntil(live_view.notice.isVisible, timeout=30_000)
    stage.ask("cto")
    live_view.go_to_longest_waiting()
    assert "<b>out of memory</b>" in live_view.notice.text()
    assert live_view.scene.selected == "cto"
