import subprocess

from PySide6.QtCore import QPoint

from dev3d_desktop.workspace import sandbox
from tests.support.model_server import call, say
from tests.ui.window.sample import BROKEN, FIXED
from tests.ui.window.user import at_the_window

FIX = call("write_file", path="calc.py", content=FIXED)


async def test_a_conflict_writes_nothing_and_is_got_past_by_redoing_the_change(project, server, script):
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        (project / "calc.py").write_text(mine := BROKEN.replace("-", "*"))
        await user.presses("Ctrl+Shift+A")
        await user.reads(user.interior.notices.message.text, "Nothing was written")
        assert (project / "calc.py").read_text() == mine
        await user.clicks("Redo it on my current files")
        await user.sees(lambda: user.bench.run.follow_ups and user.bench.run.verified)
        await user.presses("Ctrl+Shift+A")
        await user.reads(user.interior.run.transcript, "You applied the change to calc.py.")
        assert (project / "calc.py").read_text() == FIXED


async def test_one_file_is_applied_and_the_result_is_checked(project, server, script):
    script.build = [FIX, call("write_file", path="NOTES.md", content="Adds.\n"), say("Done.")]
    async with at_the_window(project) as user:
        files, message = user.interior.review.files, user.interior.notices.message.text
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.clicks("Review the change")
        await user.clicks_row(files, lambda file: file.path == "NOTES.md")
        await user.clicks("Apply this file")
        await user.clicks("Check my files now")
        await user.reads(message, "“make test” fails on your files")
        assert [files.model().index(row, 1).data() for row in (0, 1)] == ["✓ applied", ""]
        assert ((project / "calc.py").read_text(), (project / "NOTES.md").read_text()) == (BROKEN, "Adds.\n")

        discard = await user.finds("Discard…")
        place = discard.mapToGlobal(QPoint())
        await user.clicks("Apply")
        await user.sees(lambda: files.model().index(1, 1).data() == "✓ applied")
        await user.jumps_to("check my files")
        await user.reads(message, "The check passes on your files.")
        assert discard.mapToGlobal(QPoint()) == place
        await user.clicks("Discard…")
        await user.dialog("Discard")
        await user.finishes("Discard")
        await user.reads(user.interior.run.facts, "applied, copy discarded")


async def test_a_change_is_committed_on_a_new_branch(project, server):
    def git(*arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *arguments]
        return subprocess.run(command, cwd=project, capture_output=True, text=True, check=True).stdout

    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(*arguments)
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.jumps_to("commit it on a new branch")
        await user.types("New branch", "sums", await user.dialog("new branch"))
        await user.finishes("Commit")
        await user.reads(user.interior.notices.message.text, "verified change on the branch sums")
    assert (git("show", "sums:calc.py"), (project / "calc.py").read_text()) == (FIXED, BROKEN)


async def test_edits_to_tests_are_accepted(project, server, script):
    (project / "test_calc.py").write_text("from calc import add\ndef test_add():\n    assert add(1, 1) == 0\n")
    script.build = [FIX, call("edit_file", path="test_calc.py", old="== 0", new="== 2"), say("The test was wrong.")]
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, tests changed")
        await user.clicks("Review the change")
        await user.reads(user.interior.review.verdict, "test_calc.test_add")
        await user.clicks("Accept test edits")
        await user.sees_the_run("Done, verified")


async def test_the_review_leads_with_the_proof_and_marks_lines_that_no_test_ran(project, server, script):
    (project / "test_calc.py").write_text("from calc import add\ndef test_add():\n    assert add(1, 1) == 2\n")
    unused = "\n\ndef double(a):\n    return 2 * a\n"
    script.build = [call("write_file", path="calc.py", content=FIXED + unused), say("Done.")]
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.clicks("Review the change")
        proof = await user.finds("The proof")
        for text in ("Passes now", "test_calc.test_add", "Failed before", "assert 0 == 2"):
            await user.reads(proof, text)
        await user.reads(user.interior.review.verdict, "The tests leave out 1 changed line.")


async def test_checking_the_users_files_with_no_sandbox_asks_first(project, server, monkeypatch):
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.presses("Ctrl+Shift+A")
        await user.reads(user.interior.run.transcript, "You applied the change to calc.py.")
        monkeypatch.setattr(sandbox, "probe", lambda: (None, "a test"))
        await user.jumps_to("check my files")
        assert "no sandbox" in user.text_of(await user.dialog("Run the check?"))
        await user.finishes("Run it")
        await user.reads(user.interior.notices.message.text, "The check passes on your files.")


async def test_with_no_check_left_to_run_nothing_is_said_to_pass(project, server):
    (project / "Makefile").unlink()
    async with at_the_window(project) as user:
        message = user.interior.notices.message.text
        await user.bench.set_for_floor(user.bench.current, {"checks": [{"command": "python3 -B check.py"}]})
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.bench.set_for_floor(user.bench.current, {"checks": []})
        await user.jumps_to("check my files")
        await user.sees(lambda: message.isVisible() and "Running" not in message.text())
        assert message.text() == "There is no check to run."
