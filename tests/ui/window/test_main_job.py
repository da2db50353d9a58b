from pathlib import Path

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support.model_server import call, say
from tests.ui.window.sample import BROKEN, FIXED
from tests.ui.window.user import at_the_window

BUILDER = "backend-dev-1"


async def test_a_brief_is_watched_questioned_and_applied(project, server, script):
    script.go.clear()
    async with at_the_window(project, still=False) as user:
        interior, window = user.interior, user.window
        assert "dev3d" in window.windowTitle()
        assert window.size().toTuple() == (1280, 720)
        office = interior.office.view.size()
        assert all(
            office.width() * office.height() > 1.3 * d.width() * d.height()
            for d in window.docks.values()
            if d.isVisible()
        )
        await user.reads(interior.office.brief.form.outlook, "Check: make test · $")

        await user.starts("Fix add")
        await user.sees(lambda: "thinking" in interior.org.items[BUILDER].text(0))
        assert interior.office.view.scene.storey.state.people[BUILDER].status == "thinking"
        script.go.set()
        await user.sees_the_run("Done, verified")
        await user.sees(lambda: "idle" in interior.org.items[BUILDER].text(0))
        await user.reads(interior.run.transcript, "The sign was wrong.")

        await user.clicks_avatar(BUILDER)
        await user.reads(interior.person.details, "task 'coding' maps to standard")
        await user.reads(interior.person.details, "chose")
        assert interior.org.tree.selectedItems() == [interior.org.items[BUILDER]]

        await user.clicks("Message")
        await user.types("Direct message", "What was wrong?", enter=True)
        await user.reads(interior.chat.transcript, "so I changed the sign.")
        assert "What was wrong?" in server.requests[-1].prompt

        await user.opens_tab("Review")
        await user.sees(
            lambda: ("+", "    return a + b") in [(line.sign, line.text) for line in interior.review.diff.rows]
        )
        await user.opens_tab("Check")
        await user.reads(interior.review.output, "sums are right")
        assert (project / "calc.py").read_text() == BROKEN
        await user.clicks("Apply")
        await user.reads(interior.notices.message.text, "Applied the verified change to 1 file.")
        assert (project / "calc.py").read_text() == FIXED

        await user.clicks("Undo")
        await user.reads(interior.review.verdict, "undone")
        assert (project / "calc.py").read_text() == BROKEN


async def test_a_failed_change_needs_a_second_word_and_can_be_discarded(project, server, script):
    script.build = [call("write_file", path="calc.py", content="def add(a, b):\n    return 0\n"), say("All fixed!")]
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Failed")
        await user.clicks("Review the change")
        await user.clicks("Apply")
        question = await user.dialog("not verified")
        assert question.focusWidget().text() == "Cancel"
        QTest.keyClick(question.focusWidget(), Qt.Key.Key_Return)
        await user.sees(lambda: not user.dialogs)
        await user.clicks("Discard…")
        await user.dialog("Discard")
        await user.finishes("Discard")
        await user.reads(user.interior.run.facts, "discarded")
        assert not user.interior.commands["apply"].isEnabled()
        assert (project / "calc.py").read_text() == BROKEN


async def test_a_run_is_steered_paused_resumed_and_cancelled(project, server, script):
    script.go.clear()
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees(lambda: server.requests)
        await user.types("Message to the run", "Keep the names", enter=True)
        await user.reads(user.interior.run.transcript, "Keep the names")
        await user.clicks("Pause")
        await user.sees_the_run("Paused")
        await user.presses("Ctrl+R")
        await user.sees(lambda: "Keep the names" in server.requests[-1].text)
        await user.clicks("Cancel the run")
        await user.sees_the_run("Cancelled")
        script.go.set()
        await user.clicks("Resume")
        await user.sees_the_run("Done, verified")


async def test_a_run_that_is_out_of_money_asks_for_more(project, server):
    async with at_the_window(project) as user:
        await user.types("Budget in dollars", "lots")
        await user.starts("Fix add")
        await user.reads(user.interior.notices.message.text, "Budget: ")
        await user.reads(user.interior.office.brief.editor, "Fix add")
        await user.types("Budget in dollars", "0.00001")
        await user.clicks("Start")
        await user.sees_the_run("Paused")
        await user.clicks("Resume")
        await user.types("Budget in dollars", "2", await user.dialog("Resume"))
        await user.finishes("Resume")
        await user.sees_the_run("Done, verified")


async def test_a_check_that_cannot_start_leads_to_its_setting(project, server):
    async with at_the_window(project) as user:
        await user.bench.set_for_floor(user.bench.current, {"checks": [{"command": "no-such-runner"}]})
        await user.starts("Fix add in @clac.py")
        await user.sees_the_run("Paused")
        await user.reads(user.interior.run.transcript, "@clac.py was not")
        await user.reads(user.interior.run.transcript, "To cure before the work ends: a program")
        await user.clicks("Settings…", user.interior.run)
        await user.types("Checks", "python3 -B check.py", await user.dialog("Settings"))
        await user.finishes("Save")
        await user.clicks("Resume")
        await user.sees_the_run("Done, verified")


async def test_comments_on_lines_outlast_the_window_and_go_back_to_the_builder(project, server, script):
    async with at_the_window(project) as user:
        review = user.interior.review
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.presses("Ctrl+2")
        await user.clicks_row(review.diff, lambda line: line.sign == "+")
        for letter in "Say why":
            QTest.keyClicks(QApplication.focusWidget(), letter)
    async with at_the_window() as user:
        review = user.interior.review
        await user.presses("Ctrl+2")
        await user.clicks_row(review.diff, lambda line: line.sign == "+")
        await user.reads(review.comment, "Say why")
        script.build = [call("write_file", path="calc.py", content=f"# Sums.\n{FIXED}"), say("Explained.")]
        await user.clicks("Send back 1 comment")
        await user.sees(lambda: "# Sums." in [line.text for line in review.diff.rows])
        assert "calc.py, line 2 (`return a + b`): Say why" in server.requests[-1].text


