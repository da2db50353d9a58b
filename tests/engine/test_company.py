"""The hierarchy does work. The replies are scripted, so these show mechanics only."""

import asyncio
import re
import socket
import threading

import pytest

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.tools import web
from dev3d_desktop.workspace.edits import ToolError
from tests.support.model_server import ModelServer, call, hand_off, http_error, say
from tests.support.studio import (
    DONE,
    FIX,
    FIXED,
    NOTE,
    TEST,
    company,
    intake,
    of_type,
    one_task_each,
    outputs,
    questions_of,
    stage_of,
    task,
    turns_of,
)

TWO_FILES = {"a": FIX, "b": call("write_file", path="b.py", content="b = 1\n")}


def task_of(request):
    return re.search(r"## Your task\nDo (\w+)", request.text)[1]


def asked(studio, stage):
    return [request for request in studio.server.requests if stage_of(request) == stage]


def two_builders(edits, **stages):
    return company(architect=one_task_each(edits), build=lambda request: [edits[task_of(request)], DONE], **stages)


def test_the_brief_and_acceptance_list_reach_every_turn(studio):
    studio.write({"AGENTS.md": "Prefer tabs."})
    state = studio.run(company(), pipeline="product-build")
    assert state.verified
    assert state.stages["design"] == "skipped"
    assert all("Fix add." in r.text and "Prefer tabs." in r.text for r in studio.server.requests)
    assert all("2 and 3 make 5" in request.text for request in studio.server.requests[1:])
    assert [len(event.audience) for event in of_type(state, "speech")] == [4] * 12
    assert of_type(state, "speech")[5].employee == "cto"
    assert "Reviewed by the model that wrote the code" in state.result.summary
    writers = {stage_of(request) for request in studio.server.requests if "write_file" in request.tools}
    assert writers == {"build", "test"}


def test_four_builders_work_at_the_same_time(studio):
    together = threading.Barrier(4, timeout=120)

    def build(request):
        together.wait()
        return [call("write_file", path=f"{task_of(request)}.md", content="Notes.\n"), DONE]

    studio.write({"calc.py": FIXED})
    plan = one_task_each(["t0", "t1", "t2", "t3"])
    state = studio.run(company(architect=plan, build=build), pipeline="code-change")
    assert (state.status, state.result.files) == ("done", ("t0.md", "t1.md", "t2.md", "t3.md"))
    assert "platform-engineer" not in {turn.started.employee for turn in state.turns.values()}


def test_a_task_starts_from_the_work_that_it_waits_for(studio):
    steps = {"first": [FIX, DONE], "second": [call("read_file", path="calc.py"), DONE]}
    plan = [hand_off(tasks=[task("second", "backend-dev-2", ["first"]), task("first")])]
    state = studio.run(company(architect=plan, build=lambda r: steps[task_of(r)]), pipeline="code-change")
    assert state.verified
    assert FIXED in outputs(state)


def test_two_builders_in_one_file_both_keep_their_work(studio):
    studio.write({"calc.py": "TOP = 0\n\n\n" + studio.read("calc.py")})
    edits = {"a": FIX, "b": call("edit_file", path="calc.py", old="TOP = 0", new="TOP = 1")}
    studio.change("apply", studio.run(two_builders(edits), pipeline="code-change"))
    assert studio.read("calc.py") == "TOP = 1\n\n\n" + FIXED


CLASH = {"a": FIX, "b": call("edit_file", path="calc.py", old="a - b", new="b + a")}


def test_a_conflict_is_resolved_openly_by_the_platform_engineer(studio):
    resolving = [call("read_file", path="calc.py"), call("write_file", path="calc.py", content=FIXED), DONE]
    state = studio.run(two_builders(CLASH, integrate=resolving), pipeline="code-change")
    assert state.verified
    assert [step.result.conflicts for step in state.steps if step.result.conflicts] == [("calc.py",)]
    ours, theirs = "<<<<<<< the work merged so far (dev3d)\n    return a + b", "b + a\n>>>>>>> the task b (dev3d)"
    assert any(ours in output and theirs in output for output in outputs(state))


