"""Nothing is cut silently."""

import json

import pytest

from tests.support.model_server import call, hand_off, http_error, say
from tests.support.studio import DONE, FIX, company, of_type, outputs, stage_of, task


def assert_every_request_fits(studio, window):
    assert all(request.tokens + request["max_tokens"] <= window for request in studio.server.requests)


def test_the_first_request_of_a_solo_run_is_small_and_later_ones_keep_its_prefix(studio):
    studio.run([call("read_file", path="calc.py"), FIX, DONE])
    first, *later = studio.server.requests
    assert len(json.dumps(first)) <= 4500
    assert all(r["messages"][:2] == first["messages"] and r["tools"] == first["tools"] for r in later)


def test_code_change_completes_in_4096_tokens_on_5000_files_and_a_5_mb_line(studio):
    studio.offer(coder="context = 4096")
    studio.write({f"pkg{n % 50}/module_{n}.py": f"VALUE = {n}\n" for n in range(5000)})
    studio.write({"data.json": json.dumps(list(range(750_000))), "AGENTS.md": "Mind the style, always.\n" * 2000})
    greedy = [
        call("read_file", path="data.json"),
        call("run_shell", command="cat data.json"),
        call("search", pattern="VALUE"),
        call("list_dir", path="pkg1"),
        call("read_note", name="guidance", start_line=50),
    ]
    steps = iter([*greedy, call("write_file", path="big.py", content="x = 1\n" * 400), FIX])
    script = company(architect=[greedy[0], hand_off(tasks=[task("fix")])], build=lambda _: next(steps, DONE))
    state = studio.run(script, pipeline="code-change")
    assert state.verified
    assert_every_request_fits(studio, 4096)
    assert of_type(state, "context.shrunk")
    working = [request for request in studio.server.requests[1:] if stage_of(request) != "summarise"]
    assert all("Fix add." in request.text and "2 and 3 make 5" in request.text for request in working)
    assert any(output.startswith("[0, 1, 2") and "749999]" in output for output in outputs(state))


def test_a_long_turn_is_summarised_and_the_brief_stays(studio):
    studio.offer(coder="context = 4096")
    steps = iter([*(call("search", pattern=f"needle{n} " * 12) for n in range(50)), FIX])
    state = studio.run(company(build=lambda _: next(steps, DONE), summarise=[say("Searched a lot.")]))
    assert state.verified
    assert_every_request_fits(studio, 4096)
    assert "Fix add." in studio.server.requests[-1].text
    assert "Searched a lot." in studio.server.requests[-1].text


@pytest.mark.parametrize(
    "message", ["This model's maximum context length is 4096 tokens.", "the input length exceeds the context length"]
)
def test_an_overflow_error_shrinks_the_history_and_retries(studio, message):
    studio.write({f"{n}.txt": "some words here\n" * 300 for n in range(5)})
    steps = iter([*(call("read_file", path=f"{n}.txt") for n in range(5)), FIX])

    def strict(request):
        if request.tokens > 3500:
            return http_error(400, message)
        return say("So far.") if stage_of(request) == "summarise" else next(steps, DONE)

    assert studio.run(strict).verified


def test_a_brief_that_cannot_fit_is_refused_with_the_cure(studio):
    studio.offer(coder="context = 4096")
    state = studio.run(brief="Do this and that. " * 2000)
    assert state.status == "failed"
    assert "context window of 4,096 tokens" in state.result.summary
    assert not studio.server.requests


def test_a_call_that_was_cut_off_never_runs(studio):
    state = studio.run([call("write_file", path="calc.py", content="def ad") | {"finish": "length"}, FIX, DONE])
    assert state.verified
    assert not of_type(state, "tool.finished")[0].ok
