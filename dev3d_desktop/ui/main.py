"""Opens the window, loads the engine behind it, and runs both on one loop until a clean stop."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib import import_module
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import TYPE_CHECKING

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.home import Home
from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.kit.theme import apply_theme
from dev3d_desktop.ui.loop import run_on_qt_loop
from dev3d_desktop.ui.memory import Memory
from dev3d_desktop.ui.pages.foyer import Foyer
from dev3d_desktop.ui.window import MainWindow

if TYPE_CHECKING:
    from dev3d_desktop.ui.interior import Interior

FAULT, BAD_SETTINGS = 1, 2

log = logging.getLogger(__name__)


def run_window(project: Path | None, demo: bool) -> int:
    """With no project, opens the floors that were open last time."""
    create_application().setQuitOnLastWindowClosed(False)
    with _logging_to(Home.locate().window_log):
        return run_on_qt_loop(_serve(project, demo))


@asynccontextmanager
async def open_window(project: Path | None = None, demo: bool = False) -> AsyncIterator["Interior"]:
    """On the way out, runs are paused and every task has ended."""
    memory = Memory(Home.locate().config)
    projects = memory.projects_with(project)
    apply_theme(memory.theme)
    window = MainWindow(Foyer(projects[-1] if projects and not demo else None, memory))
    try:
        memory.restore_shape(window)
        window.appear()
        with _closing_on_signals(window):
            await asyncio.to_thread(import_module, "dev3d_desktop.engine.facade")
            gc.freeze()  # spares every later collection the walk through those modules
            from dev3d_desktop.ui.opening import furnished

            async with furnished(window, memory, projects, demo) as interior:
                yield interior
    finally:
        memory.write()
        window.hide()
        window.deleteLater()


async def _serve(project: Path | None, demo: bool) -> int:
    try:
        async with open_window(project, demo) as interior:
            await interior.window.closed.wait()
    except UserError as error:
        await _explain(str(error))
        return BAD_SETTINGS
    except Exception as error:
        log.exception("Unexpected error")
        await _explain(f"This is a fault in dev3d: {error!r}. The log is {Home.locate().window_log}")
        return FAULT
    return 0


async def _explain(message: str) -> None:
    print(message, file=sys.stderr)
    from dev3d_desktop.ui.faults import explain_refusal

    await explain_refusal(message)


@contextmanager
def _closing_on_signals(window: MainWindow) -> Iterator[None]:
    loop, stops = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM) if sys.platform != "win32" else ()
    for stop in stops:
        loop.add_signal_handler(stop, window.closed.set)
    try:
        yield
    finally:
        for stop in stops:
            loop.remove_signal_handler(stop)


@contextmanager
def _logging_to(file: Path) -> Iterator[None]:
    handler: logging.Handler = logging.StreamHandler()
    with suppress(OSError):  # a window that logs to the terminal beats no window
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handler = RotatingFileHandler(file, maxBytes=1_000_000, backupCount=2, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("dev3d_desktop").setLevel(logging.INFO)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        handler.close()
