"""Nothing is lost."""

import asyncio
import json
import signal
import subprocess
import threading
import time
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dev3d_desktop.domain.floor_state import FloorState
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.checks.experiments import AT_ONCE
from dev3d_desktop.store.event_log import read_event
from tests.benchmarks.kills import kill_and_recover
from tests.support.model_server import call
from tests.support.processes import processes_naming
from tests.support.studio import DEV3D, DONE, FIX, NOTE, of_type, outputs


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def sleeper(studio):
    """The script's first step is a command that lasts, with a child that leaves its session."""
    mark = f"600.{uuid.uuid4().int % 10**9}"
    studio.script([call("run_shell", command=f"echo once >> log.txt; setsid sleep {mark} & sleep {mark}"), FIX, DONE])
    return f"sleep\0{mark}"


def test_seeded_kills_recover_to_the_same_files(tmp_path):
    assert kill_and_recover(range(5), tmp_path)["faults"] == []


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 3)])
def test_an_interrupted_command_is_reported_and_not_run_again(studio, sleeper, number, status):
    command = [DEV3D, "run", "Fix add.", "--pipeline", "solo", "--json"]
    with subprocess.Popen(command, cwd=studio.project, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL) as process:
        run_id = json.loads(process.stdout.readline())["run_id"]
        until(lambda: len(processes_naming(sleeper)) == 2)
        assert "already at work" in studio.cli("resume", run_id).stderr
        process.send_signal(number)
        process.communicate()
    assert process.returncode == status
    until(lambda: not processes_naming(sleeper))
    assert ("interrupted" in studio.cli("runs").stdout) == (number == signal.SIGKILL)
    state = studio.go_on(studio.engine(lambda engine: engine.runs.state(run_id)))
    assert state.verified
    assert "interrupted" in outputs(state)[0]
    assert studio.patch(state).count("+once") == 1
    assert len(studio.server.requests) == 3


def test_closing_the_engine_pauses_its_run_and_a_note_reaches_the_turn(studio, sleeper):
    async def close_midway(engine):
        run_id = await engine.runs.start(
            await engine.floors.open(studio.project), "Fix add.", RunOptions(pipeline="solo")
        )
        await asyncio.to_thread(until, lambda: processes_naming(sleeper))
        await engine.runs.steer(run_id, "Use a plus sign")
        return run_id

    run_id = studio.engine(close_midway, attended=True)
    until(lambda: not processes_naming(sleeper))
    state = studio.engine(lambda engine: engine.runs.state(run_id))
    assert state.status == "paused"
    assert studio.go_on(state).verified
    assert "Use a plus sign" in studio.server.requests[1].last


def test_a_pending_approval_comes_back(studio):
    state = studio.run([call("run_shell", command="echo hi", network=True), FIX, DONE])
    state = studio.go_on(state)
    assert [(each.kind, each.subject) for each in state.waiting.values()] == [("approval", "echo hi")]
    assert outputs(studio.go_on(state, answer="no"))[0].startswith("The user did not allow")


def test_old_copies_do_not_pile_up_and_their_changes_stay(studio):
    states = [studio.run([FIX, DONE]) for _ in range(6)]
    assert len(list(studio.home.rglob("calc.py"))) <= 3 + AT_ONCE
    assert "+    return a + b" in studio.patch(states[0])
    assert studio.change("apply", states[0]).verified
    studio.change("discard", states[-1])
    assert not list(studio.home.glob(f"data/runs/{states[-1].id}"))


def test_any_prefix_of_a_run_folds_to_a_consistent_floor(studio):
    async def demo(engine):
        floor = await engine.floors.open_demo()
        run_id = await engine.runs.start(floor, "")
        await engine.conversations.wait(run_id)
        return floor, await engine.runs.state(run_id), await engine.floors.state(floor)

    floor, run, stored = studio.engine(demo)

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.integers(1, len(run.events)) | st.just(len(run.events)))
    def folds(length):
        state = FloorState("demo", floor.company)
        for event in run.events[:length]:
            state.apply(event)
        assert read_event(event.model_dump_json()) == event
        assert sum(person.spent_usd for person in state.people.values()) == pytest.approx(state.run.spent_usd)
        busy = {turn.started.employee for turn in state.run.turns.values() if not turn.finished} | {*state.run.meeting}
        assert {name for name, person in state.people.items() if person.status != "idle"} == busy
        if length == len(run.events):
            assert {n: (p.turns, p.tokens) for n, p in state.people.items()} == {
                n: (p.turns, p.tokens) for n, p in stored.people.items()
            }

    folds()
    assert len(of_type(run, "turn.finished")) == sum(person.turns for person in stored.people.values())


def test_a_note_sent_during_the_last_reply_is_still_heard(studio):
    finishing, noted = threading.Event(), threading.Event()

    def builder(request):
        if "Add a note" in request.prompt:
            return [NOTE, DONE][request.step]
        if request.step:
            finishing.set()
            noted.wait()
        return [FIX, DONE][request.step]

    async def steer_late(engine):
        floor = await engine.floors.open(studio.project)
        run_id = await engine.runs.start(floor, "Fix add.", RunOptions(pipeline="solo"))
        await asyncio.to_thread(finishing.wait, 120)
        await engine.runs.steer(run_id, "Add a note")
        noted.set()
        await engine.conversations.wait(run_id)
        return await engine.runs.state(run_id)

    studio.script(builder)
    assert studio.engine(steer_late).result.files == ("calc.py", "note.py")
