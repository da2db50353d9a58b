"""The window and the Linux desktop, over a session bus of the test's own."""

import asyncio
import subprocess
import sys
import uuid

import pytest
from jeepney import DBusAddress, HeaderFields, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QApplication

from tests.support.model_server import call
from tests.ui.window.user import at_the_window

APPEARANCE, DARK, LIGHT = "org.freedesktop.appearance", ("u", 1), ("u", 2)
TELLS_ITS_THEME = """
from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.loop import run_on_qt_loop
from dev3d_desktop.ui.kit.theme import colours
from tests.ui.window.user import at_the_window

async def main():
    async with at_the_window() as user:
        for dark in (True, False):
            await user.sees(lambda: colours().dark == bool(user.interior.office.view.scene.theme.night) == dark)
            print("dark" if dark else "light", flush=True)

create_application()
run_on_qt_loop(main())
"""


@pytest.fixture
def desktop(monkeypatch):
    address = f"unix:abstract={uuid.uuid4()}"
    command = ["dbus-daemon", "--session", f"--address={address}", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as bus:
        try:
            bus.stdout.readline()
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
            with open_dbus_connection() as services:
                for name in ("org.freedesktop.Notifications", "org.freedesktop.portal.Desktop"):
                    services.send_and_get_reply(message_bus.RequestName(name))
                yield services
        finally:
            bus.terminate()


def answer(desktop, method, signature, *result):
    while (message := desktop.receive(timeout=90)).header.fields.get(HeaderFields.member) != method:
        pass
    desktop.send(new_method_return(message, signature, result))
    return message.body


async def test_a_request_notifies_the_desktop_when_the_window_is_behind(project, server, script, desktop):
    script.go.clear()
    script.build = [call("ask_user", question="<b>Which</b> sign?")]
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees(lambda: server.requests)
        other_program = QWindow()
        other_program.show()
        await user.sees(lambda: other_program.requestActivate() or not QApplication.activeWindow())
        script.go.set()
        notification = await asyncio.to_thread(answer, desktop, "Notify", "u", 1)
        assert notification[3:5] == ("dev3d", "A run waits for your answer.")
        other_program.close()


def test_the_theme_follows_the_desktop(desktop, pytestconfig):
    command = [sys.executable, "-c", TELLS_ITS_THEME]
    with subprocess.Popen(command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, text=True) as app:
        try:
            answer(desktop, "ReadAll", "a{sa{sv}}", {APPEARANCE: {"color-scheme": DARK}})
            assert app.stdout.readline() == "dark\n"
            portal = DBusAddress("/org/freedesktop/portal/desktop", interface="org.freedesktop.portal.Settings")
            desktop.send(new_signal(portal, "SettingChanged", "ssv", (APPEARANCE, "color-scheme", LIGHT)))
            assert app.stdout.readline() == "light\n"
        finally:
            app.kill()
