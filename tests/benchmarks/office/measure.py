"""The windows take turns and medians are compared, so other load on the machine falls on all of them alike."""

import time
from collections import defaultdict
from statistics import median
from unittest.mock import patch

from OpenGL import GL
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QSignalSpy, QTest

from dev3d_desktop.ui.office.view import OfficeView
from tests.benchmarks.office.windows import Busy, Empty, ItemPerPart
from tests.office.staging import Stage

SIZE = (1280, 720)
FRAMES_A_TURN = 9


def measure(application, rounds):
    small, large = _shown(Busy(13)), _shown(Busy(200))
    _frame(application, large)
    windows = {"empty": _shown(Empty()), "13": small, "200": large, "200_item_per_part": _shown(ItemPerPart(large))}
    frames, python = defaultdict(list), defaultdict(list)
    for _ in range(rounds):
        for name, window in windows.items():
            window.raise_()
            count = 1 if isinstance(window, ItemPerPart) else FRAMES_A_TURN
            frames[name] += [_frame(application, window) for _ in range(count)]
            if isinstance(window, Busy):
                python[name] += [_python_time(application, window) for _ in range(count)]
    for name in ("13", "200"):
        windows[name].raise_()
        windows[name].orbiting = True
        frames[f"{name}_orbiting"] = [_frame(application, windows[name]) for _ in range(2 * FRAMES_A_TURN)]
    for window in windows.values():
        window.hide()
    idle, busy = _cpu_shares(small)

    frame, script = ({name: median(times) for name, times in each.items()} for each in (frames, python))
    figures = {
        **{f"frame_ms_{name}": seconds * 1000 for name, seconds in frame.items()},
        **{f"python_ms_{name}": seconds * 1000 for name, seconds in script.items()},
        "idle_cores": idle,
        "busy_cores": busy,
        "speedup_200": frame["200_item_per_part"] / frame["200"],
        "frame_13_over_empty": frame["13"] / frame["empty"],
        "python_200_over_13": script["200"] / script["13"],
        "idle_over_busy_cpu": idle / busy,
    }
    about = {"renderer": small.canvas.renderer.name, "parts_200": len(windows["200_item_per_part"].items)}
    return about | {name: round(value, 3) for name, value in figures.items()}


def _shown(window):
    window.resize(*SIZE)
    window.show()
    QTest.qWaitForWindowExposed(window)
    if isinstance(window, Busy):
        window.pacer.stop()
    return window


def _frame(application, window):
    """Seconds from asking for a frame until it is finished and on screen."""
    application.processEvents()
    swaps = QSignalSpy(window.gl.frameSwapped)
    began = time.perf_counter()
    window.step()
    while not swaps.count():
        application.processEvents()
    window.gl.makeCurrent()
    GL.glFinish()
    return time.perf_counter() - began


def _python_time(application, office):
    """This thread's time in a frame's Python: poses, tags and GL calls, less the calls in which the driver draws."""
    spent = 0.0

    def counted(owner, name, sign):
        original = getattr(owner, name)

        def call(*arguments):
            nonlocal spent
            began = time.thread_time()
            original(*arguments)
            spent += sign * (time.thread_time() - began)

        return patch.object(owner, name, call)

    with (
        counted(office, "advance", 1),
        counted(office.canvas.renderer, "draw", 1),
        counted(office.surface.overlay, "paint", 1),
        counted(GL, "glDrawElementsInstanced", -1),
        counted(GL, "glBlitFramebuffer", -1),
    ):
        _frame(application, office)
    return spent


def _cpu_shares(busy):
    """Cores used by an idle office and by a busy one, each pacing itself."""
    idle = OfficeView()
    Stage(13, idle)
    shares = {idle: [], busy: []}
    for _ in range(3):
        for view, samples in shares.items():
            view.resize(*SIZE)
            view.show()
            _run_loop(1.5)
            began, used = time.perf_counter(), time.process_time()
            _run_loop(4)
            samples.append((time.process_time() - used) / (time.perf_counter() - began))
            view.hide()
    return median(shares[idle]), median(shares[busy])


def _run_loop(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()
