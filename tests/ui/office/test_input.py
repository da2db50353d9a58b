from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.office.pointing import person_position
from tests.office.staging import LEADS
from tests.ui.office.pixels import rendered

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
NO_KEYS, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier
MIDDLE, CORNER = QPoint(350, 240), QPoint(5, 5)


@pytest.fixture
def chosen(view):
    signalled = []
    view.selected.connect(signalled.append)
    return signalled


def drag(qtbot, view, button, by):
    qtbot.mousePress(view.surface, button, pos=MIDDLE)
    qtbot.mouseMove(view.surface, MIDDLE + by)
    qtbot.mouseRelease(view.surface, button, pos=MIDDLE + by)


def scroll(view, pixels, angle, phase):
    at = QPointF(MIDDLE)
    QApplication.sendEvent(
        view.surface, QWheelEvent(at, at, pixels, angle, Qt.MouseButton.NoButton, NO_KEYS, phase, False)
    )


def pinch(view, amount):
    at, zoom = QPointF(MIDDLE), Qt.NativeGestureType.ZoomNativeGesture
    device = QPointingDevice.primaryPointingDevice()
    QApplication.sendEvent(view.surface, QNativeGestureEvent(zoom, device, 2, at, at, at, amount, QPointF()))


@pytest.mark.parametrize("meeting", [(), LEADS])
def test_everyone_can_be_clicked_from_several_angles(qtbot, view, stage, chosen, meeting):
    stage.meet(*meeting)
    stage.wait(3)
    for turn in (QPoint(0, 0), QPoint(200, 40), QPoint(280, -60), QPoint(260, 130)):
        drag(qtbot, view, LEFT, turn)
        stage.wait(1)
        chosen.clear()
        for role_id in stage.floor.people:
            point = person_position(view, role_id)
            assert view.scene.person_at(point.x(), point.y()) == role_id
            qtbot.mouseClick(view.surface, LEFT, pos=point)
        assert chosen == list(stage.floor.people)
        assert len(view.surface.overlay.labels) == 13
        assert not any(one.box.intersects(other.box) for one, other in combinations(view.surface.overlay.labels, 2))


def test_hovering_lightens_the_very_pixel_under_the_pointer(view, stage):
    view.set_reduced_motion(True)
    stage.wait(0.3)
    before = rendered(view)
    for role_id in ("ceo", "ui-designer", "backend-dev-1"):
        point = person_position(view, role_id)
        QTest.mouseMove(view.windowHandle(), point)  # unlike a widget's, this leaves the real pointer where it is
        assert view.scene.hovered == role_id
        stage.wait(0.1)
        assert rendered(view)[point.y(), point.x()].sum() > before[point.y(), point.x()].sum()


def test_a_tag_selects_and_empty_space_deselects(qtbot, view, stage, chosen):
    label = view.surface.overlay.labels[3]
    qtbot.mouseClick(view.surface, LEFT, pos=label.box.center().toPoint())
    qtbot.mouseClick(view.surface, LEFT, pos=CORNER)
    assert chosen == [label.role_id, ""]


def test_neither_a_drag_nor_the_program_signals_a_selection(qtbot, view, stage, chosen):
    view.select("cto")
    drag(qtbot, view, LEFT, QPoint(60, 0))
    assert (chosen, view.scene.selected) == ([], "cto")


MOVES = {
    "drag": ("orbit", lambda qtbot, view: drag(qtbot, view, LEFT, QPoint(90, 0))),
    "right drag": ("pan", lambda qtbot, view: drag(qtbot, view, RIGHT, QPoint(90, 0))),
    "wheel": ("zoom", lambda _, view: scroll(view, QPoint(), QPoint(0, 240), Qt.ScrollPhase.NoScrollPhase)),
    "two fingers": ("pan", lambda _, view: scroll(view, QPoint(50, 0), QPoint(100, 0), Qt.ScrollPhase.ScrollUpdate)),
    "pinch": ("zoom", lambda _, view: pinch(view, 0.4)),
    "arrow": ("orbit", lambda qtbot, view: qtbot.keyClick(view.surface, Qt.Key.Key_Left)),
    "shift arrow": ("pan", lambda qtbot, view: qtbot.keyClick(view.surface, Qt.Key.Key_Left, SHIFT)),
    "plus": ("zoom", lambda qtbot, view: qtbot.keyClick(view.surface, Qt.Key.Key_Plus)),
}


def test_each_gesture_moves_the_camera_its_own_way_and_home_undoes_it(qtbot, view, stage):
    camera = view.scene.camera
    eye, up, scale = camera.eye, camera.up, camera.pixels_per_metre
    for name, (expected, move) in MOVES.items():
        move(qtbot, view)
        stage.wait(1.2)
        turned, closer = not np.allclose(camera.up, up), camera.pixels_per_metre > scale * 1.2
        assert np.linalg.norm(camera.eye - eye) > 1, name
        assert ("orbit" if turned else "zoom" if closer else "pan") == expected, name
        qtbot.keyClick(view.surface, Qt.Key.Key_Home)
        stage.wait(1.2)
        assert camera.eye == pytest.approx(eye), name


def test_a_double_click_follows_until_the_user_pans(qtbot, view, stage):
    qtbot.mouseDClick(view.surface, LEFT, pos=person_position(view, "qa-lead"))
    stage.meet("qa-lead")
    stage.wait(4)
    assert (person_position(view, "qa-lead") - MIDDLE).manhattanLength() < 40
    drag(qtbot, view, RIGHT, QPoint(120, 0))
    stage.wait(1)
    assert (person_position(view, "qa-lead") - MIDDLE).manhattanLength() > 80


def test_keys_go_to_the_longest_wait_and_step_through_people(qtbot, view, stage, chosen):
    qtbot.keyClick(view.surface, Qt.Key.Key_W)
    stage.ask("ceo", at=2)
    stage.ask("qa-lead", at=1)
    qtbot.keyClick(view.surface, Qt.Key.Key_W)
    stage.wait(1.5)
    assert (person_position(view, "qa-lead") - MIDDLE).manhattanLength() < 50
    qtbot.keyClick(view.surface, Qt.Key.Key_BracketRight)
    qtbot.keyClick(view.surface, Qt.Key.Key_Escape)
    assert chosen == ["qa-lead", "ceo", ""]
