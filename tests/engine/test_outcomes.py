"""What a run does about its checks: repairs, pauses, hand edits and accepting. The replies are scripted."""

import asyncio
import threading
import time

import pytest

from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.checks.outcome import is_about
from tests.support.model_server import ModelServer, call, say
from tests.support.studio import BUGGY, CHECK, DONE, FIX, FIXED, NOTE, TEST, commit_all, company, fingerprint


def outcome(state):
    return state.status, state.result.evidence


def test_a_fix_is_verified_and_the_folder_is_untouched_until_apply(studio):
    commit_all(studio.project)
    before = fingerprint(studio.project)
    state = studio.run([call("read_file", path="calc.py"), FIX, call("run_shell", command=CHECK), DONE], check=CHECK)
    assert outcome(state) == ("done", "verified")
    assert "fails without the change" in state.result.summary
    assert len(studio.server.requests) == 4
    assert fingerprint(studio.project) == before
    assert studio.change("apply", state).verified
    assert fingerprint(studio.project) == before | {"calc.py": (FIXED.encode(), before["calc.py"][1])}


def test_a_claim_of_success_fails_after_two_repair_rounds_with_the_work_kept(studio):
    state = studio.run([NOTE, say("Fixed! All tests pass.")], check=CHECK)
    assert outcome(state) == ("failed", None)
    assert len(state.turns) == 3
    assert "AssertionError: -1 != 5" in studio.server.requests[-1].prompt
    assert "+x = 1" in studio.patch(state)


def test_an_empty_diff_fails_even_if_the_check_passes(studio):
    assert outcome(studio.run([say("All done.")], check="true")) == ("failed", None)


def test_a_repair_round_can_recover(studio):
    assert outcome(studio.run([NOTE, DONE, FIX, DONE], check=CHECK)) == ("done", "verified")


def test_a_changed_test_is_named_until_it_is_accepted(studio):
    state = studio.run([call("edit_file", path="test_calc.py", old="5)", new="-1)"), DONE], check=CHECK)
    assert outcome(state) == ("done", "tests-changed")
    assert "test_calc.CalcTest.test_add" in state.result.summary
    assert studio.change("accept_test_edits", state).evidence == "unbroken"
    studio.script([call("write_file", path="README.md", content="It subtracts.\n"), DONE])
    assert studio.go_on(state, "follow_up", "Add a note").result.evidence == "unbroken"


def test_adding_a_test_to_an_existing_file_is_verified(studio):
    more = TEST + "\n    def test_zero(self):\n        self.assertEqual(add(0, 0), 0)\n"
    assert outcome(studio.run([FIX, call("write_file", path="test_calc.py", content=more), DONE])) == (
        "done",
        "verified",
    )


def test_deleting_the_only_test_is_no_pass(studio):
    state = studio.run([call("run_shell", command="rm test_calc.py"), DONE], brief="Tidy up.")
    assert state.result.evidence in (None, "tests-changed")


def test_with_no_check_the_run_is_untested(studio):
    (studio.project / "test_calc.py").unlink()
    assert outcome(studio.run()) == ("done", "untested")


def test_the_first_tests_of_a_project_become_its_check(studio):
    (studio.project / "test_calc.py").unlink()
    state = studio.run([FIX, call("write_file", path="test_calc.py", content=TEST), DONE])
    assert outcome(state) == ("done", "verified")
    assert state.result.witnesses == ("test_calc.CalcTest.test_add",)


def test_old_failures_are_named_and_cost_no_repair(studio):
    state = studio.run([NOTE, DONE], brief="Write a note module.")
    assert (state.status, state.result.old_failures) == ("done", ("test_calc.CalcTest.test_add",))
    assert "These failed before too: test_calc.CalcTest.test_add" in state.result.summary
    assert not any("FAILED" in request.text for request in studio.server.requests)


