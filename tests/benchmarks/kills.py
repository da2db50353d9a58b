"""Kills the real command at seeded points of a scripted `code-change --apply`, and recovers.

    python -m tests.benchmarks.kills [KILLS]

Each recovery must reach the files of an unbroken run, and send no call again whose reply was in the log.
"""

import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.benchmarks.claims import broken, main
from tests.support.model_server import call
from tests.support.studio import DEV3D, DONE, FIX, TEST, Studio, company, fingerprint, of_type, one_task_each

MANY = {"calls": [("write_file", {"path": f"made/{n}.txt", "content": f"{n}\n"}) for n in range(12)]}
# Repeating this edit would show, since its new text contains the old.
GROW = call("edit_file", path="notes.txt", old="top\n", new="top\nmore\n")
SCRIPT = company(
    architect=one_task_each("ab"),
    build=lambda r: (
        [FIX, GROW, DONE] if "## Your task\nDo a" in r.text else [MANY, call("run_shell", command="ls"), DONE]
    ),
    test=[call("write_file", path="test_more.py", content=TEST), DONE],
)


def start(studio):
    studio.write({"notes.txt": "top\n"})
    studio.script(SCRIPT)
    command = [DEV3D, "run", "Fix add.", "--pipeline", "code-change", "--apply", "--json"]
    return subprocess.Popen(
        command,
        cwd=studio.project,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )


def in_fresh_studio(folder, action):
    os.environ["DEV3D_HOME"] = tempfile.mkdtemp(dir=folder)
    with Studio(Path(os.environ["DEV3D_HOME"]), Path(tempfile.mkdtemp(dir=folder))) as studio:
        return action(studio)


def unbroken(studio):
    lines = start(studio).communicate()[0].splitlines()
    assert json.loads(lines[-1])["verified"]
    return len(lines), fingerprint(studio.project), len(studio.server.requests)


def killed(studio, seed, lines, files, calls):
    rng, process = random.Random(seed), start(studio)
    run_id = json.loads(process.stdout.readline())["run_id"]
    in_apply = seed % 4 == 0
    for _ in range(lines if in_apply else rng.randrange(lines - 1)):
        if b'"applying"' in process.stdout.readline():
            break
    time.sleep(rng.random() * (0.04 if in_apply else 0.01))
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()

    before = studio.engine(lambda engine: engine.runs.state(run_id))  # starting finishes an interrupted apply
    whole = fingerprint(studio.project) == files or (
        studio.read("notes.txt") == "top\n" and len(fingerprint(studio.project)) == 3
    )
    studio.server.settle()
    sent = len(studio.server.requests)
    state = before if before.status == "done" else studio.go_on(before)
    if not state.applies:
        studio.change("apply", state)
    holds = {
        "the folder is whole after recovery": whole,
        "the run ends verified": state.verified,
        "the files equal an unbroken run's": fingerprint(studio.project) == files,
        "no logged call is sent again": len(studio.server.requests) - sent
        == calls - len(of_type(before, "model.replied")),
    }
    return "apply" if before.moves else "run", broken(seed, holds)


def kill_and_recover(seeds, folder):
    reference = in_fresh_studio(folder, unbroken)
    results = [in_fresh_studio(folder, lambda studio, seed=seed: killed(studio, seed, *reference)) for seed in seeds]
    return {"kills": Counter(where for where, _ in results), "faults": [f for _, each in results for f in each]}


if __name__ == "__main__":
    main(kill_and_recover, 200)
