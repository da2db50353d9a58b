"""A private X server, so that real windows open without touching the user's screen or desktop."""

import os
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def virtual_display(size="2880x1620", options=()):
    if sys.platform != "linux":
        yield
        return
    ready, announce = os.pipe()
    command = ["Xvfb", "-displayfd", str(announce), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    server = subprocess.Popen([*command, *options], pass_fds=[announce], stderr=subprocess.DEVNULL)
    os.close(announce)
    try:
        with os.fdopen(ready) as number:
            os.environ.update(DISPLAY=f":{int(number.readline())}", QT_QPA_PLATFORM="xcb")
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=/nonexistent"
        for name in ("WAYLAND_DISPLAY", "QT_QPA_PLATFORMTHEME"):
            os.environ.pop(name, None)
        yield
    finally:
        # Xlib aborts a process whose server goes away, so the server has to outlive this one.
        watcher = f"while kill -0 {os.getpid()} 2>/dev/null; do sleep 0.5; done; kill {server.pid}"
        subprocess.Popen(["sh", "-c", watcher], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
