"""Who gets a brief under `auto`. The replies are scripted, so these show mechanics only."""

import pytest

from tests.support.model_server import ModelServer, call, http_error, say
from tests.support.studio import DONE, FIX, company, intake, stage_of

SMALL = 'tier = "small"'


def stages(studio):
    return list(dict.fromkeys(map(stage_of, studio.server.requests)))


@pytest.mark.parametrize("models", [{"coder": ""}, {"one": SMALL, "two": SMALL}])
def test_with_one_model_or_only_small_ones_an_engineer_starts_at_once(studio, models):
    studio.offer(**models)
    state = studio.run(company(), pipeline="auto")
    assert (state.pipeline_id, state.verified, stages(studio)) == ("solo", True, ["build"])


def test_a_remote_model_that_may_not_be_used_does_not_count(studio):
    with ModelServer([]) as cloud:
        priced = 'local = false\n[models."cloud/coder"]\ninput_price = 1\noutput_price = 1\n'
        studio.server.configure(studio.home, f"{cloud.provider_toml('cloud')}{priced}")
        assert studio.run(company(), pipeline="auto", remote="never").verified
    assert stages(studio) == ["build"]


def test_the_engineer_answers_a_question_and_code_in_the_answer_is_no_edit(studio):
    answer = "It subtracts. It could be:\n```python\ndef add(a, b):\n    return a + b\n```"
    state = studio.run([say(answer)], "What does add do?", pipeline="auto")
    assert (state.status, state.result.summary, state.result.files) == ("done", answer, ())


@pytest.mark.parametrize("brief", ["add(2, 3) gives -1", "Why is add wrong? It should give 5."])
def test_talk_is_no_answer_to_a_brief_that_wants_a_change(studio, brief):
    state = studio.run([say("Use a plus.")], brief, pipeline="auto")
    assert (state.status, state.result.summary) == ("failed", "No file was changed.")


def test_the_engineer_can_call_in_the_company_and_that_survives_a_pause(studio):
    def build(request):
        return call("call_company", reason="It is large.") if "call_company" in request.tools else [FIX, DONE]

    taken_in = [intake(pipeline="code-change", reason="large")]
    state = studio.run(company(build=build, intake=taken_in, review=[http_error(401)]), pipeline="auto")
    assert (state.status, stages(studio)[:2]) == ("paused", ["build", "intake"])
    studio.script(company())
    state = studio.go_on(state)
    assert (state.pipeline_id, state.verified) == ("code-change", True)
    assert "build" not in stages(studio)


@pytest.mark.parametrize("proposed", ["solo", "product-build"])
def test_after_intake_a_small_job_gets_one_engineer(studio, proposed):
    studio.offer(coder="", other="")
    state = studio.run(company(intake=[intake(size="small", pipeline=proposed, reason="tiny")]), pipeline="auto")
    assert (state.pipeline_id, len(state.turns), state.verified) == ("solo", 2, True)


def test_a_change_that_intake_takes_for_a_question_is_still_made(studio):
    studio.offer(coder="", other="")
    script = company(intake=[intake(pipeline="quick-answer", reason="a question")])
    assert studio.run(script, "Can you make add return the sum?", pipeline="auto").verified


def test_the_users_words_come_after_intakes_and_outrank_them(studio):
    studio.offer(coder="", other="")
    studio.run(company(intake=[intake(pipeline="solo", reason="small", acceptance=["add subtracts"])]), pipeline="auto")
    prompt = studio.server.requests[-1].prompt
    assert (
        prompt.index("the brief below decides") < prompt.index("add subtracts") < prompt.index("## The brief\nFix add.")
    )
