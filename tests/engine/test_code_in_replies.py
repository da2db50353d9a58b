"""Models that talk instead of calling tools. The replies are scripted, so these show mechanics only."""

import pytest

from tests.support.model_server import call, http_error, say
from tests.support.studio import BUGGY, DONE, FIX, FIXED, TEST, of_type, outputs, turns_of


def code(text, label=""):
    return say(f"Here it is.\n\n{label}\n```python\n{text}```\n")


def reason(state):
    return turns_of(state, "build")[0].route.reason


def test_the_turn_opens_with_the_code_and_one_reply_is_enough(studio):
    state = studio.run([code(FIXED)])
    assert (state.verified, len(studio.server.requests)) == (True, 1)
    assert BUGGY in studio.server.requests[0].prompt
    assert outputs(state) == ["Edited calc.py. Its tests: test_calc.py"]


def test_a_file_keeps_its_byte_order_mark_and_line_endings(studio):
    def saved(text):
        return b"\xef\xbb\xbf" + f"{text}\n\ndef keep():\n    return 'é'\n".replace("\n", "\r\n").encode()

    studio.write({"calc.py": saved(BUGGY)})
    studio.change("apply", studio.run([code(FIXED)]))
    assert (studio.project / "calc.py").read_bytes() == saved(FIXED)


def test_refused_code_is_answered_with_the_reason(studio):
    assert studio.run([code("def add(a, b):\n    ...\n    return a\n"), code(FIXED)]).verified
    assert "in place of some lines" in studio.server.requests[1].last


def test_code_in_the_summary_of_work_done_with_tools_is_only_quoted(studio):
    state = studio.run([FIX, code(BUGGY, "It used to be:")])
    assert (state.verified, of_type(state, "code.taken")) == (True, [])


@pytest.mark.parametrize("path", ["../outside.py", ".git/hooks/pre-commit.sh"])
def test_a_code_block_reaches_no_further_than_the_file_tools(studio, path):
    state = studio.run([say(f"{path}\n```\nx = 1\n```"), DONE])
    assert state.result.files == ()
    assert [event.ok for event in of_type(state, "tool.finished")] == [False]


def test_the_way_that_works_is_learnt_and_shown_in_the_reason(studio):
    states = [studio.run([code(FIXED)]) for _ in range(4)]
    assert "edits by tool calls" in reason(states[0])
    assert "edits by code blocks: tool calls worked in 0 of" in reason(states[-1])
    assert studio.server.requests[0].tools == []


def test_a_model_without_tools_is_never_made_to_put_code_in_json(studio):
    studio.offer(coder="tools = false")
    read = say('<tool_call>{"name":"read_file","arguments":{"path":"calc.py"}}</tool_call>')
    assert studio.run([read, code(FIXED)]).verified
    assert ["response_format" in request for request in studio.server.requests] == [False, False]


def test_a_tiny_model_that_changes_nothing_starts_afresh_with_another_request(studio):
    studio.offer(**{"coder-3b": ""})
    state = studio.run([code(BUGGY.replace("- b", "- b  # fixed")), code(FIXED)])
    first, second = studio.server.requests
    assert (state.verified, len(second["messages"])) == (True, 2)
    assert first.prompt != second.prompt
    assert "tool_call" not in first.system


@pytest.mark.parametrize(
    "reply",
    [code(TEST), code(TEST, "calc.py"), say(TEST), say(f"{TEST}```")],
    ids=["no path", "a wrong one", "bare", "half a fence"],
)
def test_a_tiny_models_witness_goes_into_a_new_file_however_it_is_sent(studio, reply):
    studio.offer(**{"coder-3b": ""})
    studio.write({"test_calc.py": TEST.replace("add(2, 3), 5", "add(2, 0), 2")})
    state = studio.run([code(FIXED), reply])
    assert (state.verified, state.result.files) == (True, ("calc.py", "test_change_calc.py"))


def test_a_tiny_model_whose_change_fails_starts_afresh_on_clean_files_even_after_a_pause(studio):
    studio.offer(**{"coder-3b": ""})
    state = studio.run([code("LEFT = 1\n\ndef add(a, b):\n    return a * b * LEFT\n"), http_error(401)])
    assert state.status == "paused"
    studio.script([code(FIXED)])
    state = studio.go_on(state)
    assert (state.verified, len(studio.server.requests[0]["messages"])) == (True, 2)
    assert "LEFT" not in studio.patch(state)


def test_a_tiny_model_that_never_writes_code_is_never_asked_the_same_twice(studio):
    studio.offer(**{"coder-3b": ""})
    assert studio.run([say("It looks fine.")]).status == "failed"
    assert len({request.text for request in studio.server.requests}) == len(studio.server.requests) == 3


@pytest.mark.parametrize(
    ("slip", "answer"),
    [
        (call("read_file", path="/shop/calc.py"), "Did you mean calc.py?"),
        (call("read_file", path="src/Calc.py"), "Did you mean calc.py?"),
        (call("edit_file", path="calcs.py", old="a", new="b"), "Did you mean calc.py"),
        (call("search", pattern="CalcTests"), "Did you mean CalcTest (test_calc.py:"),
        (call("read_files", path="calc.py"), "Did you mean read_file?"),
    ],
)
def test_a_wrong_path_or_name_is_answered_with_the_right_one(studio, slip, answer):
    assert answer in outputs(studio.run([slip, FIX, DONE]))[0]
