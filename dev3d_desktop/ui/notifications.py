"""Tells a user who is in another window that a run waits for them."""

import asyncio
import logging
import sys

from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from dev3d_desktop.domain import events as ev
from dev3d_desktop.ui.kit.tasks import Tasks
from dev3d_desktop.ui.kit.theme import ICONS

_PATIENCE_S = 5

log = logging.getLogger(__name__)


class Notifier:
    def __init__(self, window: QWidget, tasks: Tasks) -> None:
        self._window = window
        self._tasks = tasks
        self._tray: QSystemTrayIcon | None = None

    def notify(self, asked: ev.Asked) -> None:
        """Says nothing that a model wrote: notification services read markup, and show it on a locked screen."""
        if QApplication.activeWindow():
            return
        QApplication.alert(self._window)
        text = f"A run waits for your {'answer' if asked.kind == 'question' else 'approval'}."
        if sys.platform == "linux":  # Qt's own way needs a tray, which GNOME has not
            self._tasks.spawn(asyncio.to_thread(_tell_the_desktop, text))
        else:
            self._show_in_the_tray(text)

    def _show_in_the_tray(self, text: str) -> None:
        if not self._tray:
            self._tray = QSystemTrayIcon(self._window.windowIcon(), self._window)
            self._tray.messageClicked.connect(self._window.activateWindow)
            self._tray.activated.connect(self._window.activateWindow)
            self._tray.show()
        self._tray.showMessage("dev3d", text)


def _tell_the_desktop(text: str) -> None:
    from jeepney import DBusAddress, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    name = "org.freedesktop.Notifications"
    service = DBusAddress("/org/freedesktop/Notifications", bus_name=name, interface=name)
    arguments: tuple[object, ...] = ("dev3d", 0, str(ICONS / "dev3d.svg"), "dev3d", text, [], {}, -1)
    try:
        with open_dbus_connection() as bus:
            bus.send_and_get_reply(new_method_call(service, "Notify", "susssasa{sv}i", arguments), timeout=_PATIENCE_S)
    except (KeyError, OSError, RuntimeError, ValueError) as error:
        log.info("The desktop took no notification: %r", error)
