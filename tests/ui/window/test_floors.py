import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from dev3d_desktop.ui.kit.theme import colours
from tests.support.model_server import ModelServer
from tests.ui.window.sample import make_project
from tests.ui.window.user import at_the_window


async def test_the_first_run_explains_itself_and_notices_a_late_server(home, project, script):
    server = ModelServer(script).configure(home)
    port = server.server_port
    server.server_close()
    async with at_the_window() as user:
        welcome = user.interior.office.welcome
        await user.reads(welcome.found, "In LM Studio")
        with ModelServer(script, port=port):
            await user.reads(welcome.found, "Found box, with 1 model: coder")
            await user.clicks("Open a project folder…")
            await user.picks_path("Open a project", project)
            await user.starts("Fix add")
            await user.sees_the_run("Done, verified")


async def test_the_demo_is_badged_then_replayed_searched_and_exported(tmp_path):
    async with at_the_window() as user:
        interior, bench = user.interior, user.bench
        await user.clicks("Watch the demo")
        await user.reads(interior.header.badge, "Demo: no model")
        await user.sees_the_run("Done, verified")
        live, spent = bench.state, bench.run.spent_usd
        assert all(person.status == "idle" for person in live.people.values())

        await user.clicks("Replay")
        slider = await user.finds("Position in the run")
        await user.chooses("Speed", "16")
        await user.sees(lambda: any(person.meetings for person in bench.state.people.values()))
        assert interior.office.view.scene.storey.state is bench.state is not live
        QTest.keyClick(slider, Qt.Key.Key_Home)
        await user.sees(lambda: "Tomas" not in interior.run.transcript.toPlainText())
        await user.sees_the_run("Running")
        assert not interior.commands["apply"].isEnabled()
        QTest.keyClick(slider, Qt.Key.Key_End)
        await user.sees_the_run("Done, verified")
        await user.clicks("Back to live")
        assert round(sum(person.spent_usd for person in bench.state.people.values()), 9) == round(spent, 9)

        await user.presses("Ctrl+3")
        feed, timeline = interior.activity.feed, interior.activity.timeline
        await user.sees(lambda: {line.kind for line in feed.rows} == {"work", "talk", "tools", "attention"})
        await user.clicks("Talk")
        assert {line.kind for line in feed.rows} == {"talk"}
        await user.clicks("All")
        await user.types("Search the activity", "running the check")
        assert {line.text.partition(":")[0] for line in feed.rows} == {"Running the check"}
        box, first = timeline.bars()[0]
        QTest.mouseClick(timeline, Qt.MouseButton.LeftButton, pos=box.center().toPoint())
        await user.reads(interior.run.transcript, first.started.purpose)
        assert interior.run.transcript.verticalScrollBar().value() < 400

        await user.jumps_to("export markdown")
        await user.picks_path("Export", tmp_path / "run.md")
        await user.jumps_to("export json")
        await user.picks_path("Export", tmp_path / "run.json")
        await user.sees(lambda: (tmp_path / "run.json").exists() and (tmp_path / "run.md").exists())
        assert (tmp_path / "run.md").read_text().startswith(f"# Run {bench.run.id}")
        assert json.loads((tmp_path / "run.json").read_text())[-1]["type"] == "run.finished"


async def test_floors_work_side_by_side_and_are_remembered(project, server, script, tmp_path):
    (tmp_path / "u").mkdir()  # a one-letter folder on the way upsets Qt's file dialog
    other = make_project(tmp_path / "u" / "other")
    script.go.clear()
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Running")
        await user.presses("Ctrl+O")
        await user.picks_path("Open a project", other)
        await user.sees(lambda: user.window.windowTitle().startswith("other"))
        assert user.bench.run is None
        assert len(user.interior.office.view.scene.storeys) == 2
        script.go.set()
        await user.sees(lambda: user.bench.floors[0].state.run.verified)
        await user.presses("Ctrl+Tab")
        await user.sees_the_run("Done, verified")
        spent = user.bench.state.people["backend-dev-1"].spent_usd
        await user.clicks("Close: Org chart")
    async with at_the_window(size=None) as user:
        assert [each.state.name for each in user.bench.floors] == ["other", "calc"]
        assert user.window.docks["org"].isHidden()
        await user.sees_the_run("Done, verified")
        assert user.bench.state.people["backend-dev-1"].spent_usd == spent > 0
        await user.presses("Ctrl+W")
        await user.sees(lambda: user.window.windowTitle().startswith("other"))
        await user.presses("Ctrl+W")
        await user.finds("Watch the demo")


