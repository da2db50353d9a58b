import asyncio
import gc
from types import SimpleNamespace

import pytest

from dev3d_desktop.ui.loop import run_on_qt_loop


@pytest.fixture(autouse=True)
def patient_turns(monkeypatch):
    """However slowly a server starts on this machine, a turn still gets its tools."""
    monkeypatch.setattr("dev3d_desktop.engine.tools.mcp.PATIENCE_S", 150)


@pytest.fixture
def on_the_windows_loop(qapp, monkeypatch):
    """The studio's engine runs on qasync."""
    monkeypatch.setattr("tests.support.studio.asyncio", SimpleNamespace(run=run_on_qt_loop, Queue=asyncio.Queue))
    qapp.setQuitOnLastWindowClosed(False)
    yield
    gc.collect()  # the old loop's timers must die on this thread