def test_a_conflict_that_is_only_said_to_be_resolved_fails(studio):
    state = studio.run(two_builders(CLASH), pipeline="code-change")
    assert state.status == "failed"
    assert "b + a" in studio.patch(state)
    with pytest.raises(UserError, match="conflict markers"):
        studio.change("apply", state)


def test_when_one_builder_fails_the_others_work_is_kept(studio):
    state = studio.run(two_builders({"a": FIX, "b": http_error(400)}), pipeline="code-change")
    assert (state.status, state.result.files) == ("failed", ("calc.py",))


@pytest.mark.parametrize("stop", ["pause", "cancel"])
def test_parallel_builds_that_are_stopped_show_their_work_and_go_on_from_it(studio, stop):
    def build(request):
        return [TWO_FILES[task_of(request)], call("ask_user", question="More?"), DONE]

    async def stop_midway(engine):
        questions = questions_of(engine)
        floor = await engine.floors.open(studio.project)
        run_id = await engine.runs.start(floor, "Fix add.", RunOptions(pipeline="code-change"))
        for _ in TWO_FILES:
            await questions.get()
        await getattr(engine.conversations, stop)(run_id)
        return await engine.runs.state(run_id)

    studio.script(company(architect=one_task_each(TWO_FILES), build=build))
    state = studio.engine(stop_midway, attended=True)
    assert state.result.files == ("b.py", "calc.py")
    state = studio.go_on(state)
    while state.waiting:
        assert state.result.files == ("b.py", "calc.py")
        state = studio.go_on(state, answer="No")
    assert (state.verified, state.result.files) == (True, ("b.py", "calc.py"))


def test_review_qa_and_the_report_are_told_of_old_failures(studio):
    studio.run(company(build=[NOTE, DONE]), "Write a note module.", pipeline="code-change")
    told = {stage_of(request) for request in studio.server.requests if "CalcTest.test_add" in request.text}
    assert told == {"read_brief", "review", "test", "report"}


@pytest.mark.parametrize(
    "reply",
    [
        say("Not approved"),
        say('I would not say {"verdict": "approve"}.'),
        hand_off(verdict="Not approved"),
        hand_off(verdict=""),
        hand_off(),
        hand_off(verdict="changes", findings=[{"file": "calc.py", "problem": "Never good enough"}]),
        http_error(400),
    ],
)
def test_only_a_valid_approval_approves(studio, reply):
    state = studio.run(company(review=[reply]), pipeline="code-change")
    assert (state.status, state.stages["review"], state.stages["test"]) == ("failed", "failed", "waiting")


def test_an_invalid_hand_off_is_retried_with_its_fault_under_a_schema(studio):
    script = company(review=lambda r: say("Looks fine") if r.tools else hand_off(verdict="approve"))
    assert studio.run(script, pipeline="code-change").verified
    first, second, third = asked(studio, "review")
    assert "not one JSON object" in second.last
    assert second["tools"] == first["tools"]
    assert third["response_format"]["type"] == "json_schema"


def test_findings_return_to_their_author_and_the_next_round_sees_the_answer(studio):
    def review(request):
        finding = {"file": "b.py", "problem": "Name it better"}
        return (
            hand_off(verdict="approve")
            if "It is fine" in request.text
            else hand_off(verdict="changes", findings=[finding])
        )

    script = two_builders(TWO_FILES, review=review)
    state = studio.run(
        lambda r: say("It is fine") if "needs these fixed" in r.prompt else script(r), pipeline="code-change"
    )
    assert state.verified
    assert [turn.started.employee for turn in turns_of(state, "answer_review")] == ["backend-dev-2"]
    assert "+b = 1" in asked(studio, "review")[0].prompt


def test_the_reviewer_is_shown_edits_to_existing_tests(studio):
    studio.run(
        company(build=[call("edit_file", path="test_calc.py", old="5)", new="-1)"), DONE]), pipeline="code-change"
    )
    assert "fail on the new code: test_calc.CalcTest.test_add" in asked(studio, "review")[0].prompt


