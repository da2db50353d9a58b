"""Saves a home with the long scripts' runs paused at each model call, and checks that such runs can be finished.

    python -m tests.store.save_stopped_runs FORMAT COMMAND...

COMMAND starts the release of dev3d that writes that format.
"""

import itertools
import json
import os
import subprocess
import sys
import tarfile

from tests.store.save_home import HOMES, PLACE
from tests.support.long_runs import ANSWER, FILES, FOLLOW_UP, GATED, SCRIPTS
from tests.support.model_server import http_error
from tests.support.studio import Studio, of_type

CALLS_TO_PAUSE_AT = {"gated": range(1, 20), "code-change": range(1, 28), "product-build": (1, 2, 4, 7, 10, 16)}
FILES_IN_THE_END = {
    "gated": {"calc.py", "notes.txt", "requirements.txt", "test_package.py", "test_text.py"},
    "code-change": {
        "calc.py",
        "second.py",
        "last.py",
        "notes.txt",
        "requirements.txt",
        "test_package.py",
        "test_text.py",
    },
    "product-build": {"calc.py"},
}


def pause_at(studio, dev3d, pipeline, number):
    def stopped(*arguments):
        command = [*dev3d, *arguments, "--approve", "all", "--json"]
        return json.loads(subprocess.run(command, cwd=studio.project, capture_output=True).stdout.splitlines()[-1])

    calls = itertools.count(1)
    studio.script(lambda request: SCRIPTS[pipeline](request) if next(calls) < number else http_error(401))
    result = stopped("run", "Fix add.", "--pipeline", pipeline)
    if result["waits_for"] == "answer" and number > 2:
        result = stopped("resume", result["run_id"], "--answer", ANSWER)
    if result["status"] == "done":
        stopped("continue", result["run_id"], FOLLOW_UP)


def save(studio, stored_format, dev3d):
    studio.floor_file("pipelines/gated.toml", GATED)
    for pipeline, numbers in CALLS_TO_PAUSE_AT.items():
        for number in numbers:
            pause_at(studio, dev3d, pipeline, number)
    with tarfile.open(HOMES / f"format-{stored_format}-stopped.tar.xz", "w:xz") as archive:
        archive.add(PLACE / "home", ".")


def resume_all(studio):
    """Each run must end with the script's files, and pay for no reply twice. Returns how many there were."""
    runs = [run for run in studio.engine(lambda engine: engine.runs.history(None, 1000)) if run.status == "paused"]
    replies = {}
    for run in runs:
        state = studio.engine(lambda engine, run=run: engine.runs.state(run.id))
        studio.script(SCRIPTS[run.pipeline])
        state = studio.go_on(state, approve="all")
        if state.waiting:
            state = studio.go_on(state, answer=ANSWER)
        where = f"{run.id}: {state.result.summary} {[turn.started.purpose for turn in state.turns.values()]}"
        assert state.verified, where
        assert set(state.result.files) - {"CHANGES.md"} == FILES_IN_THE_END[run.pipeline], where
        assert studio.patch(state).count("+more") == (run.pipeline != "product-build"), where
        assert ("CHANGES.md" in state.result.files) == bool(state.follow_ups), where
        if not state.follow_ups:
            replies.setdefault(run.pipeline, {})[where] = len(of_type(state, "model.replied"))
    for counts in replies.values():
        # Code that is repaired after QA is reviewed again, unless that repair was over before the pause.
        assert max(counts.values()) - min(counts.values()) <= 1, counts
    return len(runs)


if __name__ == "__main__":
    if sys.argv[1] not in ("--save", "--resume"):
        private = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", PLACE, "--dir", PLACE / "home"]
        sys.exit(subprocess.run([*private, sys.executable, "-m", __spec__.name, "--save", *sys.argv[1:]]).returncode)
    os.environ.update(DEV3D_HOME=str(PLACE / "home"), DEV3D_SKILLS=str(PLACE / "none"))
    with Studio(PLACE / "home", PLACE / "calc") as studio:
        studio.write(FILES)
        if sys.argv[1] == "--save":
            save(studio, sys.argv[2], sys.argv[3:])
        else:
            print(resume_all(studio))
