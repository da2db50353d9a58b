"""The whole `dev3d run --pipeline solo` process against an instant loopback server, beside its peers if asked.

    python -m tests.benchmarks.engine [--peers]

Each figure is the median of five interleaved runs. `--peers` installs mini-swe-agent and aider in environments of
their own. They call out when they start, so that mode runs everything in a network namespace with only loopback.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from platformdirs import user_cache_path

from tests.support.model_server import call, say
from tests.support.studio import DEV3D, DONE, FIX, FIXED, Studio, commit_all

ROUNDS, STEPS = 5, 20
BRIEF = "Fix add in calc.py."
PEERS = {"mini": "mini-swe-agent==2.4.6", "aider": "aider-chat==0.86.2"}
PEER_HOME = user_cache_path("dev3d-tests") / "peers"
FILES = [f"part{n}.py" for n in range(STEPS)]


def dev3d(studio, program=(DEV3D,)):
    studio.script([*(call("read_file", path=name) for name in FILES), FIX, DONE])
    return [*program, "run", BRIEF, "--pipeline", "solo", "--json"]


def mini(studio):
    commands = [
        *(f"cat {name}" for name in FILES),
        "sed -i s/-/+/ calc.py",
        "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
    ]
    studio.script([call("bash", command=command) for command in commands])
    return [PEER_HOME / "mini/bin/mini", "-y", "--exit-immediately", "-m", "openai/coder", "-t", BRIEF]


def aider(studio):
    studio.script([say(f"calc.py\n```\n{FIXED}```\n")])
    quiet = [
        "--yes-always",
        "--no-check-update",
        "--analytics-disable",
        "--no-show-model-warnings",
        "--no-auto-commits",
    ]
    return [PEER_HOME / "aider/bin/aider", *quiet, "--model", "openai/coder", "--message", BRIEF, "calc.py"]


def measure(tool, scratch):
    home = Path(tempfile.mkdtemp(dir=scratch))
    with Studio(home, Path(tempfile.mkdtemp(dir=scratch))) as studio:
        studio.write({name: f"# {name}\n" + "value = 1\n" * 20 for name in FILES})
        commit_all(studio.project)
        env = {
            "PATH": os.environ["PATH"], "HOME": str(home), "DEV3D_HOME": str(home), "OPENAI_API_KEY": "none",
            "OPENAI_API_BASE": studio.server.url, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_CONFIGURED": "true",
            "MSWEA_COST_TRACKING": "ignore_errors",
        }  # fmt: skip
        command, silent, launched = tool(studio), subprocess.DEVNULL, time.monotonic()
        process = subprocess.Popen(command, cwd=studio.project, env=env, stdin=silent, stdout=silent, stderr=silent)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0, command
        assert tool not in (mini, aider) or studio.read("calc.py") == FIXED, command
        arrivals = studio.server.arrivals
    step = {"step_ms": (arrivals[STEPS] - arrivals[0]) / STEPS * 1000} if len(arrivals) > STEPS else {}
    return {"first_request_s": arrivals[0] - launched, "peak_mb": usage.ru_maxrss / 1024, **step}


def install_peers():
    for name, package in PEERS.items():
        if not (PEER_HOME / name / "bin" / name).exists():
            subprocess.run([sys.executable, "-m", "venv", PEER_HOME / name], check=True)
            subprocess.run([PEER_HOME / name / "bin/pip", "install", "--quiet", package], check=True)


def main():
    if "--peers" in sys.argv:
        install_peers()
        isolated = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", sys.executable, "-m", __spec__.name, "--isolated"]
        sys.exit(subprocess.run(isolated).returncode)
    tools = [dev3d, mini, aider] if "--isolated" in sys.argv else [dev3d]
    with tempfile.TemporaryDirectory() as scratch:
        _, *rounds = ([measure(tool, scratch) for tool in tools] for _ in range(ROUNDS + 1))  # the first warms caches
    figures = {
        tool.__name__: {name: round(statistics.median(each[name] for each in runs), 3) for name in runs[0]}
        for tool, runs in zip(tools, zip(*rounds, strict=True), strict=True)
    }
    ours, *peers = figures.values()
    if peers:
        figures["over_best_peer"] = {n: round(ours[n] / min(p[n] for p in peers if n in p), 2) for n in ours}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
