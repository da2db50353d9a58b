"""Runs `async def` tests on the app's own loop, and fails them for leaked tasks or for blocking it."""

import asyncio
import gc
import inspect

import pytest

from dev3d_desktop.ui.loop import run_on_qt_loop
from tests.support.model_server import ModelServer
from tests.ui.window.blocking import watching_for_blocking_calls
from tests.ui.window.sample import Script, make_project


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning"))
    # Qt's loop swallows the exception that the default method raises, and a stuck test would then wait for ever.
    item.add_marker(pytest.mark.timeout(method="thread"))


@pytest.fixture(autouse=True)
def _on_a_real_display(qapp, monkeypatch):
    monkeypatch.setenv("DEV3D_DEMO_PACE", "0")
    qapp.setQuitOnLastWindowClosed(False)
    yield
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

    with watching_for_blocking_calls(pyfuncitem.funcargs["home"].parent) as calls:
        run_on_qt_loop(test_and_look_for_leaks())
    assert not calls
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
