"""How much is drawn, and when. Counted, never timed."""

from unittest.mock import patch

from PySide6.QtTest import QSignalSpy

from dev3d_desktop.domain import events as ev
from tests.office.staging import Stage


def draw_calls(view):
    from OpenGL import GL  # only after the application has chosen its platform

    with patch.object(GL, "glDrawElementsInstanced", wraps=GL.glDrawElementsInstanced) as draw:
        view.canvas.grabFramebuffer()
    return draw.call_count


def test_draw_calls_do_not_depend_on_headcount_and_furniture_is_drawn_only_when_the_view_changes(view):
    counts = []
    for headcount in (13, 200):
        stage = Stage(headcount, view)
        stage.work("ceo")
        stage.wait(2)
        first = draw_calls(view)
        stage.wait(0.1)
        still = draw_calls(view)
        view.scene.camera.orbit(0.2, 0)
        stage.wait(0.1)
        counts.append((first, draw_calls(view), still))
    assert counts[0] == counts[1]
    assert counts[0][0] > counts[0][1] > counts[0][2] > 0


def test_a_hidden_office_draws_nothing_and_catches_up_when_shown(qtbot, live_view):
    stage = Stage(13, live_view)
    stage.work("ceo")
    frames = QSignalSpy(live_view.canvas.frameSwapped)
    qtbot.waitUntil(lambda: frames.count() > 3, timeout=30_000)
    live_view.hide()
    with patch.object(live_view.scene, "advance") as advance:
        stage.ask("cto")
        stage.say("cto", "Nobody is looking.")
        qtbot.wait(400)
    assert not advance.called
    live_view.show()
    qtbot.waitUntil(lambda: live_view.surface.overlay.counts["blocked"] == 1, timeout=30_000)
    assert not live_view.scene.storey.remarks


def test_with_reduced_motion_only_news_draws_a_frame(qtbot, live_view):
    live_view.set_reduced_motion(True)
    stage = Stage(13, live_view)
    stage.work("ceo")
    overlay = live_view.surface.overlay
    qtbot.waitUntil(lambda: overlay.counts.get("working") == 1 and not live_view.scene.view_is_moving, timeout=30_000)
    with patch.object(live_view.scene, "advance", wraps=live_view.scene.advance) as advance:
        for _ in range(1000):
            stage.emit(ev.Streamed, turn_id="ceo", employee="ceo", kind="text", text="token")
        qtbot.wait(400)
        assert not advance.called
        stage.emit(ev.Streamed, turn_id="ceo", employee="ceo", kind="activity", text="loading the model")
        qtbot.waitUntil(lambda: overlay.labels[0].content.activity == "loading the model", timeout=30_000)
        assert advance.call_count == 1


def test_a_closed_floor_gives_back_its_textures(view, stage):
    from OpenGL import GL

    def textures():
        view.canvas.grabFramebuffer()
        view.canvas.makeCurrent()
        return sum(bool(GL.glIsTexture(name)) for name in range(1, 2000))

    one_floor = textures()
    view.set_floors([Stage(5, name="below").floor, stage.floor], 1)
    stage.wait(1)
    assert textures() > one_floor
    view.set_floors([stage.floor], 0)
    stage.wait(1)
    assert textures() == one_floor
