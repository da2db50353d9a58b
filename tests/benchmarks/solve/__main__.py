"""Small repairs and features for a real model, with default settings and a fixed seed, judged by hidden tests.

    python -m tests.benchmarks.solve URL MODEL [--set tuning] [--tool dev3d --tool aider --tool mini-swe-agent]

Prints a line for each task as it ends, then the totals as JSON. The peers are installed on first use and need `bwrap`.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.engine import install_peers
from tests.benchmarks.solve.attempt import Attempt, Server
from tests.benchmarks.solve.judge import passes
from tests.benchmarks.solve.peers import aider, mini_swe_agent
from tests.benchmarks.solve.product import dev3d
from tests.benchmarks.solve.tasks import SETS, load_tasks

TOOLS = {"dev3d": dev3d, "aider": aider, "mini-swe-agent": mini_swe_agent}


@dataclass(frozen=True)
class Result:
    solved: bool
    seconds: float
    outcome: str


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.solve", description=__doc__.splitlines()[0])
    parser.add_argument("url", metavar="URL", help="the model server, such as http://127.0.0.1:11434")
    parser.add_argument("model", metavar="MODEL", help="the server's name for the model")
    parser.add_argument("--set", choices=[*SETS, "all"], default="all")
    parser.add_argument("--only", nargs="+", action="extend", default=[], metavar="ID", help="run just these tasks")
    parser.add_argument("--tool", choices=TOOLS, action="append", help="may be repeated (default: dev3d)")
    parser.add_argument("--seconds", type=float, default=200, help="the limit for each task (default: 200)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save each run's output and diff in DIR/TOOL/SET/ID")
    options = parser.parse_args()
    tasks = [task for task in load_tasks() if options.set in ("all", task.set)]
    if unknown := set(options.only) - {task.id for task in tasks}:
        parser.error(f"not in the chosen set: {', '.join(sorted(unknown))}")
    options.tasks = [task for task in tasks if not options.only or task.id in options.only]
    return options


def git(attempt, *arguments):
    identity = ["-c", "user.name=Sam", "-c", "user.email=sam@example.invalid"]
    command = ["git", *identity, *arguments]
    return subprocess.check_output(command, cwd=attempt.project, env=attempt.environment())


def solve(tool, task, options):
    with tempfile.TemporaryDirectory(prefix="solve-", dir="/var/tmp") as folder:
        attempt = Attempt(task.brief, Server(options.url, options.model, options.seed), Path(folder), options.seconds)
        attempt.home.mkdir()
        task.write_start(attempt.project)
        git(attempt, "init", "--quiet", "--initial-branch=main")
        git(attempt, "add", "--all")
        git(attempt, "commit", "--quiet", "--message=Start")
        # The diff comes from a copy of the history, because a tool may commit, or leave git locked.
        history = shutil.copytree(attempt.project / ".git", attempt.folder / "start.git")
        outcome = TOOLS[tool](attempt)
        attempt.project.mkdir(exist_ok=True)  # a model's command may have removed it
        if options.keep:
            keep(attempt, history, options.keep / tool / task.set / task.id)
        return Result(passes(task, attempt.project), attempt.seconds, outcome)


def keep(attempt, history, folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(attempt.output, folder / "output.txt")
    against_start = [f"--git-dir={history}", "--work-tree=."]
    git(attempt, *against_start, "add", "--all")
    (folder / "change.diff").write_bytes(git(attempt, *against_start, "diff", "--cached"))
    if (attempt.folder / "dev3d").exists():
        shutil.rmtree(folder / "dev3d", ignore_errors=True)
        shutil.copytree(attempt.folder / "dev3d", folder / "dev3d", symlinks=True)


def totals(results):
    return {
        "solved": sum(result.solved for result in results),
        "of": len(results),
        "median_s": round(statistics.median(result.seconds for result in results), 1),
        "answered": sum(result.outcome == "answered" for result in results),
    }


def main():
    options = parse_options()
    tools = options.tool or ["dev3d"]
    if set(tools) != {"dev3d"}:
        install_peers()
    results = {tool: {} for tool in tools}
    for task in options.tasks:
        for tool, by_set in results.items():
            result = solve(tool, task, options)
            by_set.setdefault(task.set, []).append(result)
            verdict = "solved" if result.solved else "unsolved"
            print(f"{tool:14} {task.id:22} {verdict:8} {result.seconds:6.1f} s  {result.outcome}", flush=True)
    print(json.dumps({tool: {name: totals(each) for name, each in by_set.items()} for tool, by_set in results.items()}))


if __name__ == "__main__":
    main()
