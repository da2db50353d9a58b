"""How the window stands up to streams, long histories and a long day. Prints JSON last."""

import argparse
import asyncio
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.support.display import virtual_display

AT_MOST = {"streaming_over_alone": 2, "feed_100000_over_1000": 2, "thread_2000_over_20": 2}
SPEAKERS = ("ceo", "cto", "qa-lead", "researcher")

# A process of its own, so that it does not share the window's interpreter lock.
STREAMING_SERVER = r"""
import json, time
from tests.support.model_server import ModelServer, _Handler

def stream(handler):
    quiet = b"Stay quiet" in handler.rfile.read(int(handler.headers["Content-Length"]))[-4000:]
    handler.send_response(200)
    handler.send_header("Content-Type", "text/event-stream")
    handler.send_header("Connection", "close")
    handler.end_headers()
    began = time.monotonic()
    for n in range(6000):
        time.sleep(max(0, began + n / 200 - time.monotonic()))
        word = f"**point {n}**.\n\n" if n % 60 == 59 else f"w{n % 977} "
        if not quiet:
            handler.wfile.write(f"data: {json.dumps({'choices': [{'delta': {'content': word}}]})}\n\n".encode())

_Handler.do_POST = stream
server = ModelServer([])
print(json.dumps(server.provider_toml() + "parallel = 16\n"), flush=True)
server.serve_forever()
"""


async def loop_delays_ms(until):
    delays = []
    while not until():
        began = time.perf_counter()
        await asyncio.sleep(0.005)
        delays.append((time.perf_counter() - began - 0.005) * 1000)
    return delays


async def streams(user):
    """Four people answer at once, one of them on show. Alone, they think as long and say nothing."""
    engine, opened = user.bench.engine, user.bench.current
    user.bench.select(SPEAKERS[0])
    await user.presses("Ctrl+M")
    user.interior.office.view.pacer.start()
    p99 = {}
    for name, text in (("streaming", "Go on"), ("alone", "Stay quiet")):
        threads = [await engine.threads.send(opened.floor, speaker, text) for speaker in SPEAKERS]
        await asyncio.sleep(2)
        end = time.monotonic() + 12
        p99[name] = quantiles(await loop_delays_ms(lambda end=end: time.monotonic() > end), n=100)[98]
        assert opened.live == set(threads)
        assert sum(len(each.text.split()) > 2400 for each in opened.streams.values()) == 4 * (name == "streaming")
        for thread in threads:
            await engine.conversations.cancel(thread)
    user.interior.office.view.pacer.stop()
    ratio = p99["streaming"] / p99["alone"]
    return {"loop_p99_alone_ms": p99["alone"], "loop_p99_streaming_ms": p99["streaming"], "streaming_over_alone": ratio}


