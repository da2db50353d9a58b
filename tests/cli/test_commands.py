"""The real `dev3d` program, as scripts and people use it."""

import json
import os
import pty
import re
import subprocess
import sys

import pytest

from tests.support.model_server import ModelServer, call, http_error, say
from tests.support.studio import BUGGY, CHECK, DEV3D, DONE, FIX, FIXED, commit_all, company, fingerprint

SOLO = ("run", "Fix add.", "--pipeline", "solo", "--check", CHECK)
REQUEST = {
    "task_class": "coding",
    "policy": {"default_tier": "standard", "min_tier": "small", "max_tier": "max"},
    "models": [{"id": "a/b/c", "tier": "standard"}],
}


def test_a_run_from_brief_to_apply_and_back(studio, tmp_path):
    commit_all(studio.project)
    before = fingerprint(studio.project)
    status, events = studio.cli_events(*SOLO)
    run = events[0]["run_id"]
    assert status == 0
    assert {event["run_id"] for event in events} == {run}
    assert [events[-1][key] for key in ("status", "verified", "spent_usd")] == ["done", True, 0]
    turn = [event for event in events if event["type"] in ("routing.decision", "turn.started", "turn.finished")]
    assert [event["type"] for event in turn] == ["routing.decision", "turn.started", "turn.finished"]
    assert {(e["turn_id"], e["employee"], e["route"]["model"]) for e in turn} == {
        (turn[0]["turn_id"], "backend-dev-1", "box/coder")
    }
    assert fingerprint(studio.project) == before

    assert "done, verified" in studio.cli("runs", cwd=tmp_path).stdout
    assert "editing calc.py" in studio.cli("show", run[:5].upper(), cwd=tmp_path).stdout
    patch = studio.cli("diff", run, cwd=tmp_path).stdout
    subprocess.run(["git", "apply", "--check"], input=patch, text=True, cwd=studio.project, check=True)
    assert "the verified change" in studio.cli("apply", run, cwd=tmp_path).stdout
    assert studio.read("calc.py") == FIXED
    assert studio.cli("undo", run).returncode == studio.cli("discard", run).returncode == 0
    assert studio.read("calc.py") == BUGGY
    assert "discarded" in studio.cli("apply", run).stderr


def test_a_false_claim_exits_1_and_is_not_applied(studio):
    studio.script([call("write_file", path="a.txt", content="x"), say("All tests pass!")])
    status, events = studio.cli_events(*SOLO, "--apply")
    assert (status, events[-1]["status"]) == (1, "failed")
    assert not (studio.project / "a.txt").exists()
    assert "the unverified change" in studio.cli("apply", events[0]["run_id"]).stdout


def test_the_terminal_and_the_export_show_the_proof(studio):
    shown = studio.cli(*SOLO).stdout
    run = studio.cli("runs").stdout.splitlines()[1].split()[0]
    for text in (shown, studio.cli("show", run, "--markdown").stdout):
        assert "passes now. Before, it failed: AssertionError" in " ".join(text.split())


@pytest.mark.parametrize(("option", "is_applied"), [("--apply", False), ("--apply-unbroken", True)])
def test_a_change_with_no_witness_is_applied_only_if_that_is_asked_for(studio, option, is_applied):
    studio.write({"calc.py": FIXED})
    studio.script([call("edit_file", path="calc.py", old="a + b", new="b + a"), DONE])
    status, events = studio.cli_events(*SOLO, option)
    assert (status, events[-1]["evidence"], "b + a" in studio.read("calc.py")) == (0, "unbroken", is_applied)


def test_an_answer_is_not_called_unverified(studio):
    studio.script(company(answer=[say("It subtracts.")]))
    shown = studio.cli("run", "What does add do?", "--pipeline", "quick-answer").stdout
    listed = studio.cli("runs").stdout
    exported = studio.cli("show", listed.splitlines()[1].split()[0], "--markdown").stdout
    assert all("answered" in each.lower() and "verified" not in each for each in (shown, listed, exported))


def test_with_no_server_it_exits_3_and_resume_goes_on(studio):
    with ModelServer([]) as gone:
        gone.configure(studio.home)
    status, events = studio.cli_events(*SOLO)
    assert (status, events[-1]["status"]) == (3, "paused")
    doctor = studio.cli("doctor")
    assert (doctor.returncode, "No model can be used" in doctor.stdout) == (1, True)
    studio.server.configure(studio.home)
    status, events = studio.cli_events("resume", events[0]["run_id"], "--apply")
    assert (status, events[-1]["verified"], studio.read("calc.py")) == (0, True, FIXED)
    assert studio.cli_events("resume", events[0]["run_id"]) == (0, events[-1:])


@pytest.mark.parametrize(
    ("settings", "script", "hint"),
    [
        ('local = false\n[models."box/coder"]\ninput_price = 1\noutput_price = 1', [], "`--remote always`"),
        ("local = false", [], 'input_price and output_price under [models."box/coder"]'),
        ("", [http_error(401)], "api_key_env"),
    ],
)
def test_only_the_terminal_names_options_and_keys(studio, settings, script, hint):
    studio.server.configure(studio.home, settings)
    state = studio.run(script, remote="never")
    assert not re.search("dev3d |--|_", state.result.summary)
    assert hint in studio.cli("show", state.id).stdout