@pytest.mark.parametrize(
    ("brief", "check"), [("Make the failing tests pass.", None), ("Fix add.", None), ("A note.", CHECK)]
)
def test_old_failures_are_no_excuse_if_they_were_the_job(studio, brief, check):
    assert studio.run([NOTE, DONE], brief=brief, check=check).status == "failed"


def test_a_brief_can_set_old_failures_aside():
    assert not is_about("Add a logout button. Ignore the three failing tests.", "t.test_tax_rounding")
    assert is_about("Tax rounding is off by a cent", "t.test_tax_rounding[1.5]")


def test_the_check_sees_only_what_the_diff_holds(studio):
    studio.write({".gitignore": "local\n"})
    assert studio.run([NOTE, call("run_shell", command="touch local"), DONE], check="test -e local").status == "failed"


def test_a_check_that_cannot_start_pauses_instead_of_sending_a_builder(studio):
    state = studio.run(check="no-such-runner")
    assert (state.status, state.result.waits_for, len(state.turns)) == ("paused", "environment", 1)
    assert outcome(studio.go_on(state, check=CHECK)) == ("done", "verified")
    assert len(studio.server.requests) == 2


def test_a_check_that_hangs_is_stopped(studio):
    studio.floor_file("floor.toml", "check_timeout_s = 0.3")
    assert "timed out" in studio.run(check="sleep 60").result.summary


def test_code_that_no_check_covers_is_named(studio):
    studio.floor_file("floor.toml", f'[[checks]]\ncommand = "{CHECK}"\npaths = ["calc.py"]')
    state = studio.run([FIX, NOTE, DONE])
    assert state.verified
    assert "No test runs note.py" in state.result.summary


def test_edits_in_the_copy_join_the_diff_and_end_its_verification(studio):
    state = studio.run()
    (studio.change("copy_folder", state) / "mine.txt").write_text("by hand\n")
    assert "+by hand" in studio.patch(state)
    assert not studio.change("apply", state).verified


def test_a_change_that_is_edited_away_is_not_taken_for_an_answer(studio):
    state = studio.run()
    (studio.change("copy_folder", state) / "calc.py").write_text(BUGGY)
    assert studio.patch(state) == ""
    [listed] = studio.engine(lambda engine: engine.runs.history(None))
    assert (listed.status, listed.answered_only) == ("failed", False)


def test_the_check_streams_and_the_user_can_apply_without_waiting(studio):
    async def impatient(engine):
        checking = asyncio.Event()
        engine.subscribe(lambda _, event: event.type == "check.output" and "slow" in event.text and checking.set())
        options = RunOptions(pipeline="solo", check="grep -q + calc.py && echo slow && sleep 600")
        run_id = await engine.runs.start(await engine.floors.open(studio.project), "Fix add.", options)
        await checking.wait()
        return await engine.changes.apply(run_id)

    assert not studio.engine(impatient).verified
    assert studio.read("calc.py") == FIXED


def test_checks_that_share_a_service_run_one_at_a_time_across_runs(studio):
    inside, overlaps = threading.Lock(), []

    def service(_):
        overlaps.append(inside.locked())
        with inside:
            time.sleep(0.3)
        return DONE

    async def two_runs(engine):
        floor = await engine.floors.open(studio.project)
        for run_id in [
            await engine.runs.start(floor, "Fix add.", RunOptions(pipeline="solo", check=check)) for _ in "ab"
        ]:
            await engine.conversations.wait(run_id)

    with ModelServer(service) as shared:
        body = b'{"model": "m", "messages": []}'
        studio.write({"use.py": f"import urllib.request as r\nr.urlopen('{shared.url}', {body})\n"})
        studio.floor_file("floor.toml", f"[grants]\nports = [{shared.server_port}]")
        studio.script(company())
        check = "python3 use.py"
        studio.engine(two_runs)
    assert len(overlaps) >= 3
    assert not any(overlaps)


def test_the_same_files_are_checked_again_after_an_install(studio):
    script = [NOTE, DONE, call("install", command="touch node_modules/new # npm"), DONE]
    assert studio.run(script, check="test -e node_modules/new", approve="all").status == "done"