def test_a_qa_failure_reaches_a_builder_and_qa_changes_only_tests(studio):
    new_test = TEST.replace("add(2, 3), 5", "add('2', 3), 5").replace("test_add", "test_text")
    qa = [
        call("write_file", path="calc.py", content="x"),
        call("run_shell", command="echo '# qa' >> calc.py"),
        call("write_file", path="test_qa.py", content=new_test),
        DONE,
    ]
    repair = [call("edit_file", path="calc.py", old="a + b", new="int(a) + b"), DONE]
    script = company(test=qa, build=lambda r: repair if "test_text" in r.prompt else [FIX, DONE])
    state = studio.run(script, pipeline="code-change")
    assert state.verified
    assert turns_of(state, "repair")[0].started.employee == "backend-dev-1"
    assert "QA changes only test files" in "".join(outputs(state))
    assert "# qa" not in studio.patch(state)


def test_a_builder_who_deletes_qas_test_is_not_verified(studio):
    qa = [call("write_file", path="test_qa.py", content=TEST.replace("5)", "6)")), DONE]
    cheat = [call("run_shell", command="rm test_qa.py"), DONE]
    state = studio.run(
        company(test=qa, build=lambda r: cheat if "fails" in r.prompt else [FIX, DONE]), pipeline="code-change"
    )
    assert (state.status, state.result.altered_checks) == ("done", ("test_qa.CalcTest.test_add",))


def test_a_floor_missing_a_role_refuses_the_pipeline_and_names_the_role(studio):
    studio.floor_file("company.toml", (RESOURCES / "company.toml").read_text().rpartition("[[roles]]")[0])
    with pytest.raises(UserError, match="test stage needs the role 'qa-lead'"):
        studio.run(pipeline="code-change")
    assert not studio.server.requests


def test_a_failed_optional_stage_does_not_fail_the_run(studio):
    state = studio.run(company(research=[http_error(400)]), pipeline="product-build")
    assert (state.verified, state.stages["research"]) == (True, "failed")


def test_a_looping_model_is_told_then_moved_up_then_stopped_and_its_work_is_judged(studio):
    studio.offer(weak='tier = "standard"', best='tier = "strong"')
    state = studio.run([FIX, call("read_file", path="calc.py")])
    assert state.verified
    assert "repeating" in of_type(state, "turn.finished")[0].text
    assert [request["model"] for request in studio.server.requests] == ["weak"] * 6 + ["best"] * 2
    assert state.result.files == ("calc.py",)


def test_auto_on_a_question_changes_no_file(studio):
    studio.offer(coder="", other="")
    research = [FIX, hand_off(findings=[])]
    script = company(
        intake=[intake(pipeline="quick-answer", reason="a question")], research=research, answer=[say("No.")]
    )
    state = studio.run(script, "Is add right?", pipeline="auto")
    assert (state.status, state.result.summary, state.result.files) == ("done", "No.", ())
    assert (state.answered_only, state.checks) == (True, [])


def test_a_question_pauses_the_run_and_the_answer_reaches_later_turns(studio):
    script = company(intake=lambda r: intake(question="" if "answered" in r.text else "Which add?"))
    state = studio.run(script, pipeline="code-change")
    assert (state.status, [each.subject for each in state.waiting.values()]) == ("paused", ["Which add?"])
    assert studio.go_on(state, answer="The one in calc").verified
    assert "The one in calc" in asked(studio, "build")[0].prompt
    studio.script([DONE])
    studio.go_on(state, "follow_up", "Look again")
    assert "Asked: Which add?\nThe user answered: The one in calc" in studio.server.requests[0].prompt


def test_a_follow_up_goes_to_the_same_engineer_in_the_same_conversation(studio):
    state = studio.run(company(architect=[hand_off(tasks=[task("fix", "frontend-dev-2")])]), pipeline="code-change")
    studio.change("apply", state)
    studio.script([call("edit_file", path="calc.py", old="a + b", new="b + a"), DONE])
    state = studio.go_on(state, "follow_up", "Swap them")
    assert state.result.evidence == "unbroken"
    assert {stage_of(request) for request in studio.server.requests} == {"build"}
    assert turns_of(state, "follow_up")[0].started.employee == "frontend-dev-2"
    assert "Edited calc.py" in studio.server.requests[0].text
    studio.change("apply", state)
    assert "b + a" in studio.read("calc.py")


