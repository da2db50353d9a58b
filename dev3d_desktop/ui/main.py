"""Runs the window and the engine on one loop, from start to a clean stop."""

import asyncio
import logging
import signal
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog, QWidget

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.engine.facade import Engine
from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.kit.layouts import column
from dev3d_desktop.ui.kit.sheets import Sheet
from dev3d_desktop.ui.kit.tasks import Tasks
from dev3d_desktop.ui.kit.text_boxes import Verbatim
from dev3d_desktop.ui.kit.theme import apply_theme
from dev3d_desktop.ui.kit.widgets import label
from dev3d_desktop.ui.loop import run_on_qt_loop
from dev3d_desktop.ui.memory import Memory
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.window import MainWindow

LOG_NAME = "window.log"
BAD_SETTINGS = 2


def run_window(project: Path | None, demo: bool) -> int:
    """With no project, opens the floors that were open last time."""
    application = create_application()
    application.setQuitOnLastWindowClosed(False)
    engine = Engine(attended=True)
    with _logging_to(engine.log_folder):
        return run_on_qt_loop(_serve(engine, project, demo))


@asynccontextmanager
async def open_window(engine: Engine, project: Path | None = None, demo: bool = False) -> AsyncIterator[MainWindow]:
    """On the way out, runs are paused and every task has ended."""
    tasks = Tasks()
    bench = Workbench(engine, tasks)
    try:
        await engine.start()
        apply_theme(engine.models.settings.theme)
        memory = Memory(engine.config_folder)
        window = MainWindow(bench)
        await _open_floors(bench, memory.projects, project, demo)
        memory.restore(window)
        bench.moved_on.connect(lambda: memory.keep(window))
        window.first_frame.connect(lambda: tasks.spawn(_settle_in(window, demo)))
        bench.changed.emit()
        window.show()
        window.office.brief.setFocus()
        with _reporting_errors(window, tasks):
            try:
                yield window
            finally:
                memory.keep(window)
                memory.write()
                window.hide()
                window.deleteLater()
    finally:
        bench.close()
        await tasks.aclose()
        await engine.aclose()


async def _serve(engine: Engine, project: Path | None, demo: bool) -> int:
    try:
        async with open_window(engine, project, demo) as window:
            with suppress(NotImplementedError):  # Windows
                for stop in (signal.SIGINT, signal.SIGTERM):
                    asyncio.get_running_loop().add_signal_handler(stop, window.closed.set)
            await window.closed.wait()
    except UserError as error:
        print(error, file=sys.stderr)
        await _explain_refusal(str(error))
        return BAD_SETTINGS
    return 0


async def _settle_in(window: MainWindow, demo: bool) -> None:
    """What would hold up the first frame."""
    bench = window.bench
    await window.office.move_in()
    await bench.engine.warm_up()
    bench.tasks.spawn(bench.engine.watch_servers())
    if demo:
        await bench.start_demo()


async def _open_floors(bench: Workbench, remembered: list[Path], project: Path | None, demo: bool) -> None:
    wanted = [*remembered, *([project] if project else [])]
    wanted += [(await bench.engine.floors.open_demo()).project] if demo else []
    refusals = []
    for each in wanted:
        try:
            await bench.open_floor(each)
        except UserError as error:
            refusals.append(str(error))
    bench.tasks.refused.emit(" ".join(refusals))


async def _explain_refusal(message: str) -> None:
    """Started from a desktop menu, there is no terminal to read it in."""
    apply_theme("system")
    dismissed, owner = asyncio.Event(), QWidget()
    sheet = Sheet(owner, Tasks(), "dev3d cannot start")
    sheet.finished.connect(lambda: dismissed.set())
    sheet.present(column(label(message, wrap=True)))
    await dismissed.wait()


@contextmanager
def _reporting_errors(window: MainWindow, tasks: Tasks) -> Iterator[None]:
    def show(error: BaseException) -> None:
        if window.isVisible() and not window.findChild(QDialog, "crash"):
            sheet = Sheet(window, tasks, "Something went wrong", 620)
            sheet.setObjectName("crash")
            where = window.bench.engine.log_folder / LOG_NAME
            text = label(f"This is a fault in dev3d. Runs and their work are kept. The log is {where}", wrap=True)
            sheet.present(column(text, Verbatim("What happened", "".join(traceback.format_exception(error)))))

    def on_loop_error(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        tasks.report(context.get("exception") or RuntimeError(context["message"]))

    hook: Callable[..., object] = sys.excepthook
    tasks.crashed.connect(show)
    sys.excepthook = lambda _kind, error, _trace: tasks.report(error)
    asyncio.get_running_loop().set_exception_handler(on_loop_error)
    try:
        yield
    finally:
        sys.excepthook = hook
        asyncio.get_running_loop().set_exception_handler(None)


@contextmanager
def _logging_to(folder: Path) -> Iterator[None]:
    handler: logging.Handler = logging.StreamHandler()
    with suppress(OSError):  # a window that logs to the terminal beats no window
        folder.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(folder / LOG_NAME, maxBytes=1_000_000, backupCount=2, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger().addHandler(handler)
    logging.getLogger("dev3d_desktop").setLevel(logging.INFO)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        handler.close()
