"""Runs dev3d as a user would: `run`, then `apply`."""

import json
import subprocess
from contextlib import suppress

import tomlkit

from tests.support.studio import DEV3D


def dev3d(attempt):
    server = attempt.server
    settings = {
        "discover": False,
        "providers": {"box": {"kind": "openai-compatible", "base_url": server.url}},
        "models": {f"box/{server.model}": {"seed": server.seed}},
    }
    home = attempt.folder / "dev3d"
    home.mkdir()
    (home / "config.toml").write_text(tomlkit.dumps(settings))
    env = attempt.environment(DEV3D_HOME=str(home))
    # Without `--model`, whichever model the server has loaded would do the work.
    status = attempt.run([DEV3D, "run", attempt.brief, "--model", f"box/{server.model}", "--json"], env)
    if status is None:
        return "stopped"
    finished = _finished(attempt.output)
    if finished is None:
        return f"exit {status}"
    if not finished["files"]:
        return "answered" if finished["status"] == "done" else finished["status"]
    with attempt.output.open("ab") as output:
        applied = subprocess.run(
            [DEV3D, "apply", finished["run_id"]],
            cwd=attempt.project,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    outcome = finished["evidence"] or finished["status"]
    return outcome if applied.returncode == 0 else f"{outcome}, not applied"


def _finished(output):
    for line in reversed(output.read_text(errors="replace").splitlines()):
        with suppress(ValueError, TypeError, KeyError):  # standard error is in the same file
            event = json.loads(line)
            if event["type"] == "run.finished":
                return event
    return None
