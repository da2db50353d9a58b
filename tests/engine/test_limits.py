"""Money, time, disk and memory stay within what was allowed."""

import asyncio
import os
import subprocess
import threading
import tracemalloc

import pytest

from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.checks import checker
from tests.support.model_server import call, say
from tests.support.studio import DEV3D, DONE, FIX, FIXED, TEST, company, of_type, one_task_each, outputs

PRICED = "input_price = 10\noutput_price = 10"


@pytest.fixture
def hang():
    """A script step that waits until the test ends, and says when it has been reached."""
    reached, released = threading.Event(), threading.Event()

    def step(*_):
        reached.set()
        released.wait(60)
        return DONE

    step.reached = reached
    yield step
    released.set()


def pause_once(studio, reached, **options):
    async def start_and_pause(engine):
        run_id = await engine.runs.start(await engine.floors.open(studio.project), "Fix add.", RunOptions(**options))
        await reached(engine, run_id)
        await engine.conversations.pause(run_id)
        return await engine.runs.state(run_id)

    return studio.engine(start_and_pause)


def test_calls_that_only_waited_in_our_queue_cost_nothing(studio, hang):
    studio.offer("parallel = 1", coder=PRICED)
    studio.script(company(architect=one_task_each("abcd"), build=hang))

    async def three_wait(engine, run_id):
        waiting = asyncio.Queue()
        engine.subscribe(lambda _, e: getattr(e, "text", "") == "waiting for box" and waiting.put_nowait(e))
        for _ in range(3):
            await waiting.get()
        await asyncio.to_thread(hang.reached.wait)

    state = pause_once(studio, three_wait, pipeline="code-change")
    assert sum(event.cost_usd > 0 for event in of_type(state, "model.failed")) == 1
    assert state.result.spent_is_estimate
    assert f"~${state.spent_usd:.2f}"[:4] in studio.cli("runs").stdout


def test_a_failed_reply_is_charged_at_the_usage_that_it_reported(studio):
    studio.offer(coder=PRICED)
    state = studio.run([say("Hm") | {"finish": "error"}, FIX, DONE])
    assert state.spent_usd == pytest.approx(sum(read + written for _, read, written in studio.server.billed) / 1e5)
    assert not state.result.spent_is_estimate


def test_after_a_kill_the_list_and_the_run_agree_on_what_was_spent(studio, hang):
    studio.offer(coder=PRICED)
    studio.script(hang)
    with subprocess.Popen([DEV3D, "run", "Fix add."], cwd=studio.project, stdout=subprocess.DEVNULL) as process:
        assert hang.reached.wait(60)
        process.kill()
    (listed,) = studio.engine(lambda engine: engine.runs.history(None))
    state = studio.engine(lambda engine: engine.runs.state(listed.id))
    assert listed.spent_usd == state.spent_usd > 0
    assert listed.spent_is_estimate is state.spent_is_estimate is True


def test_the_time_limit_holds_during_a_check(studio):
    state = studio.run(check="sleep 600", minutes=0.02)
    assert (state.status, state.result.waits_for) == ("paused", "limit")


def test_a_stop_does_not_wait_for_slow_judging(studio, hang, monkeypatch):
    judging = []
    monkeypatch.setattr(checker, "split_change", lambda *_: (judging.append("began"), hang(), judging.append("ended")))
    studio.script([FIX, call("write_file", path="test_calc.py", content=TEST + "\n"), DONE])
    state = pause_once(studio, lambda *_: asyncio.to_thread(hang.reached.wait), pipeline="solo")
    assert (state.status, judging) == ("paused", ["began"])


def test_discarding_frees_a_snapshot_and_spares_those_of_other_runs(studio):
    def run_with_new_data():
        studio.write({"data.bin": os.urandom(1_000_000)})
        return studio.run([FIX, DONE])

    def megabytes():
        return sum(file.stat().st_size for file in studio.home.glob("data/projects/*/store.git/objects/*/*")) // 10**6

    first, kept, *others = [run_with_new_data() for _ in range(5)]
    assert megabytes() == 5
    for state in (first, *others):
        studio.change("discard", state)
    assert megabytes() == 2  # the newest stays, as a cache
    assert (studio.change("copy_folder", kept) / "data.bin").stat().st_size == 1_000_000
    studio.change("apply", kept)
    assert studio.read("calc.py") == FIXED


def test_nothing_is_swept_while_another_run_is_at_work(studio, hang):
    studio.write({"data.bin": os.urandom(1_000_000)})
    old = studio.run()
    (studio.project / "data.bin").unlink()
    studio.script(hang)

    def has_data():
        return any(file.stat().st_size > 10**6 for file in studio.home.glob("data/projects/*/store.git/objects/*/*"))

    async def discard_meanwhile(engine, _):
        await asyncio.to_thread(hang.reached.wait)
        await engine.changes.discard(old.id)
        assert has_data()

    pause_once(studio, discard_meanwhile, pipeline="solo")
    assert not has_data()


def test_a_broad_search_takes_little_memory(studio):
    studio.write({f"log{number}.txt": "a line here\n" * 5000 for number in range(200)})
    tracemalloc.start()
    state = studio.run([call("search", pattern="a line"), FIX, DONE])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "more matches" in outputs(state)[0]
    assert peak < 60_000_000