@pytest.mark.parametrize(("program", "keys"), [("code", "Ctrl+E"), ("x-terminal-emulator", "Ctrl+T")])
async def test_edits_made_in_the_copy_join_the_diff(home, project, server, tmp_path, monkeypatch, program, keys):
    editor = tmp_path / "bin" / program
    editor.parent.mkdir()
    editor.write_text("#!/bin/sh\necho by hand > draft && mv draft notes.txt\n")
    editor.chmod(0o755)
    monkeypatch.setenv("PATH", str(editor.parent), prepend=":")
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.presses(keys)
        await user.sees(lambda: list(home.glob("data/runs/**/notes.txt")))
        await user.presses("Ctrl+2")
        await user.sees(lambda: "notes.txt" in [file.path for file in user.interior.review.files.rows])
        await user.sees_the_run("Done, untested")


async def test_the_copys_folder_is_shown_in_the_file_manager(home, project, server, tmp_path, monkeypatch):
    opener, shown = tmp_path / "bin" / "xdg-open", tmp_path / "shown"
    opener.parent.mkdir()
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" > {shown}.part && mv {shown}.part {shown}\n')
    opener.chmod(0o755)
    monkeypatch.setenv("PATH", str(opener.parent), prepend=":")
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.sees_the_run("Done, verified")
        await user.jumps_to("show the copy")
        await user.sees(shown.exists)
    assert [Path(QUrl(shown.read_text()).toLocalFile(), "calc.py")] == list(home.glob("data/runs/**/calc.py"))


async def test_briefs_queue_and_complete_file_names(project, server, script):
    script.go.clear()
    async with at_the_window(project) as user:
        brief = user.interior.office.brief
        await user.starts("First")
        await user.sees_the_run("Running")
        await user.types("Brief", "Dropped", enter=True)
        await user.clicks("Remove from the queue")
        await user.types("Brief", "Second @cal")
        await user.sees(lambda: brief.editor.completer.popup().isVisible())
        await user.accepts_completion()
        assert brief.editor.text == "Second @calc.py"
        await user.clicks("Queue")
        await user.sees(brief.queue.isVisible)
        assert user.bench.run.brief == "First"
        script.go.set()
        await user.sees(lambda: [run.status for run in user.bench.current.history] == ["done", "done"])
        assert [run.brief for run in user.bench.current.history] == ["Second @calc.py", "First"]
        await user.sees(brief.queue.isHidden)


async def test_queued_and_half_written_briefs_outlast_the_window(project, server, script):
    script.go.clear()
    async with at_the_window(project) as user:
        await user.starts("First")
        await user.sees_the_run("Running")
        await user.types("Budget in dollars", "2")
        await user.types("Brief", 'Second, "quoted"', enter=True)
        await user.sees(user.interior.office.brief.queue.isVisible)
        await user.types("Brief", "Third, unfini")
    script.go.set()
    async with at_the_window() as user:
        await user.reads(user.interior.office.brief.editor, "Third, unfini")
        await user.clicks("Start now")
        await user.sees_the_run("Done, verified")
        assert (user.bench.run.brief, user.bench.run.options.budget_usd) == ('Second, "quoted"', 2)


async def test_the_transcript_tells_things_in_the_order_that_they_happened(project, server, script):
    script.build = [call("ask_user", question="Which sign?"), *script.build]
    (project / "Makefile").write_text("test:\n\tsleep 1; python3 -B check.py\n")
    async with at_the_window(project) as user:
        await user.starts("Fix add")
        await user.types("Your answer", "Plus", enter=True)
        await user.sees_the_run("Done, verified")
        await user.reads(user.interior.run.transcript, "Done, verified")
        told = user.interior.run.transcript.toPlainText()
        order = ["Mika Thorne", "You said: Plus", "The sign was wrong.", "passes on the change"]
        assert sorted(order, key=told.index) == order
        assert told.index("fails before the change") < told.index("passes on the change")


async def test_a_thread_is_kept_copied_retried_and_turned_into_a_brief(project, server):
    async with at_the_window(project) as user:
        await user.clicks_in_org_chart("ceo")
        await user.presses("Ctrl+M")
        await user.types("Direct message", "Plan it", enter=True)
        await user.clicks_link(user.interior.chat.transcript, "Copy")
        assert QApplication.clipboard().text() == "It subtracted, so I **changed the sign**."
        await user.finds("Retry")
    async with at_the_window() as user:
        await user.jumps_to("person ada")
        await user.returns_to(user.window)
        await user.presses("Ctrl+M")
        await user.reads(user.interior.chat.transcript, "changed the sign")
        await user.clicks("Retry")
        await user.sees(lambda: len(server.requests) == 2)
        assert server.requests[1].text.count("Plan it") >= 2
        await user.clicks("Turn into a brief")
        await user.reads(user.interior.office.brief.editor, "Me: Plan it")


async def test_a_reply_can_be_stopped(project, server):
    server.delay_s = 100
    async with at_the_window(project) as user:
        await user.clicks_in_org_chart("ceo")
        await user.presses("Ctrl+M")
        await user.types("Direct message", "Plan it", enter=True)
        await user.sees(lambda: server.requests)
        await user.clicks("Stop")
        await user.finds("Retry")
        assert user.bench.person.status == "idle"