def test_the_demo_shows_the_whole_company(studio):
    before = fingerprint(studio.project)
    status, events = studio.cli_events("run", "--demo", "--pipeline", "product-build", "--apply")
    routes = [event for event in events if event["type"] == "routing.decision"]
    assert (status, events[-1]["verified"]) == (0, True)
    assert len({event["employee"] for event in routes}) == 13
    assert len({event["route"]["tier"] for event in routes}) == 5
    assert any(event.get("result", {}).get("conflicts") for event in events)
    assert events[-1]["witnesses"]
    assert (fingerprint(studio.project), studio.server.requests) == (before, [])
    for pipeline in ("solo", "code-change", "quick-answer"):
        assert studio.cli("run", "--demo", "--pipeline", pipeline).returncode == 0


def test_an_approval_is_asked_for_on_a_terminal(studio):
    studio.script([call("run_shell", command="echo hi", network=True), FIX, DONE])
    ours, theirs = pty.openpty()
    with subprocess.Popen([DEV3D, *SOLO], cwd=studio.project, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        screen = b""
        for prompt, typed in ((b"Your answer", b"maybe\n"), (b"yes or no", b"Y\n"), (b"Done, verified", b"")):
            while prompt not in screen:
                screen += os.read(ours, 4096)
            os.write(ours, typed)
    assert process.returncode == 0
    assert studio.server.requests[1].last == "hi\n[exit status 0]"


def test_model_text_never_becomes_control_codes_or_markup(studio):
    nasty = "\x1b]0;title\x07\x9b2J\u202e ``` ![x](file:///x)"
    studio.script([FIX, say(nasty)])
    shown = studio.cli(*SOLO).stdout
    run = shown.split()[1].rstrip(":")
    markdown = studio.cli("show", run, "--markdown").stdout
    shown += markdown + studio.cli("show", run, "--json").stdout + studio.cli("ask", "cto", "Hi").stdout
    assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert "````text" in markdown


def test_a_brief_from_standard_input_and_a_follow_up(studio):
    run = (
        studio.cli("run", "-", "--pipeline", "solo", stdin="\ufeffFix add,\r\nplease.\r\n")
        .stdout.split()[1]
        .rstrip(":")
    )
    assert "## The brief\nFix add,\nplease." in studio.server.requests[0].prompt
    studio.script([call("write_file", path="a.txt", content="x"), DONE])
    assert studio.cli_events("continue", run, "And a.txt")[1][-1]["files"] == ["a.txt", "calc.py"]


def test_a_follow_up_that_leaves_nothing_to_apply_still_ends_with_its_outcome(studio):
    run = studio.cli_events(*SOLO, "--apply")[1][0]["run_id"]
    status, events = studio.cli_events("continue", run, "Are you sure?", "--apply")
    assert (status, events[-1]["type"], studio.read("calc.py")) == (0, "run.finished", FIXED)


def test_route_and_models_call_no_model(studio):
    answer = json.loads(studio.cli("route", "--request", "-", stdin="\ufeff" + json.dumps(REQUEST)).stdout)
    assert (answer["model"], answer["provider"], answer["score"], answer["fallbacks"]) == ("a/b/c", "a", 0.35, [])
    text = "fix the deadlock in the schema migration"
    shown = studio.cli("route", text, "--role", "backend-dev-1", "--stage", "build").stdout
    assert shown.splitlines()[1] == "It is the only model that can take this turn."
    assert "escalated to strong" in shown
    assert "box/coder" in studio.cli("models").stdout
    assert studio.cli("doctor").returncode == 0
    assert not studio.server.requests


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["run", " "], "", "brief is empty"),
        (["run", "x", "--pipeline", "nope"], "", "no pipeline 'nope'"),
        (["run", "x", "--model", "nope"], "", "no model 'nope'. `dev3d models` lists them."),
        (["run", "x", "--budget", "nan"], "", "budget"),
        (["run", "x", "--project", "nowhere"], "", "does not exist"),
        (["ask", "janitor", "x"], "", "Nobody here"),
        (["show", "zzz"], "", "names no run. `dev3d runs` lists them."),
        (["route", "--request", "-"], json.dumps(REQUEST | {"models": []}), "at least one model"),
        (["route", "--request", "-"], "[" * 5000, "not valid JSON"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(studio, arguments, stdin, message):
    done = studio.cli(*arguments, stdin=stdin)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_an_empty_diff_says_whether_the_run_has_ended(studio):
    paused = studio.run([call("ask_user", question="Which?")])
    assert "has not finished" in studio.cli("diff", paused.id).stderr
    assert "changed nothing" in studio.cli("diff", studio.run([say("No.")]).id).stderr


def test_a_headless_run_loads_neither_qt_nor_opengl(studio):
    command = [sys.executable, "-X", "importtime", DEV3D, *SOLO]
    imported = subprocess.run(command, cwd=studio.project, capture_output=True, text=True, check=True).stderr
    assert not [name for name in ("PySide6", "OpenGL", "numpy", "pydantic_ai", "keyring") if f" {name}" in imported]
