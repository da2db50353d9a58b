"""Notices when the app's own code waits for the disk, the network, a program or the clock on Qt's thread."""

import os
import subprocess
import sys
import threading
import time
import traceback
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import dev3d_desktop

_APP, _TESTS = str(Path(dev3d_desktop.__file__).parent), str(Path(__file__).parents[2])
_ON_DISK = ("open", "os.scandir", "os.listdir", "os.remove", "os.rename", "os.mkdir", "shutil.rmtree")
_ALWAYS_BLOCKING = ("sqlite3.connect", "socket.getaddrinfo")
_watches = []


@contextmanager
def watching_for_blocking_calls(user_files):
    """Yields the list of those made. The app's own small files, which it reads once, do not count."""
    calls, sleep, wait = [], time.sleep, subprocess.Popen.wait

    def noted_sleep(seconds):
        _note("time.sleep")
        sleep(seconds)

    def noted_wait(process, timeout=None):
        _note("Popen.wait")
        return wait(process, timeout)

    _watches.append((str(user_files), calls))
    try:
        with patch("time.sleep", noted_sleep), patch("subprocess.Popen.wait", noted_wait):
            yield calls
    finally:
        _watches.pop()


def _note(what):
    if _watches and threading.current_thread() is threading.main_thread():
        ours = [at for at in traceback.extract_stack() if at.filename.startswith((_APP, _TESTS))]
        caller = [at for at in ours if at.filename != __file__][-1]
        if caller.filename.startswith(_APP):
            _watches[-1][1].append(f"{what} at {caller.filename}:{caller.lineno}")


def _audit(event, arguments):
    on_disk = event in _ON_DISK and isinstance(arguments[0], str | os.PathLike)
    if _watches and (event in _ALWAYS_BLOCKING or (on_disk and os.fspath(arguments[0]).startswith(_watches[-1][0]))):
        _note(event)


sys.addaudithook(_audit)
