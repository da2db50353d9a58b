"""Runs `async def` tests on the app's own loop, and fails them for leaked tasks or for blocking it."""

import asyncio
import gc
import inspect
import os
import sys
import threading
import traceback
from pathlib import Path

import pytest

import dev3d_desktop
from dev3d_desktop.ui.loop import run_on_qt_loop
from tests.support.model_server import ModelServer
from tests.ui.window.sample import Script, make_project

_watched: list[str] = []
_blocking: list[str] = []
_APP, _TESTS = str(Path(dev3d_desktop.__file__).parent), str(Path(__file__).parents[2])
_ALWAYS_BLOCKING = ("sqlite3.connect", "socket.getaddrinfo")


def _audit(event, arguments):
    if not _watched or threading.current_thread() is not threading.main_thread():
        return
    on_disk = event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], str | os.PathLike)
    if event in _ALWAYS_BLOCKING or (on_disk and os.fspath(arguments[0]).startswith(_watched[0])):
        caller = [frame for frame in traceback.extract_stack()[:-1] if frame.filename.startswith((_APP, _TESTS))][-1:]
        _blocking.extend(f"{event} at {at.filename}:{at.lineno}" for at in caller if at.filename.startswith(_APP))


sys.addaudithook(_audit)


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"))


@pytest.fixture(autouse=True)
def _on_a_real_display(qapp, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DEV3D_DEMO_PACE", "0")
    qapp.setQuitOnLastWindowClosed(False)
    _watched[:], _blocking[:] = [str(tmp_path_factory.getbasetemp())], []
    yield
    _watched.clear()
    gc.collect()  # the old loop's timers must die on this thread


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None

    async def test_and_look_for_leaks():
        await pyfuncitem.obj(
            **{name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
        )
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            _, leaked = await asyncio.wait(others, timeout=30)
            assert not leaked

    run_on_qt_loop(test_and_look_for_leaks())
    assert not _blocking
    return True


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "calc")


@pytest.fixture
def script():
    script = Script()
    yield script
    script.go.set()


@pytest.fixture
def server(home, script):
    """A small and a strong model, both priced."""
    prices = "".join(
        f'[models."box/{tier}"]\ntier = "{tier}"\ncontext = 64000\ninput_price = {price}\noutput_price = {price}\n'
        for tier, price in (("small", 0.1), ("standard", 1))
    )
    with ModelServer(script, models=("small", "standard")) as server:
        yield server.configure(home, prices)
