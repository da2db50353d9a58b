"""A small project with one bug, a scripted model server, and ways to run the real engine and command on them."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.api.engine import Engine
from dev3d_desktop.home import Home
from tests.support.model_server import ModelServer, call, hand_off, say

DEV3D = str(Path(sys.executable).with_name("dev3d"))
CHECK = "python3 -m unittest"
BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
TEST = """import unittest

from calc import add


class CalcTest(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""
FIX = call("edit_file", path="calc.py", old="a - b", new="a + b")
NOTE = call("write_file", path="note.py", content="x = 1\n")
DONE = say("Done.")
ENGINEERS = ["backend-dev-1", "backend-dev-2", "frontend-dev-1", "frontend-dev-2"]

# How each stage's system prompt can be recognised.
_MARKS = {
    "intake": "Take in the user's brief",
    "plan": "fewest workstreams",
    "research": "Find the facts",
    "debate": "meeting on how to approach",
    "workshop": "The approach is settled",
    "ruling": "Close this meeting",
    "design": "what the user will see",
    "architect": "into tasks for engineers",
    "build": "Make the change in the project",
    "integrate": "Join pieces of work",
    "review": "Review the change",
    "test": "You built none of this",
    "report": "Tell the user",
    "answer": "Answer the user's question",
    "chat": "talking with you directly",
    "read_brief": "Say which failing tests",
    "tiny_witness": "Write one small test",
    "summarise": "Summarise this work log",
}


def stage_of(request):
    return next(stage for stage, mark in _MARKS.items() if mark in request.system)


def task(name, engineer="backend-dev-1", after=()):
    return {"id": name, "engineer": engineer, "instructions": f"Do {name}.", "after": list(after)}


def one_task_each(names):
    """The architect's steps for tasks that are built at the same time."""
    return [hand_off(tasks=[task(name, engineer) for name, engineer in zip(names, ENGINEERS, strict=False)])]


def intake(**fields):
    return hand_off(**{"objective": "Fix add.", "acceptance": ["2 and 3 make 5"], "size": "medium", **fields})


def company(**stages):
    """A script for every stage, in which one builder fixes the bug. Each value is a list of steps or a function."""
    script = {
        "intake": [intake()],
        "plan": [hand_off(workstreams=["Fix it"], needs_research=True, needs_design=False)],
        "research": [hand_off(findings=[{"fact": "add subtracts", "source": "calc.py:2"}])],
        "debate": [hand_off(text="Fine by me.", agree=True)],
        "workshop": [hand_off(text="Use a plus.", agree=True)],
        "ruling": [hand_off(decision="Use a plus.", rejected=[])],
        "architect": [hand_off(tasks=[task("fix")])],
        "build": [FIX, DONE],
        "review": [hand_off(verdict="approve")],
    } | stages

    def reply(request):
        steps = script.get(stage_of(request), [DONE])
        steps = steps(request) if callable(steps) else steps
        return steps[min(request.step, len(steps) - 1)] if isinstance(steps, list) else steps

    return reply


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def fingerprint(folder):
    """Every entry's bytes and mode, `.git` included."""
    return {
        path.relative_to(folder).as_posix(): (
            path.readlink() if path.is_symlink() else path.read_bytes() if path.is_file() else None,
            path.lstat().st_mode,
        )
        for path in folder.rglob("*")
    }


def git(folder, *args):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "protocol.file.allow=always"]
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(
        ["git", *settings, *args], cwd=folder, env=env, check=True, capture_output=True, text=True
    ).stdout


def commit_all(folder):
    for args in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "start"]):
        git(folder, *args)


def of_type(state, kind):
    return [event for event in state.events if event.type == kind]


def turns_of(state, action):
    """The turns of the steps whose action is of this kind."""
    return [state.turns[step.turn_id] for step in state.steps if step.action.kind == action]


def outputs(state):
    return [event.output for event in of_type(state, "tool.finished")]


def questions_of(engine):
    """A queue of what the engine asks the user from now on."""
    questions = asyncio.Queue()
    engine.subscribe(lambda _, event: event.type == "user.asked" and questions.put_nowait(event))
    return questions


class Studio:
    def __init__(self, home, project):
        self.home, self.project = home, project
        self.server = ModelServer([FIX, DONE])
        self.write({"calc.py": BUGGY, "test_calc.py": TEST})

    def __enter__(self):
        self.server.__enter__().configure(self.home)
        return self

    def __exit__(self, *_):
        self.server.__exit__()

    def write(self, files):
        write(self.project, files)

    def read(self, name):
        return (self.project / name).read_text()

    def offer(self, provider="", **models):
        """Each model's settings as TOML lines."""
        self.server.models = tuple(models)
        tables = "".join(f'[models."box/{name}"]\n{lines}\n' for name, lines in models.items())
        self.server.configure(self.home, f"{provider}\n{tables}")

    def floor_file(self, name, text):
        write(Home.locate().floor_config(self.project), {name: text})

    def script(self, script):
        self.server.script = script
        self.server.requests.clear()

    def engine(self, action, attended=False):
        async def main():
            engine = Engine(attended=attended)
            try:
                await engine.start()
                return await action(engine)
            finally:
                await engine.aclose()

        return asyncio.run(main())

    def run(self, script=None, brief="Fix add.", **options):
        if script:
            self.script(script)

        async def start(engine):
            floor = await engine.floors.open(self.project)
            return await _stopped(
                engine, await engine.runs.start(floor, brief, RunOptions(**{"pipeline": "solo"} | options))
            )

        return self.engine(start)

    def go_on(self, state, how="resume", *args, answer="", **options):
        async def act(engine):
            extra = {"answer": answer} if answer else {}
            await getattr(engine.runs, how)(state.id, *args, RunOptions(**options), **extra)
            return await _stopped(engine, state.id)

        return self.engine(act)

    def ask(self, text, employee="ceo", **options):
        async def send(engine):
            floor = await engine.floors.open(self.project)
            return await _stopped(engine, await engine.threads.send(floor, employee, text, RunOptions(**options)))

        return self.engine(send)

    def change(self, action, state, *args):
        return self.engine(lambda engine: getattr(engine.changes, action)(state.id, *args))

    def patch(self, state):
        return self.change("patch", state).decode(errors="replace")

    def cli(self, *args, stdin="", cwd=None):
        return subprocess.run([DEV3D, *args], cwd=cwd or self.project, input=stdin, capture_output=True, text=True)

    def cli_events(self, *args):
        done = self.cli(*args, "--json")
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


async def _stopped(engine, run_id):
    await engine.conversations.wait(run_id)
    state = await engine.conversations.state(run_id)
    assert "fault of its own" not in state.result.summary, state.result.summary
    return state
