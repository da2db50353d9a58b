"""Pauses or kills scripted runs in every one of their steps, and compares each with the same run unbroken.

    python -m tests.benchmarks.stops [SEEDS]

The scripts hold repairs, an install, parallel builds, conflicts, further reviews, a hand edit and a follow-up.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.claims import broken, main
from tests.benchmarks.kills import in_fresh_studio
from tests.support.long_runs import ANSWER, FILES, FOLLOW_UP, GATED, SCRIPTS
from tests.support.model_server import http_error
from tests.support.studio import of_type, stage_of

HAND_EDIT = "mine.txt"
ROOT = Path(__file__).parents[2]


def play(studio, pipeline, how="", seed=0):
    """Plays the user: answers a question, edits the copy when QA's key is refused, and sends a follow-up at the end."""
    studio.write(FILES)
    studio.floor_file("pipelines/gated.toml", GATED)
    has_edited = False
    studio.script(lambda r: SCRIPTS[pipeline](r) if has_edited or stage_of(r) != "test" else http_error(401))
    stopped_in = []
    order = {"command": "start", "run_id": "", "text": "Fix add."}
    while order:
        arguments = json.dumps(order | {"how": how, "seed": seed, "stopped_in": stopped_in, "pipeline": pipeline})
        command = [sys.executable, "-m", "tests.support.stopping", arguments]
        env = os.environ | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run(command, cwd=studio.project, env=env, capture_output=True, text=True)
        assert not done.stderr, done.stderr
        stopped_in += map(int, done.stdout.split())
        studio.server.settle()
        state = studio.engine(_newest_run)
        order = {"command": "resume", "run_id": state.id, "text": ANSWER if state.waiting else ""}
        if state.result and state.result.waits_for == "environment":
            assert not has_edited or done.returncode, state.result.summary
            (studio.change("copy_folder", state) / HAND_EDIT).write_text("An hour of my work.\n")
            has_edited = True
        elif state.status in ("done", "failed"):
            order = None if state.follow_ups else order | {"command": "follow_up", "text": FOLLOW_UP}
    return state, stopped_in


def record_of(studio, state):
    """All that must be the same in a run that was stopped."""
    return {
        "outcome": (state.status, state.verified, state.result.summary),
        "files": studio.patch(state),
        "steps": sorted((step.action.kind, step.action.task, step.status) for step in state.steps),
        "replies": len(of_type(state, "model.replied")),
        "requests": {_without_noise(request, studio) for request in studio.server.requests},
    }


def unbroken(folder, pipeline):
    return in_fresh_studio(folder, lambda studio: record_of(studio, play(studio, pipeline)[0]))


def stopped_in_every_step(folder, pipeline, how, seed):
    def stop_often(studio):
        state, stopped_in = play(studio, pipeline, how, seed)
        missed = {step.number for step in state.steps if step.action.kind != "hand_edit"} - set(stopped_in)
        assert not missed, f"it was not stopped in {[state.steps[number - 1] for number in missed]}"
        return record_of(studio, state)

    return in_fresh_studio(folder, stop_often)


def stop_and_compare(seeds, folder):
    expected = {pipeline: unbroken(folder, pipeline) for pipeline in SCRIPTS}
    stops = 0
    faults = []
    for seed in seeds:
        for pipeline in SCRIPTS:
            found = stopped_in_every_step(folder, pipeline, ("pause", "kill")[seed % 2], seed)
            stops += len(found["steps"])
            faults += broken(seed, {f"{pipeline}: {part}": found[part] == expected[pipeline][part] for part in found})
    return {"stops": stops, "faults": faults}


async def _newest_run(engine):
    return await engine.runs.state((await engine.runs.history(None))[0].id)


def _without_noise(request, studio):
    """Less the server's call ids, the test runner's timings and the project's own path."""
    text = json.dumps([request["model"], request["messages"], request.tools]).replace(str(studio.project), "")
    return re.sub(r'"c\d{8}"|in \d+\.\d+s', "", text)


if __name__ == "__main__":
    main(stop_and_compare, 4)
