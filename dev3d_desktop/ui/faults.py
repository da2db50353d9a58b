"""Shows what went wrong. Started from a desktop menu, there is no terminal to read it in."""

import asyncio
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtWidgets import QDialog, QWidget

from dev3d_desktop.home import Home
from dev3d_desktop.ui.kit.layouts import column
from dev3d_desktop.ui.kit.sheets import Sheet
from dev3d_desktop.ui.kit.tasks import Tasks
from dev3d_desktop.ui.kit.text_boxes import Verbatim
from dev3d_desktop.ui.kit.widgets import label


async def explain_refusal(message: str) -> None:
    dismissed = asyncio.Event()
    owner = QWidget()
    sheet = Sheet(owner, Tasks(), "dev3d cannot start")
    sheet.finished.connect(lambda: dismissed.set())
    sheet.present(column(label(message, wrap=True)))
    for each in sheet.buttons:  # someone who is still typing a brief must not dismiss it unread
        each.setAutoDefault(False)
        each.setDefault(False)
    sheet.setFocus()
    await dismissed.wait()


@contextmanager
def reporting_errors(window: QWidget, tasks: Tasks) -> Iterator[None]:
    def show(error: BaseException) -> None:
        if window.isVisible() and not window.findChild(QDialog, "crash"):
            sheet = Sheet(window, tasks, "Something went wrong", 620)
            sheet.setObjectName("crash")
            where = Home.locate().window_log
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