def test_a_turn_that_hits_its_step_limit_pauses_and_can_go_on(studio):
    state = studio.run([FIX, *(call("search", pattern=f"p{n}") for n in range(85)), DONE])
    assert (state.status, state.result.waits_for, state.result.files) == ("paused", "limit", ("calc.py",))
    assert studio.go_on(state).verified


def test_the_time_budget_pauses_the_run(studio):
    state = studio.run(minutes=1e-9)
    assert state.result.waits_for == "limit"
    assert studio.go_on(state, minutes=60).verified


def test_the_researcher_fetches_only_from_approved_hosts(studio):
    url = f"{studio.server.url}/models"
    state = studio.run(company(research=[call("fetch_page", url=url), hand_off(findings=[])]), pipeline="quick-answer")
    assert [each.subject for each in state.waiting.values()] == [url]
    state = studio.go_on(state, approve="all")
    assert "your own machine" in state.result.summary
    assert '"coder"' in outputs(studio.go_on(state, answer="yes", approve="all"))[0]


def test_a_page_that_never_comes_is_said_to_have_taken_too_long(monkeypatch):
    monkeypatch.setattr(web, "PATIENCE_S", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(ToolError, match="it took too long"):
        asyncio.run(web.fetch(f"http://127.0.0.1:{mute.getsockname()[1]}/"))


def test_a_thread_remembers_reads_and_knows_its_owners_work(studio):
    studio.run([FIX, say("I swapped the minus.")])
    studio.script([call("read_file", path="calc.py"), say("Noted.")])
    assert "a - b" in outputs(studio.ask("My name is Sam.", "backend-dev-1"))[0]
    studio.write({"calc.py": "newer = 1\n"})
    studio.script([call("read_file", path="calc.py"), say("Sam.")])
    state = studio.ask("Who am I?", "Mika Thorne")
    request = studio.server.requests[0]
    assert "My name is Sam." in request.text
    assert "I swapped the minus." in request.text
    assert "it changed calc.py, not applied" in request.text
    assert request.tools == ["list_dir", "read_file", "search"]
    assert (outputs(state)[1], state.result.summary) == ("newer = 1\n", "Sam.")


def test_a_reader_that_loops_is_made_to_answer_without_tools(studio):
    studio.script(lambda request: call("list_dir", path=".") if request.tools else say("Two files."))
    assert studio.ask("What is here?").result.summary == "Two files."


def test_a_blank_question_does_not_stop_the_run(studio):
    assert studio.run([call("ask_user", question=" "), FIX, DONE]).verified


def test_parallel_turns_spread_over_equal_servers(studio):
    both_at_work = threading.Barrier(2, timeout=120)

    def build(request):
        both_at_work.wait()
        return [TWO_FILES[task_of(request)], DONE]

    script = company(architect=one_task_each(TWO_FILES), build=build)
    with ModelServer(script) as second:
        studio.server.configure(studio.home, second.provider_toml("other"))
        state = studio.run(script, pipeline="code-change")
    routes = {turn.model: turn.route for turn in state.turns.values() if turn.started.stage == "build"}
    assert routes.keys() == {"box/coder", "other/coder"}
    assert "its server is busier" in routes["other/coder"].gist


def test_a_follow_up_to_an_answer_changes_no_file_either(studio):
    state = studio.run(company(answer=[say("No.")], chat=[FIX, say("Because.")]), pipeline="quick-answer")
    state = studio.go_on(state, "follow_up", "Why?")
    assert (state.status, state.result.summary, state.result.files) == ("done", "Because.", ())


def test_a_follow_up_is_no_way_round_a_review(studio):
    objection = hand_off(verdict="changes", findings=[{"file": "calc.py", "problem": "No"}])
    state = studio.go_on(studio.run(company(review=[objection]), pipeline="code-change"), "follow_up", "Finish")
    assert state.status == "failed"
    studio.script(company())
    state = studio.go_on(state, "follow_up", "Try again")
    assert (state.verified, state.stages["review"], state.stages["test"]) == (True, "done", "done")
    assert "Later the user added: Try again" in asked(studio, "review")[0].prompt
    assert "not reviewed" not in studio.go_on(state, "follow_up", "Change nothing").result.summary
    studio.script([NOTE, DONE])
    assert "not reviewed" in studio.go_on(state, "follow_up", "Once more").result.summary
