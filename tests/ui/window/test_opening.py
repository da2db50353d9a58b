"""The window between its first frame and the arrival of the engine."""

import asyncio
import subprocess
import sys
import threading
from contextlib import asynccontextmanager

import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dev3d_desktop.engine.facade import Engine
from dev3d_desktop.ui import main
from dev3d_desktop.ui.kit.theme import apply_theme, colours
from dev3d_desktop.ui.panels.brief_form import BriefForm
from dev3d_desktop.ui.window import MainWindow
from tests.ui.window.sample import make_project
from tests.ui.window.user import User, at_the_window


@pytest.fixture
def opening(monkeypatch):
    """Opens the window, and holds the engine back while `early` uses it."""

    @asynccontextmanager
    async def open_slowly(early, *args, **options):
        used = threading.Event()

        async def use():
            try:
                while not isinstance(window := QApplication.activeWindow(), MainWindow):
                    for each in QApplication.topLevelWidgets():
                        each.activateWindow()
                    await asyncio.sleep(0.02)
                early(window)
            finally:
                used.set()

        monkeypatch.setattr(main, "import_module", lambda _: used.wait())
        using = asyncio.create_task(use())
        async with at_the_window(*args, size=None, **options) as user:
            await using
            yield user

    return open_slowly


def type_on(text):
    QTest.keyClicks(QApplication.focusWidget(), text)


def press_enter():
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)


@pytest.mark.parametrize(
    ("at", "wanted", "unwanted"),
    [
        ("dev3d_desktop.engine.facade", "ui.panels.brief_form", {"pydantic", "sqlite3", "dev3d_desktop.cli.working"}),
        ("numpy", "ui.interior", {"OpenGL", "pyqtgraph", "httpx2", "dev3d_desktop.engine.turn"}),
    ],
)
def test_each_step_of_opening_loads_only_what_it_needs(project, at, wanted, unwanted):
    code = f"""
import os, sys
from dev3d_desktop.cli.main import main

class Watch:
    def find_spec(name, *_):
        if name == {at!r}:
            print(*sys.modules, flush=True)
            os._exit(0)

sys.meta_path.insert(0, Watch)
main()
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", code, "--project", project], text=True).split())
    assert f"dev3d_desktop.{wanted}" in loaded
    assert not loaded & unwanted


async def test_typing_carries_on_from_the_last_draft_and_through_the_loading(opening, project):
    async with at_the_window(project) as user:
        await user.types("Brief", "Fix")

    def early(window):
        type_on(" ad")
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Left)

    async with opening(early) as user:
        type_on("d")
        assert user.bench.current.draft == user.interior.office.brief.editor.text == "Fix add"
        assert user.interior.office.brief.editor.textCursor().position() == len("Fix ad")
        assert user.bench.run is None


async def test_briefs_entered_early_start_in_turn(opening, project, server):
    def early(window):
        window.findChild(BriefForm).budget.setText("0.75")
        for text in ("", "One", "Two"):
            type_on(text)
            press_enter()
        type_on("Thr")

    async with opening(early, project) as user:
        opened = user.bench.current
        await user.sees(lambda: opened.history and opened.history[-1].brief == "One")
        assert [each.options.budget_usd for each in opened.state.runs.values()][-1] == 0.75
        await user.sees(lambda: [each.brief for each in opened.history] == ["Two", "One"])
        assert (opened.draft, opened.queue) == ("Thr", [])


async def test_an_early_brief_with_a_bad_budget_comes_back(opening, project, server):
    def early(window):
        window.findChild(BriefForm).budget.setText("lots")
        type_on("One")
        press_enter()

    async with opening(early, project) as user:
        await user.reads(user.interior.notices.message.text, "Budget: ")
        assert (user.bench.current.draft, user.bench.current.busy) == ("One", False)


async def test_the_focus_stays_in_the_budget_box(opening, project):
    def early(window):
        window.findChild(BriefForm).budget.setFocus()
        type_on("1")

    async with opening(early, project) as user:
        type_on(".25")
        form = user.interior.office.brief.form
        assert (form.budget.text(), form.editor.text) == ("1.25", "")


async def test_a_brief_for_a_folder_that_is_away_waits_for_that_folder(opening, project, server, tmp_path):
    async with at_the_window(project) as user:
        await user.types("Brief", "For calc")

    async with opening(lambda _: (type_on("Delete it all"), press_enter()), tmp_path / "away") as user:
        await user.reads(user.interior.notices.message.text, "is not a folder")
        assert not user.bench.current.busy and user.bench.run is None
        editor = user.interior.office.brief.editor
        assert editor.text == "For calc"
        await user.presses("Ctrl+W")
        await user.finds("Watch the demo")
        for folder, draft in ((make_project(tmp_path / "away"), "Delete it all"), (project, "For calc")):
            await user.bench.open_floor(folder)
            assert editor.text == draft


async def test_nothing_moves_or_changes_colour_when_the_panels_arrive(opening, home, project, tmp_path):
    def looks(window):
        form = window.findChild(BriefForm)
        places = [each.geometry() for each in window.docks.values() if each.isVisible()]
        return int(window.winId()), colours().dark, places, form.mapTo(window, QPoint()), form.size()

    (home / "config.toml").write_text('discover = false\ntheme = "dark"\n')
    async with at_the_window(make_project(tmp_path / "other"), size=None) as user:
        assert user.window.docks["org"].width() == 232
    apply_theme("light")
    seen = []
    async with opening(lambda window: seen.append(looks(window)), project) as user:
        assert seen == [looks(user.window)]


@pytest.mark.parametrize("demo", [False, True])
async def test_stray_keys_do_nothing_until_there_is_a_floor_to_write_for(opening, demo):
    def early(window):
        assert not window.findChild(BriefForm).isVisible()
        type_on("a b")
        press_enter()

    async with opening(early, demo=demo) as user:
        assert [(each.isFloating(), each.isVisible()) for each in user.window.docks.values()] == [
            (False, name != "inbox") for name in user.window.docks
        ]


def refusal_of(qapp, project=None):
    """Runs the window, and returns its exit status with what its dialog said."""
    read = []

    def read_and_close():
        for dialog in qapp.topLevelWidgets():
            if dialog.isVisible() and "cannot start" in dialog.windowTitle():
                for key in (Qt.Key.Key_Space, Qt.Key.Key_Return):
                    QTest.keyClick(dialog.focusWidget() or dialog, key)
                read.append(dialog.isVisible() and User.text_of(dialog))
                QTest.keyClick(dialog, Qt.Key.Key_Escape)

    reader = QTimer(interval=20, timeout=read_and_close)
    reader.start()
    status = main.run_window(project, False)
    reader.stop()
    return status, read[0]


def test_broken_settings_are_explained_and_left_alone(home, qapp, project, monkeypatch):
    def appear_and_type(window, appear=MainWindow.appear):
        appear(window)
        QTest.keyClicks(window.focusWidget(), "Typed early")

    monkeypatch.setattr(MainWindow, "appear", appear_and_type)
    (home / "config.toml").write_text("discovr = false\n")
    status, said = refusal_of(qapp, project)
    assert "Typed early" in (home / "window.ini").read_text()
    assert status == 2
    assert "did you mean 'discover'?" in said
    assert (home / "config.toml").read_text() == "discovr = false\n"


def test_a_fault_while_loading_is_shown_and_logged(home, qapp, monkeypatch):
    monkeypatch.setattr(Engine, "start", lambda _: 1 / 0)
    status, said = refusal_of(qapp)
    assert status == 1
    assert "ZeroDivisionError" in said
    assert "Traceback" in (home / "logs" / "window.log").read_text()
