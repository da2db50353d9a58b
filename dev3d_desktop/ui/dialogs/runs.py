"""What needs a word with the user before it is done to a run."""

import asyncio
from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from dev3d_desktop.domain.changes import NeedsApproval
from dev3d_desktop.domain.narration import as_markdown, dollars
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.ui.kit.forms import Form, validated
from dev3d_desktop.ui.kit.layouts import column
from dev3d_desktop.ui.kit.sheets import Sheet, confirm, save_as
from dev3d_desktop.ui.kit.widgets import label
from dev3d_desktop.ui.kit.words import requoted
from dev3d_desktop.ui.model.run_commands import RunCommands
from dev3d_desktop.ui.model.workbench import News, Workbench


async def resume(parent: QWidget, bench: Workbench, commands: RunCommands) -> None:
    run = commands.run
    if not run.result or run.result.waits_for not in ("budget", "limit"):
        await commands.resume()
        return
    form = Form(run.options.model_dump())
    form.text("budget_usd", "Budget in dollars", f"more than the {dollars(run.spent_usd, run.spent_is_estimate)} spent")
    form.text("minutes", "Time limit in minutes")

    async def go_on() -> None:
        await commands.resume(validated(RunOptions, form.values))

    Sheet(parent, bench.tasks, "Resume the run").present(
        column(label(requoted(run.result.summary), wrap=True), form), "Resume", go_on
    )


async def apply(parent: QWidget, bench: Workbench, commands: RunCommands, files: Sequence[str] = ()) -> None:
    run = commands.run
    if run.verified:
        await commands.apply(files)
        return
    why = requoted(run.result.summary[:600]) if run.result else "The run did not finish."
    text = f"{why}\n\nYou can undo it afterwards."
    confirm(
        parent, bench.tasks, "Apply a change that is not verified?", text, "Apply anyway", lambda: commands.apply(files)
    )


async def branch(parent: QWidget, bench: Workbench, commands: RunCommands) -> None:
    form = Form({"branch": f"dev3d/{commands.run.id}"})
    form.note("Your files, your index and the branch that you are on stay as they are.")
    form.text("branch", "New branch", blank="").selectAll()
    sheet = Sheet(parent, bench.tasks, "Commit the change on a new branch")
    sheet.present(column(form), "Commit", lambda: commands.apply_as_branch(form.values["branch"]))


async def check(parent: QWidget, bench: Workbench, commands: RunCommands) -> None:
    async def run_it() -> None:
        bench.tasks.spawn(commands.check_project(approved=True))  # the sheet need not stay open meanwhile

    try:
        await commands.check_project()
    except NeedsApproval as request:
        bench.told.emit(News("The check waits for your approval.", "info"))
        confirm(parent, bench.tasks, "Run the check?", f"{request.title}:\n\n{request.subject}", "Run it", run_it)


async def discard(parent: QWidget, bench: Workbench, commands: RunCommands) -> None:
    text = "Its private copy and its change are deleted for good. The transcript stays, and so does anything applied."
    text += " What was applied can then no longer be undone." if commands.run.applies else ""
    confirm(parent, bench.tasks, "Discard this run's change?", text, "Discard", commands.discard)


async def export_markdown(parent: QWidget, bench: Workbench, commands: RunCommands) -> None:
    if bench.state:
        run = await bench.engine.runs.state(commands.run.id)
        text = await asyncio.to_thread(as_markdown, run, bench.state.company)
        save_as(parent, bench.tasks, f"run-{run.id}.md", text)


async def export_json(parent: QWidget, bench: Workbench, commands: RunCommands) -> None:
    run = await bench.engine.runs.state(commands.run.id)
    lines = await asyncio.to_thread(lambda: [event.model_dump_json() for event in run.events])
    save_as(parent, bench.tasks, f"run-{run.id}.json", "[\n" + ",\n".join(lines) + "\n]\n")
