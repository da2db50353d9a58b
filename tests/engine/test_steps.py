"""A run is a list of logged steps, so a stop changes nothing. The replies are scripted, and show mechanics only."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from dev3d_desktop.domain.changes import NeedsApproval
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.domain.stages import STAGES
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.stages.table import STAGE_LOGIC
from dev3d_desktop.home import Home
from dev3d_desktop.workspace import sandbox
from dev3d_desktop.workspace.files import Files
from tests.benchmarks.stops import stopped_in_every_step, unbroken
from tests.support.long_runs import FILES, GATED, SCRIPTS, write
from tests.support.model_server import call, hand_off, http_error, say
from tests.support.studio import (
    CHECK,
    DONE,
    FIX,
    FIXED,
    NOTE,
    company,
    of_type,
    one_task_each,
    outputs,
    stage_of,
    task,
    turns_of,
)

NO_KEY = http_error(401)
APPROVE = hand_off(verdict="approve")
MUST_OCCUR = {
    "gated": {"build": 2, "review": 3, "answer_review": 1, "repair": 1},
    "code-change": {"build_task": 3, "resolve": 2, "repair": 2, "review": 3},
    "product-build": {"ask_user": 1, "speak": 10},
    "auto": {"choose_pipeline": 3, "build": 2},
}


@pytest.fixture
def gated(studio):
    studio.write(FILES)
    studio.floor_file("pipelines/gated.toml", GATED)
    return studio


def asked(studio, stage):
    return [request for request in studio.server.requests if stage_of(request) == stage]


def edit_by_hand(studio, state, path="mine.py", text="mine = 1\n"):
    (studio.change("copy_folder", state) / path).write_text(text)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("pipeline", SCRIPTS)
def test_a_run_paused_or_killed_in_every_step_ends_as_the_unbroken_one(home, tmp_path, pipeline):
    expected = unbroken(tmp_path, pipeline)
    kinds = Counter(kind for kind, _, _ in expected["steps"])
    assert {kind: kinds[kind] for kind in MUST_OCCUR[pipeline]} == MUST_OCCUR[pipeline]
    assert (kinds["hand_edit"], kinds["follow_up"], expected["outcome"][:2]) == (1, 1, ("done", True))
    assert "An hour of my work" in expected["files"]
    for seed, how in enumerate(("pause", "kill")):
        assert stopped_in_every_step(tmp_path, pipeline, how, seed) == expected


def test_every_stage_has_its_facts_its_logic_and_a_prompt():
    assert STAGE_LOGIC.keys() == STAGES.keys()
    assert all(prompt(kind) for kind in STAGES)


def test_steps_are_numbered_in_order_and_each_starts_where_the_last_ended(gated):
    state = gated.run(SCRIPTS["gated"], pipeline="gated", approve="all")
    assert [step.number for step in state.steps] == list(range(1, len(state.steps) + 1))
    assert [step.tree for step in state.steps] == [state.base, *(step.result.tree for step in state.steps[:-1])]
    assert [step.result.verdict.acceptable for step in state.steps if step.action.kind == "judge"][:2] == [False, True]


def test_an_attempt_that_installed_a_package_is_not_skipped_on_resume(gated):
    script = SCRIPTS["gated"]
    state = gated.run(lambda r: NO_KEY if stage_of(r) == "review" else script(r), pipeline="gated", approve="all")
    gated.script(script)
    state = gated.go_on(state)
    assert state.verified
    assert "requirements.txt" in state.result.files


@pytest.mark.parametrize("paused_in", ["build", "review", "test"])
def test_a_hand_edit_survives_resume_and_is_reviewed(gated, paused_in):
    state = gated.run(company(**{paused_in: [NO_KEY]}), pipeline="gated")
    edit_by_hand(gated, state)
    gated.script(company())
    state = gated.go_on(state)
    assert (state.verified, state.result.files) == (True, ("calc.py", "mine.py"))
    assert "+mine = 1" in asked(gated, "review")[-1].prompt


def test_a_hand_edit_outlives_the_clean_start_of_a_stronger_model(studio):
    studio.offer(weak='tier = "standard"', best='tier = "strong"')
    wrong = call("edit_file", path="calc.py", old="a - b", new="a * b")
    state = studio.run(lambda request: [wrong, DONE][request.step] if "## Now" not in request.prompt else NO_KEY)
    edit_by_hand(studio, state)
    studio.script(lambda request: [FIX, DONE][request.step] if request["model"] == "best" else DONE)
    state = studio.go_on(state)
    assert state.steps[-3].action.way == "next_rung"
    assert (state.verified, state.result.files) == (True, ("calc.py", "mine.py"))


def test_a_hand_edit_among_unmerged_tasks_survives_the_merge(studio):
    def build(request):
        return [FIX, DONE] if "task\nDo a" in request.prompt else [NOTE, NO_KEY]

    state = studio.run(company(architect=one_task_each("ab"), build=build), pipeline="code-change")
    assert state.result.files == ("calc.py", "note.py")
    edit_by_hand(studio, state)
    studio.script(company(build=[DONE]))
    state = studio.go_on(state)
    assert (state.verified, state.result.files) == (True, ("calc.py", "mine.py", "note.py"))


def test_code_built_for_a_stricter_check_is_reviewed_again(gated):
    state = gated.run(company(test=[NO_KEY]), pipeline="gated")
    refusal = hand_off(verdict="changes", findings=[{"file": "note.py", "problem": "No"}])
    gated.script(company(build=[NOTE, DONE], review=[refusal]))
    state = gated.go_on(state, check=f"{CHECK} && test -f note.py")
    assert (state.status, state.stages["review"]) == ("failed", "failed")
    assert "+x = 1" in asked(gated, "review")[0].prompt


def test_a_task_called_all_loses_no_later_tasks_work(studio):
    edits = {
        "a": FIX,
        "all": call("edit_file", path="calc.py", old="a - b", new="b + a"),
        "z": NOTE,
    }

    def build(request):
        return [next(edit for name, edit in edits.items() if f"## Your task\nDo {name}." in request.prompt), DONE]

    script = company(architect=one_task_each(edits), build=build, integrate=[write("calc.py", FIXED), DONE])
    state = studio.run(script, pipeline="code-change")
    assert (state.verified, state.result.files) == (True, ("calc.py", "note.py"))


@pytest.mark.parametrize("how", [("resume",), ("follow_up", "Go on")])
def test_a_run_outlives_its_pipelines_file(gated, how):
    state = gated.run(company(review=[NO_KEY]), pipeline="gated")
    (Home.locate().floor_config(gated.project) / "pipelines" / "gated.toml").unlink()
    gated.script(company(build=[DONE]))
    state = gated.go_on(state, *how)
    assert (state.verified, state.stages) == (True, {"build": "done", "review": "done", "test": "done"})


def test_every_turn_sees_the_users_words_with_the_newest_last(studio):
    def architect(request):
        return hand_off(tasks=[task("fix")]) if "SECOND" in request.text else call("ask_user", question="Which style?")

    state = studio.run(company(architect=architect), pipeline="code-change")

    async def answer_with_a_note(engine):
        await engine.runs.resume(state.id, answer="SECOND", note="THIRD")
        await engine.conversations.wait(state.id)

    studio.engine(answer_with_a_note)
    for stage in ("build", "review", "test", "report"):
        opening = asked(studio, stage)[0].prompt
        assert "Fix add.\n\nAsked: Which style?\nThe user answered: SECOND\n\nA note" in opening
    studio.script([DONE])
    for text in ("FOURTH", "FIFTH"):
        studio.go_on(state, "follow_up", text)
    sent = studio.server.requests[-1].text
    assert sent.rindex("THIRD") < sent.rindex("FOURTH") < sent.rindex("FIFTH")


def test_a_builder_hears_the_answer_that_another_was_given(studio):
    def build(request):
        if "task\nDo a" in request.text:
            return [call("ask_user", question="Tabs?"), FIX, DONE]
        return [DONE if "Spaces" in request.text else NO_KEY]

    state = studio.run(company(architect=one_task_each("ab"), build=build), pipeline="code-change")
    state = studio.go_on(state, answer="Spaces")
    assert state.verified
    assert [event.employee for event in of_type(state, "turn.nudged")] == ["backend-dev-2"]


def test_a_resumed_turn_sends_only_what_the_log_holds(studio):
    state = studio.run([FIX, NO_KEY])

    async def rename(engine):
        floor = await engine.floors.open(studio.project)
        roles = tuple(role.model_copy(update={"voice": "You rhyme."}) for role in floor.company.roles)
        await engine.floors.save_company(floor, floor.company.model_copy(update={"roles": roles}))

    studio.engine(rename)
    studio.script([DONE])
    (turn,) = studio.go_on(state).turns.values()
    request = studio.server.requests[0]
    assert (request.system, request.prompt) == (turn.started.system, turn.started.prompt)


def test_a_blanket_approval_does_not_reach_a_later_check(studio, monkeypatch):
    monkeypatch.setattr(sandbox, "probe", lambda: (None, "a test"))
    state = studio.run(approve="all")
    studio.change("apply", state)
    with pytest.raises(NeedsApproval, match="no sandbox"):
        studio.change("check_project", state)
    results = studio.engine(lambda engine: engine.changes.check_project(state.id, approved=True))
    assert [result.passed for result in results] == [True]


def test_a_retired_key_value_or_event_in_the_log_breaks_nothing(studio):
    state = studio.run(posture="cheap")
    with closing(sqlite3.connect(Home.locate().database)) as db, db:
        for seq, body in db.execute("SELECT seq, body FROM events").fetchall():
            event = json.loads(body)
            if event["type"] == "run.started":
                event["options"] |= {"retired_key": 1, "posture": "retired-value"}
            elif event["type"] == "routing.decision":
                event["basis"]["ask"]["policy"]["retired_key"] = 1
            elif event["type"] == "check.started":
                event["type"] = "retired.event"
            db.execute("UPDATE events SET body = ? WHERE seq = ?", (json.dumps(event), seq))

    async def last_route(engine):
        return (await engine.floors.state(await engine.floors.open(studio.project))).people["backend-dev-1"].last_route

    assert studio.engine(last_route).route.model == "box/coder"
    assert [studio.cli(command, state.id).returncode for command in ("show", "diff", "apply")] == [0, 0, 0]
    assert studio.read("calc.py") == FIXED


def test_a_change_that_nobody_built_can_be_reviewed(gated):
    gated.offer(coder="input_price = 1\noutput_price = 1", other="input_price = 1\noutput_price = 1")
    state = gated.run(company(), pipeline="gated", budget_usd=0)
    assert not state.turns
    edit_by_hand(gated, state, "calc.py", FIXED)
    finding = hand_off(verdict="changes", findings=[{"file": "calc.py", "problem": "Why?"}])
    gated.script(company(build=[say("Because.")], review=lambda r: APPROVE if "Because." in r.text else finding))
    state = gated.go_on(state, "update", budget_usd=5)
    assert state.verified
    assert [turn.started.employee for turn in turns_of(state, "answer_review")] == ["backend-dev-1"]


def test_a_hand_off_that_repeats_an_earlier_one_is_the_current_one(gated):
    refusal = hand_off(verdict="changes", findings=[{"file": "calc.py", "problem": "Why?"}])
    reviews = iter([APPROVE, refusal, APPROVE])
    state = gated.run(company(review=lambda _: next(reviews), test=[NO_KEY]), pipeline="gated")
    edit_by_hand(gated, state)
    gated.script(company(review=lambda _: next(reviews), build=[DONE]))
    state = gated.go_on(state)
    said = [event.text.split()[0] for event in of_type(state, "handoff") if event.name == "review"]
    assert (said, state.handoffs["review"].text.split()[0]) == (["Approved.", "Changes", "Approved."], "Approved.")


def test_a_fault_of_ours_in_a_tool_is_not_blamed_on_the_model(studio, monkeypatch):
    monkeypatch.setattr(Files, "list_dir", lambda *_: int("a bug"))
    studio.script([call("list_dir", path="."), DONE])

    async def run(engine):
        run_id = await engine.runs.start(await engine.floors.open(studio.project), "Fix.", RunOptions(pipeline="solo"))
        await engine.conversations.wait(run_id)
        return await engine.runs.state(run_id)

    state = studio.engine(run)
    assert "fault of its own" in state.result.summary
    assert outputs(state) == []


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        (call("run_shell", command="echo \0"), "command: must not hold a NUL"),
        (call("search", pattern="a\0"), "pattern: must not hold a NUL"),
        (call("read_file", path="calc.py", start_line="first"), "start_line: Input should be a valid integer"),
        (call("read_file", path=["calc.py"]), "path: Input should be a valid string"),
        (call("write_file", path="calc.py/x", content=""), "That failed"),
        (call("edit_file", path="calc.py", old=" ", new=None), "edit_file needs old and new"),
    ],
)
def test_a_models_own_mistake_is_told_to_it(studio, mistake, told):
    assert told in outputs(studio.run([mistake, FIX, DONE]))[0]
