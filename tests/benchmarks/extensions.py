"""What 200 skills and 20 plugins cost at start-up and in the first request.

python -m tests.benchmarks.extensions [ROUNDS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.extensions.samples import INTAKE_RULE, add_plugin, add_skill
from tests.support.display import virtual_display
from tests.support.studio import DONE, FIX, Studio

SUBJECTS = "terraform kafka react swift latex excel docker graphql redis invoice".split()  # noqa: SIM905
JOBS = """deploy lint migrate profile document audit translate package monitor scaffold
benchmark upgrade backup trace cache sign mock index render archive""".split()  # noqa: SIM905
EXTRAS = """
[providers.lab{n}]
kind = "vllm"
[models."lab{n}/coder"]
tier = "standard"
[[roles]]
id = "expert-{n}"
name = "Expert {n}"
title = "Expert"
department = "research"
reports_to = "ceo"
policy = {{ default_tier = "standard", min_tier = "small", max_tier = "max" }}
[[pipelines]]
id = "ask-{n}"
description = "Ask an expert."
stages = [{{ kind = "research", owners = ["expert-{n}"] }}]
"""
FILLED_WINDOW = """
import os, pathlib
from dev3d_desktop.ui.application import create_application
from dev3d_desktop.ui.loop import run_on_qt_loop
from dev3d_desktop.ui.main import open_window

async def main():
    async with open_window(pathlib.Path()) as interior:
        interior.window.repaint()
        os._exit(0)

create_application()
run_on_qt_loop(main())
"""


def install(home):
    for subject in SUBJECTS:
        for job in JOBS:
            description = f"How to {job} a {subject} project. Use when the user asks to {job} anything in {subject}."
            add_skill(home / "skills", f"{subject}-{job}", description, f"To {job} {subject}, take care.\n" * 60)
    for n in range(20):
        add_plugin(home, f"plugin-{n}", INTAKE_RULE.replace("thrift", f"plugin-{n}") + EXTRAS.format(n=n))


def enter(studio):
    os.environ.update(DEV3D_HOME=str(studio.home), DEV3D_SKILLS=str(studio.home / "skills"))


def to_filled_window(studio):
    subprocess.run([sys.executable, "-c", FILLED_WINDOW], cwd=studio.project, check=True, timeout=60)
    return time.monotonic()


def to_listing(studio):
    studio.cli("runs").check_returncode()
    return time.monotonic()


def to_first_request(studio):
    studio.script([FIX, DONE])
    studio.server.arrivals.clear()
    studio.cli("run", "Fix add.", "--pipeline", "solo").check_returncode()
    return studio.server.arrivals[0]


def seconds(until, studio):
    enter(studio)
    began = time.monotonic()
    return until(studio) - began


def first_request(studio, brief):
    enter(studio)
    state = studio.run([FIX, DONE], brief)
    skills = next(event.skills for event in state.events if event.type == "routing.decision")
    request = studio.server.requests[0]
    return len(json.dumps([request["messages"], request["tools"]], separators=(",", ":"))), skills


def main(rounds=15):
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    with tempfile.TemporaryDirectory() as scratch, virtual_display():
        homes = [Path(scratch, name) for name in ("bare", "full")]
        for home in homes:
            home.mkdir()
        install(homes[1])
        with Studio(homes[0], Path(scratch, "a")) as bare, Studio(homes[1], Path(scratch, "b")) as full:
            ratios = {}
            for until in (to_filled_window, to_listing, to_first_request):
                pairs = [(seconds(until, bare), seconds(until, full)) for _ in range(rounds + 1)][1:]
                without, loaded = (statistics.median(column) for column in zip(*pairs, strict=True))
                ratios[until.__name__] = round(loaded / without, 2)
                print(f"{until.__name__}: {without:.3f} s bare, {loaded:.3f} s full, {loaded / without:.2f}x")
            for brief in ("Fix add.", "Fix the bug in add.", "Fix add, then lint the terraform files."):
                print(f"{brief!r}: bare {first_request(bare, brief)}, full {first_request(full, brief)}")
    print(json.dumps(ratios))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
