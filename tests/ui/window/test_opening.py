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


async def test_an_early_enter_starts_the_brief_as_it_then_stood(opening, project, server):
    def early(window):
        window.findChild(BriefForm).budget.setText("0.75")
        press_enter()
        type_on("Fix add")
        press_enter()
        type_on("stray")

    async with opening(early, project) as user:
        await user.sees(lambda: user.bench.run)
        assert (user.bench.run.brief, user.bench.run.options.budget_usd) == ("Fix add", 0.75)
        await user.types("Brief", "Next")
        assert user.bench.current.draft == "Next"


async def test_a_brief_for_a_folder_that_is_gone_does_not_start_on_another(opening, project, server, tmp_path):
    async with at_the_window(project) as user:
        await user.types("Brief", "For calc")

    async with opening(lambda _: (type_on("Delete it all"), press_enter()), tmp_path / "gone") as user:
        await user.reads(user.interior.notices.message.text, "is not a folder")
        assert not user.bench.current.busy and user.bench.run is None
        assert user.interior.office.brief.editor.text == "For calc"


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
async def test_there_is_no_brief_box_until_there_is_a_floor_to_write_for(opening, demo):
    seen = []
    async with opening(lambda window: seen.append(window.findChild(BriefForm).isVisible()), demo=demo):
        assert seen == [False]


def refusal_of(qapp):
    """Runs the window, and returns its exit status with what its dialog said."""
    read = []

    def read_and_close():
        for dialog in qapp.topLevelWidgets():
            if dialog.isVisible() and "cannot start" in dialog.windowTitle():
                read.append(User.text_of(dialog))
                QTest.keyClick(dialog, Qt.Key.Key_Escape)

    reader = QTimer(interval=20, timeout=read_and_close)
    reader.start()
    status = main.run_window(None, False)
    reader.stop()
    return status, read[0]


def test_broken_settings_are_explained_and_left_alone(home, qapp):
    (home / "config.toml").write_text("discovr = false\n")
    status, said = refusal_of(qapp)
    assert status == 2
    assert "did you mean 'discover'?" in said
    assert (home / "config.toml").read_text() == "discovr = false\n"


def test_a_fault_while_loading_is_shown_and_logged(home, qapp, monkeypatch):
    monkeypatch.setattr(Engine, "start", lambda _: 1 / 0)
    status, said = refusal_of(qapp)
    assert status == 1
    assert "ZeroDivisionError" in said
    assert "Traceback" in (home / "logs" / "window.log").read_text()