def scrolling_ms(view):
    bar, times = view.verticalScrollBar(), []
    assert bar.maximum()
    for step in range(100):
        began = time.perf_counter()
        bar.setValue(bar.maximum() * step // 100)
        view.viewport().grab()  # `repaint` would wait for the next frame
        times.append((time.perf_counter() - began) * 1000)
    return median(times)


async def histories(user):
    """Made-up events, put straight into the floor's state."""
    from dev3d_desktop.domain import events as ev
    from dev3d_desktop.domain.run_state import RunState
    from dev3d_desktop.domain.thread_state import ThreadState

    interior, state, figures = user.interior, user.bench.state, {}
    await user.presses("Ctrl+3")
    for length in (1000, 100_000):
        state.run = RunState.of("feed", [ev.RunSteered(note=f"Note number {number}") for number in range(length)])
        user.bench.touch()
        await user.sees(lambda length=length: len(interior.activity.feed.rows) == length)
        figures[f"feed_{length}_ms"] = scrolling_ms(interior.activity.feed)
    state.run = None
    await user.presses("Ctrl+1")
    thread_id = user.bench.engine.threads.id_of(user.bench.current.floor, SPEAKERS[0])
    turn = next(iter(state.threads[thread_id].turns.values()))
    for length in (20, 2000):
        events = []
        for number in range(length // 2):
            own = {"turn_id": f"chat-{number}", "status": "done", "text": f"Answer {number}. " + "Some *words*. " * 20}
            events += [
                ev.MessageSent(
                    project="", employee=SPEAKERS[0], text=f"Question {number}", options={}, turn_id=own["turn_id"]
                )
            ]
            events += [each.model_copy(update=own) for each in (turn.started, turn.finished)]
        state.threads[thread_id] = ThreadState.of(thread_id, events)
        user.bench.touch()
        await user.reads(interior.chat.transcript, f"Answer {length // 2 - 1}.")
        await asyncio.sleep(0.3)
        figures[f"thread_{length}_ms"] = scrolling_ms(interior.chat.transcript)
    figures["feed_100000_over_1000"] = figures["feed_100000_ms"] / figures["feed_1000_ms"]
    figures["thread_2000_over_20"] = figures["thread_2000_ms"] / figures["thread_20_ms"]
    return figures


async def long_diff(user):
    await user.bench.start_demo()
    await user.sees(lambda: user.bench.run.result)
    copy = await user.bench.engine.changes.copy_folder(user.bench.run.id)
    (copy / "A.py").write_text("".join(f"value_{number} = compute({number}, 'text')\n" for number in range(20_000)))
    await asyncio.sleep(0.3)
    began = time.perf_counter()
    measuring = asyncio.create_task(loop_delays_ms(lambda: len(user.interior.review.diff.rows) > 20_000 and shown))
    shown = False
    await user.presses("Ctrl+2")
    await user.sees(lambda: len(user.interior.review.diff.rows) > 20_000)
    seconds = time.perf_counter() - began
    await asyncio.sleep(0.3)
    shown = True
    return {"diff_20000_open_s": seconds, "diff_20000_longest_stall_ms": max(await measuring)}


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


async def long_day(user, runs):
    await user.presses("Ctrl+1")
    await user.presses("Ctrl+6")
    megabytes = []
    for _ in range(runs):
        await user.bench.start_demo()
        await user.sees(lambda: user.bench.run.verified)
        await user.sees_the_run("Done")
        gc.collect()
        megabytes.append(resident_mb())
    return {f"memory_after_run_{number}_mb": megabytes[number - 1] for number in (1, runs // 5, runs // 2, runs)}


async def in_the_window(project, runs):
    from tests.ui.window.user import at_the_window

    async with at_the_window(project) as user:
        figures = await long_diff(user) | await long_day(user, runs)
        await user.bench.close_floor(user.bench.current)
        return figures | await streams(user) | await histories(user)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="how many demo runs to watch the memory over")
    runs = max(5, parser.parse_args().runs)
    server = subprocess.Popen([sys.executable, "-c", STREAMING_SERVER], stdout=subprocess.PIPE)
    try:
        with tempfile.TemporaryDirectory() as folder, virtual_display():
            home, project = Path(folder, "home"), Path(folder, "project")
            home.mkdir()
            project.mkdir()
            (home / "config.toml").write_text(f"discover = false\n{json.loads(server.stdout.readline())}")
            os.environ.update(
                DEV3D_HOME=str(home), DEV3D_DEMO_PACE="0", PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring"
            )
            from dev3d_desktop.ui.application import create_application
            from dev3d_desktop.ui.loop import run_on_qt_loop

            create_application().setQuitOnLastWindowClosed(False)
            figures = run_on_qt_loop(in_the_window(project, runs))
    finally:
        server.kill()
    figures = {name: round(value, 2) for name, value in figures.items()}
    missed = [name for name, most in AT_MOST.items() if figures[name] > most]
    for name, value in figures.items():
        print(f"{name:30}{value}{'  MISSED' if name in missed else ''}")
    print(json.dumps(figures))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
