"""The window's start."""

import subprocess
import sys

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dev3d_desktop.engine.api.engine import Engine
from dev3d_desktop.ui import main
from tests.ui.window.user import User, at_the_window


@pytest.mark.parametrize(("command", "unwanted"), [("--project", "numpy"), ("runs", "PySide6")])
def test_heavy_libraries_are_not_loaded_before_they_are_needed(project, command, unwanted):
    code = """
import atexit, os, sys
from dev3d_desktop.cli.main import main

def report(*_):
    print(*sys.modules, flush=True)
    os._exit(0)

if sys.argv[1] == "--project":
    from dev3d_desktop.ui.window import MainWindow
    MainWindow.appear = report
atexit.register(report)
main()
"""
    arguments = [command, project] if command == "--project" else [command]
    loaded = set(subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split())
    assert "dev3d_desktop.engine.api.engine" in loaded
    assert not loaded & {unwanted, "OpenGL", "pyqtgraph", "httpx2", "pydantic_ai", "mcp"}


async def test_typing_carries_on_from_the_last_draft(project):
    async with at_the_window(project) as user:
        await user.types("Brief", "Fix")
    async with at_the_window() as user:
        QTest.keyClicks(QApplication.focusWidget(), " add")
        assert user.bench.current.draft == user.interior.office.brief.editor.text == "Fix add"


async def test_a_folder_that_is_away_is_named_and_the_others_open(project, tmp_path):
    async with at_the_window(project) as user:
        await user.types("Brief", "For calc")
    async with at_the_window(tmp_path / "away") as user:
        await user.reads(user.interior.notices.message.text, "is not a folder")
        assert user.interior.office.brief.editor.text == "For calc"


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


def test_broken_settings_are_explained_and_left_alone(home, qapp, project):
    (home / "config.toml").write_text("discovr = false\n")
    status, said = refusal_of(qapp, project)
    assert status == 2
    assert "did you mean 'discover'?" in said
    assert (home / "config.toml").read_text() == "discovr = false\n"


def test_a_fault_while_loading_is_shown_and_logged(home, qapp, monkeypatch):
    monkeypatch.setattr(Engine, "start", lambda _: 1 / 0)
    status, said = refusal_of(qapp)
    assert status == 1
    assert "ZeroDivisionError" in said
    assert "Traceback" in (home / "logs" / "window.log").read_text()
