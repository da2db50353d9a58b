"""Every command, page and large dialog, on a small floor and on a large one. Prints JSON last."""

import asyncio
import gc
import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median

from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.loop import run_on_qt_loop
from tests.benchmarks.window import loop_delays_ms
from tests.support.display import virtual_display
from tests.support.studio import DONE, FIX, Studio, commit_all
from tests.ui.window.user import at_the_window

SIZES = {
    "small": {"files": 10, "models": 2, "runs": 1, "steps": 1},
    "large": {"files": 10_000, "models": 300, "runs": 60, "steps": 60},
}
FILES_A_STEP = 5
COMMANDS = (
    "--help", "runs", "show RUN", "show RUN --markdown", "diff RUN", "copy RUN", "spend", "models", "doctor",
    "route hello --role ceo --stage chat", "extensions", "memory", "ask ceo hello", "check RUN",
)  # fmt: skip
# Each page, and what shows that it has filled.
PAGES = {
    "review": lambda interior: interior.review.diff.rows,
    "activity": lambda interior: interior.activity.feed.rows,
    "costs": lambda interior: interior.costs.chart,
    "person": lambda interior: interior.person.details.toPlainText(),
    "thread": lambda interior: interior.chat.transcript.toPlainText(),
    "office": lambda interior: True,
}
DIALOGS = ("jump", "settings", "extensions", "pipelines", "edit_person", "route")


def furnish(studio, files, models, runs, steps):
    studio.write({f"src/p{number % 100}/m{number}.py": f"value = {number}\n" * 20 for number in range(files)})
    commit_all(studio.project)
    studio.offer(**{f"model-{number}": "context = 1000000" for number in range(models)})
    for _ in range(runs - 1):
        studio.run([FIX, DONE])
    body = "".join(f"name_{line} = compute({line})\n" for line in range(100))
    writes = [
        {"calls": [("write_file", {"path": f"new/f{step}_{n}.py", "content": body}) for n in range(FILES_A_STEP)]}
        for step in range(steps)
    ]
    state = studio.run([*writes, FIX, DONE])
    assert state.verified, state.result.summary
    return state.id


def commands(studio, run_id):
    def seconds(command):
        began = time.perf_counter()
        done = studio.cli(*command.replace("RUN", run_id).split())
        assert done.returncode == 0 or command == "check RUN", done  # that one fails until the change is applied
        return time.perf_counter() - began

    rounds = [{each: seconds(each) for each in (*COMMANDS, "apply RUN", "undo RUN")} for _ in range(3)]
    return {command: round(median(each[command] for each in rounds), 2) for command in rounds[0]}


async def pages(project):
    """For each, the milliseconds until it is full the first time, and the longest stall meanwhile."""
    figures = {}
    async with at_the_window(project) as user:
        user.bench.selected = "ceo"
        user.interior.commands.refresh()
        await asyncio.sleep(2)
        for name in (*PAGES, *DIALOGS):
            over = asyncio.Event()
            watching = asyncio.create_task(loop_delays_ms(over.is_set))
            await asyncio.sleep(0)
            began = time.perf_counter()
            user.interior.commands[name].trigger()
            await user.sees(lambda name=name: PAGES[name](user.interior) if name in PAGES else user.dialogs)
            filled = time.perf_counter() - began
            await asyncio.sleep(0.7)
            over.set()
            figures[f"window: {name}"] = {"ms": round(filled * 1000), "stall_ms": round(max(await watching))}
            for dialog in user.dialogs:
                dialog.reject()
    return figures


def main():
    figures = {}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with virtual_display():
        create_application().setQuitOnLastWindowClosed(False)
        for size, amounts in SIZES.items():
            with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
                os.environ.update(DEV3D_HOME=home, DEV3D_SKILLS=f"{home}/skills")
                with Studio(Path(home), Path(project)) as studio:
                    figures[size] = commands(studio, furnish(studio, **amounts))
                    figures[size] |= run_on_qt_loop(pages(studio.project))
                    gc.collect()  # the old loop's timers must die on this thread
    for name in figures["small"]:
        print(f"{name:38}{figures['small'][name]!s:32}{figures['large'][name]}")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
