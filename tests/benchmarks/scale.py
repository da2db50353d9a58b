"""How the engine's times grow with the size of the job. Each figure is a ratio of medians taken in one run.

python -m tests.benchmarks.scale [NAME...]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from dev3d_desktop.domain.routes import TIERS, Ask, Model, Policy
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.routing.router import route
from tests.support.model_server import call
from tests.support.studio import DEV3D, DONE, FIX, FIXED, Studio, commit_all, company, git, of_type, one_task_each


def median_seconds(action, times=5):
    return statistics.median(timeit.repeat(action, number=1, repeat=times))


def routing(_):
    """500 models over 50."""
    ask = Ask(task_class="coding", policy=Policy(default_tier="standard", min_tier="small", max_tier="max"))
    models = [
        Model(id=f"p{n % 7}/m{n}", tier=TIERS[n % 5], input_price=n % 13, quality=n % 97 / 97) for n in range(500)
    ]
    timers = [
        timeit.Timer(lambda count=count: route(ask, models[:count]), timer=time.process_time) for count in (50, 500)
    ]
    few, many = map(statistics.median, zip(*([timer.timeit(1) for timer in timers] for _ in range(200)), strict=True))
    return {"ms_50": few * 1000, "ms_500": many * 1000, "ratio": many / few}


def parallel_builds(studio):
    """The build stage with four independent tasks over one, at half a second a call and three calls a task."""
    studio.write({"calc.py": FIXED})
    studio.server.delay_s = 0.5

    def build_seconds(count):
        plan = one_task_each("abcd"[:count])
        steps = [call("read_file", path="calc.py"), call("write_file", path="new.py", content="x = 1\n"), DONE]
        state = studio.run(company(architect=plan, build=steps), pipeline="code-change")
        began, ended = ({e.stage: e.at for e in of_type(state, kind)} for kind in ("stage.started", "stage.finished"))
        return ended["integrate"] - began["build"]

    one, four = (statistics.median(build_seconds(count) for _ in range(3)) for count in (1, 4))
    return {"one_s": one, "four_s": four, "ratio": four / one}


def large_project(studio):
    """A second run's time to its first model call on 50,000 files, less start-up, over `git status`."""

    def to_first_call():
        studio.script([FIX, DONE])
        launched = time.monotonic()
        subprocess.run(
            [DEV3D, "run", "Fix add.", "--pipeline", "solo"], cwd=studio.project, check=True, capture_output=True
        )
        return studio.server.arrivals[-2] - launched, time.monotonic() - launched

    start_up = statistics.median(to_first_call()[0] for _ in range(3))
    studio.write({f"pkg{n % 500}/module_{n}.py": f"VALUE = {n}\n" for n in range(50_000)})
    commit_all(studio.project)
    first, (second, whole) = to_first_call()[0], sorted(to_first_call() for _ in range(3))[1]
    status = median_seconds(lambda: git(studio.project, "status"))
    times = {"start_up_s": start_up, "first_run_s": first, "later_run_s": second, "whole_later_run_s": whole}
    return times | {"git_status_s": status, "ratio": (second - start_up) / status}


def long_history(studio):
    """Opening the engine, a floor, its run list and one run, with 1,000 stored runs over 10."""
    (studio.project / "test_calc.py").unlink()
    studio.script(company())

    def add_runs(count):
        async def add(engine):
            floor = await engine.floors.open(studio.project)
            for _ in range(count):
                await engine.conversations.wait(await engine.runs.start(floor, "Fix add.", RunOptions(pipeline="solo")))

        studio.engine(add)

    async def look(engine):
        floor = await engine.floors.open(studio.project)
        await engine.floors.state(floor)
        await engine.runs.state((await engine.runs.history(floor))[0].id)

    def seconds():
        newest = studio.engine(lambda engine: engine.runs.history(None, 1))[0].id
        return median_seconds(lambda: studio.cli("show", newest), 9), median_seconds(lambda: studio.engine(look), 25)

    add_runs(10)
    few = seconds()
    add_runs(990)
    many = seconds()
    return {"show_ratio": many[0] / few[0], "open_floor_ms": many[1] * 1000, "open_floor_ratio": many[1] / few[1]}


def slow_suite(studio):
    """A whole `solo` command over the time of its suite, which leaves a core free."""
    suite_s = 10
    studio.write({"test_slow.py": f"import time\ndef test_slow():\n    time.sleep({suite_s})\n"})
    studio.script(company())
    return {
        "ratio": median_seconds(lambda: studio.cli("run", "Fix add.", "--pipeline", "solo").check_returncode(), 3)
        / suite_s
    }


def main():
    figures = {}
    for benchmark in (routing, parallel_builds, large_project, long_history, slow_suite):
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
                os.environ["DEV3D_HOME"] = home
                with Studio(Path(home), Path(project)) as studio:
                    figures[benchmark.__name__] = {name: round(value, 3) for name, value in benchmark(studio).items()}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
