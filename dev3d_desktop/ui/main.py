"""Starts the engine, opens the window, and runs both on one loop until a clean stop."""

import asyncio
import logging
import signal
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.engine.api.engine import Engine
from dev3d_desktop.home import Home
from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.faults import explain_refusal, reporting_errors
from dev3d_desktop.ui.interior import Interior
from dev3d_desktop.ui.kit.tasks import Tasks
from dev3d_desktop.ui.kit.theme import apply_theme
from dev3d_desktop.ui.loop import run_on_qt_loop
from dev3d_desktop.ui.memory import Memory
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.window import MainWindow

FAULT = 1
BAD_SETTINGS = 2

log = logging.getLogger(__name__)


def run_window(project: Path | None, demo: bool) -> int:
    """With no project, opens the floors that were open last time."""
    create_application().setQuitOnLastWindowClosed(False)
    with _logging_to(Home.locate().window_log):
        return run_on_qt_loop(_serve(project, demo))


@asynccontextmanager
async def open_window(project: Path | None = None, demo: bool = False) -> AsyncIterator[Interior]:
    """On the way out, runs are paused and every task has ended."""
    memory = Memory(Home.locate().config)
    engine = Engine(attended=True)
    tasks = Tasks()
    bench = Workbench(engine, tasks)
    bench.floor_opened.connect(lambda opened: opened.restore_unsent(memory.unsent(opened.floor.project)))
    bench.floor_closed.connect(lambda opened: memory.keep_unsent(opened.floor.project, opened.unsent))
    window = MainWindow()
    try:
        with _closing_on_signals(window):
            await engine.start()
            refusals = await _open_floors(bench, memory.projects_with(project), demo)
            apply_theme(engine.models.settings.theme)
            interior = Interior(window, bench)
            memory.restore_shape(window)
            window.appear()
            interior.take_focus()
            if refusals:
                tasks.refused.emit(" ".join(refusals))
            bench.moved_on.connect(lambda: _remember(interior, memory))
            tasks.spawn(_settle_in(interior, demo))
            with reporting_errors(window, tasks):
                try:
                    yield interior
                finally:
                    _remember(interior, memory)
                    memory.write()  # before the wait for runs to pause, which a logout may cut short
                    window.hide()
    finally:
        bench.close()
        await tasks.aclose()
        await engine.aclose()
        window.deleteLater()


async def _open_floors(bench: Workbench, projects: list[Path], demo: bool) -> list[str]:
    """Returns the refusals."""
    if demo:
        projects = [*projects, (await bench.engine.floors.open_demo()).project]
    refusals = []
    for project in projects:
        try:
            await bench.open_floor(project)
        except UserError as error:
            refusals.append(str(error))
    return refusals


async def _settle_in(interior: Interior, demo: bool) -> None:
    """What the panels need not wait for."""
    bench = interior.bench
    await interior.office.move_in()
    await bench.engine.models.load_clients()
    bench.tasks.spawn(bench.engine.watch_servers())
    if demo:
        await bench.start_demo()


def _remember(interior: Interior, memory: Memory) -> None:
    bench = interior.bench
    floors = sorted((each for each in bench.floors if not each.floor.demo), key=lambda each: each is bench.current)
    memory.keep_projects(each.floor.project for each in floors)
    for each in floors:
        memory.keep_unsent(each.floor.project, each.unsent)
    memory.keep_shape(interior.window)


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
    apply_theme("system")
    await explain_refusal(message)


@contextmanager
def _closing_on_signals(window: MainWindow) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    stops = (signal.SIGINT, signal.SIGTERM) if sys.platform != "win32" else ()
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
