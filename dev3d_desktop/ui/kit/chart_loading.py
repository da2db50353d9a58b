"""Importing pyqtgraph on the loop would freeze the window for most of a second."""

import asyncio
import sys
from importlib import import_module

from PySide6 import QtCore, QtGui, QtWidgets

_CHARTS = "dev3d_desktop.ui.kit.charts"


async def load_charts() -> None:
    """After this, `charts` imports at once."""
    if _CHARTS not in sys.modules:
        await _make_qt_classes()
    await asyncio.to_thread(import_module, _CHARTS)


async def _make_qt_classes() -> None:
    # PySide makes each class on first use and pyqtgraph uses them all. That must not race with this thread's own use.
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)
            await asyncio.sleep(0)