async def test_a_missing_folder_is_explained(tmp_path):
    async with at_the_window(tmp_path / "gone") as user:
        await user.reads(user.interior.notices.message.text, "is not a folder")


async def test_appearance_changes_at_once(home, project, server):
    async with at_the_window(project) as user:
        await user.presses("Ctrl+,")
        settings = await user.dialog("Settings")
        await user.opens_tab("Appearance", settings)
        await user.chooses("Theme", "dark", settings)
        await user.clicks("Reduced motion: people and the camera arrive at once and hold still", settings)
        await user.finishes("Save")
        scene = user.interior.office.view.scene
        assert scene.reduced_motion and scene.theme.night
        assert user.interior.org.grab().toImage().pixelColor(2, 2).name() == colours().panel == "#252429"
        assert 'theme = "dark"' in (home / "config.toml").read_text()


async def test_an_unexpected_error_is_shown(project):
    async def fault():
        raise ZeroDivisionError("out of the blue")

    async with at_the_window(project) as user:
        user.bench.tasks.crashed.disconnect(user.on_crash)
        user.bench.tasks.spawn(fault())
        await user.reads(await user.finds("What happened", await user.dialog("went wrong")), "out of the blue")


async def test_the_office_keeps_its_picture_while_a_dock_floats(project):
    async with at_the_window(project, still=False) as user:
        interior, window = user.interior, user.window
        renderer = interior.office.view.canvas.renderer
        width = interior.office.width()
        await user.clicks("Float or dock: Details")
        await user.sees(lambda: interior.office.width() > width)
        await user.returns_to(window)
        await user.jumps_to("put the docks back")
        await user.sees(lambda: not window.docks["details"].isFloating())
        assert interior.office.view.canvas.renderer is renderer
        picture = interior.office.view.canvas.grabFramebuffer()
        assert len({picture.pixel(x, picture.height() // 2) for x in range(picture.width())}) > 50


async def test_what_a_menu_covered_is_drawn_again(project):
    """Reads the screen itself: a widget's own picture is always whole."""

    def is_on_screen(widget):
        place = (*widget.mapToGlobal(QPoint()).toTuple(), *widget.size().toTuple())
        pictures = widget.screen().grabWindow(0, *place), widget.grab()
        seen, own = (each.toImage().convertToFormat(QImage.Format.Format_RGB32) for each in pictures)
        return seen == own

    async with at_the_window(project) as user:
        org, menu = user.interior.org, user.window.menus["Run"]
        await user.sees(lambda: "offline" in org.items["ceo"].text(0) and is_on_screen(org))
        menu.popup(org.mapToGlobal(QPoint(20, 40)))
        await user.sees(lambda: not is_on_screen(org))
        menu.close()
        await user.sees(lambda: is_on_screen(org))


def test_the_process_stops_cleanly_with_its_run_paused(home):
    code = "import sys; from dev3d_desktop.ui.main import run_window; sys.exit(run_window(None, True))"
    slow = os.environ | {"DEV3D_DEMO_PACE": "20"}
    with subprocess.Popen([sys.executable, "-c", code], env=slow, stderr=subprocess.PIPE, text=True) as app:
        try:
            while not list(home.glob("data/runs/*")) and app.poll() is None:
                time.sleep(0.1)
            app.send_signal(signal.SIGTERM)
            assert (app.communicate(timeout=90)[1], app.returncode) == ("", 0)
        finally:
            app.kill()
    with closing(sqlite3.connect(home / "data" / "log.sqlite3")) as log:
        assert log.execute("SELECT status FROM runs").fetchall() == [("paused",)]
    assert "ERROR" not in (home / "logs" / "window.log").read_text()
