"""Keeps the log and the run's main copy in step, so that neither a kill nor an edit by hand loses anything."""

import asyncio

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.steps import HandEdit, StepResult
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.run.planner import start_of


async def save_copy(run: RunContext) -> None:
    """Logs whatever the main copy holds that the log does not: an unfinished step's work, or else a hand edit."""
    state = run.state
    if not state.base:
        return
    main = await asyncio.to_thread(lambda: run.copies.main)
    present = await run.copies.snapshot(main)
    if not present:
        return
    if not state.head_is_complete and any(step.edits_main_copy for step in state.open_steps):
        await run.record(ev.WorkSaved(key="head", tree=present))
    elif present != state.head:
        await _log_hand_edit(run, present)


async def replace_files(run: RunContext, tree: str, *events: ev.Event) -> None:
    """Logs events that make `tree` the run's head, and has the main copy follow. Call `save_copy` first."""
    if tree == run.state.head:
        await run.record(*events)
        return
    main = await run.copies.ready(run.copies.main)
    # After a kill from here on, the copy is remade from the log, and never mistaken for a hand edit.
    await asyncio.to_thread(main.invalidate)
    await run.record(*events)
    await run.copies.start_making(main, tree)
    await run.copies.ready(main)


async def with_totals(run: RunContext, result: ev.RunFinished, head: str) -> ev.RunFinished:
    files = await run.copies.changed_names(run.state.base, head)
    spend = {"spent_usd": run.state.spent_usd, "spent_is_estimate": run.state.spent_is_estimate}
    return result.model_copy(update={**spend, "files": files})


def edited_outcome(base: str, head: str) -> ev.RunFinished:
    """For a run that was done until its copy was edited."""
    if head == base:
        return ev.RunFinished(status="failed", summary="Its copy was edited, and no change is left.")
    summary = "Its copy was edited afterwards, so the change is not checked."
    return ev.RunFinished(status="done", evidence="untested", summary=summary)


async def _log_hand_edit(run: RunContext, present: str) -> None:
    state = run.state
    # The head may hold unfinished work, which must not become part of the finished steps' tree.
    tree = await asyncio.to_thread(run.copies.trees.overlay, state.tree, state.head, present)
    result = StepResult(tree=tree, files=await run.copies.changed_names(state.head, present))
    started = start_of(state, None, HandEdit())
    events: list[ev.Event] = [
        started,
        ev.StepFinished(step=started.step, status="done", result=result),
        ev.WorkSaved(key="head", tree=present),
    ]
    if state.status == "done":
        events.append(await with_totals(run, edited_outcome(state.base, present), present))
    await run.record(*events)
