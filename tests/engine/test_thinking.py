"""Long thoughts, long replies and busy servers. The replies are scripted, so these show mechanics only."""

from itertools import pairwise

import pytest

from dev3d_desktop.engine.turn import retries
from tests.support.model_server import call, http_error, say
from tests.support.studio import DONE, FIX, of_type

ROOMY = "context = 131072"


def thought(text, **more):
    return {"reasoning": text, **more}


def limits(studio):
    return [request["max_tokens"] for request in studio.server.requests]


def test_a_cut_off_thought_gets_more_room_and_is_not_had_again(studio):
    studio.offer(coder=ROOMY)
    assert studio.run([thought("The sign is", finish="length"), FIX, DONE]).verified
    assert limits(studio)[1] > 6 * limits(studio)[0]
    assert "The sign is" in studio.server.requests[1].last


def test_a_model_that_was_seen_to_think_has_room_from_its_first_call(studio):
    studio.offer(coder=ROOMY)
    studio.run([FIX | thought("Hm."), DONE])
    studio.run([FIX, DONE])
    assert limits(studio)[0] > 20_000


def test_a_cut_off_reply_gets_more_room(studio):
    studio.offer(coder=ROOMY)
    assert studio.run([FIX | {"finish": "length"}, FIX, DONE]).verified
    assert limits(studio)[1] == 2 * limits(studio)[0]


def test_a_small_model_that_thinks_without_end_is_told_to_stop(studio):
    studio.offer(coder=f'{ROOMY}\ntier = "small"')
    assert studio.run([thought("Wait. " * 500, finish="length", tokens=9000), FIX, DONE]).verified
    assert studio.server.requests[1]["reasoning_effort"] == "none"


@pytest.mark.parametrize("bad", [thought('<tool_call>{"name":"list_dir"}</tool_call>'), say("")])
def test_after_a_reply_with_no_answer_the_request_changes(studio, bad):
    assert studio.run([bad, bad, FIX, DONE]).verified
    assert len({request.text for request in studio.server.requests[:3]}) == 3


def test_reasoning_goes_back_with_the_calls_that_it_led_to(studio):
    studio.run([FIX | thought("The sign is wrong."), DONE])
    assert studio.server.requests[1]["messages"][2]["reasoning_content"] == "The sign is wrong."


def test_effort_is_sent_as_set_and_dropped_if_the_server_refuses_it(studio):
    studio.offer(coder='effort = "high"')
    assert studio.run([http_error(400, "Unknown parameter: reasoning_effort"), FIX, DONE]).verified
    assert [request.get("reasoning_effort") for request in studio.server.requests] == ["high", None, None]


def test_five_dollars_are_usable_with_a_thinking_model_and_a_long_context(studio):
    studio.offer(coder='context = 200000\ninput_price = 5\noutput_price = 25\neffort = "high"')
    notes = "The quick brown fox jumps over the lazy dog. " * 2800
    writes = [call("write_file", path=f"notes{number}.txt", content=notes) | {"tokens": 50} for number in range(4)]
    state = studio.run([*writes, FIX, DONE], budget_usd=5)
    assert studio.server.requests[-1].tokens > 125_000
    assert (state.verified, state.result.spent_usd <= 5) == (True, True)


def test_each_request_begins_with_the_one_before_it(studio):
    look = call("read_file", path="calc.py")
    studio.run([look, look, look, thought("Hm."), FIX, DONE])
    for earlier, later in pairwise(studio.server.requests):
        assert later["tools"] == earlier["tools"]
        assert later["messages"][:-1][: len(earlier["messages"]) - 1] == earlier["messages"][:-1]


def test_each_reply_records_how_full_the_window_is(studio):
    studio.offer(coder=ROOMY)
    (turn,) = studio.run([FIX, DONE]).turns.values()
    assert (turn.window, turn.window_used) == (131072, sum(studio.server.billed[-1][1:]))


@pytest.fixture
def impatient(monkeypatch):
    for name, value in {"QUICK_WAITS_S": (0, 0), "BUSY_WAIT_S": 0.004, "PATIENCE_S": 0.12}.items():
        monkeypatch.setattr(retries, name, value)


@pytest.mark.parametrize("status", [429, 503, 529])
def test_a_busy_server_is_waited_for(studio, impatient, status):
    state = studio.run([FIX, *[http_error(status)] * 6, DONE])
    assert (state.verified, len(of_type(state, "model.failed"))) == (True, 6)


def test_a_server_that_stays_busy_pauses_the_run(studio, impatient):
    state = studio.run([FIX, http_error(529, "Overloaded")])
    assert (state.status, state.result.files) == ("paused", ("calc.py",))
    studio.script([DONE])
    assert studio.go_on(state).verified


@pytest.mark.parametrize("reply", ["musing\n</think>\n\nIt is 4.", "<think>musing</think>It is 4."])
def test_ask_prints_the_answer_without_the_thinking(studio, reply):
    studio.script([say(reply)])
    printed = studio.cli("ask", "cto", "2+2?").stdout
    assert ("It is 4." in printed, "musing" in printed) == (True, False)
