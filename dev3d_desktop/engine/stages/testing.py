"""Independent QA: tests for the acceptance list, run by the engine. Failures go back to the builders."""

import asyncio

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.engine.job import EDITING, Job
from dev3d_desktop.engine.stages import context
from dev3d_desktop.engine.stages.case import DECISIONS, Case
from dev3d_desktop.engine.stages.repairs import check_advice, have_builders_repair
from dev3d_desktop.engine.stops import Failed
from dev3d_desktop.engine.turn import take_turn
from dev3d_desktop.workspace.intact import is_test_file


async def test(case: Case, stage: Stage) -> None:
    run, built, key = case.run, case.run.tree, f"{case.prefix}test"
    tester = next((case.role(owner) for owner in stage.owners if owner not in case.authors), None)
    if not tester:
        raise Failed("Nobody can test independently: every owner of the test stage wrote part of the change.")
    sections = [
        *await case.background(*DECISIONS, "build"),
        context.old_failures(await case.verdict()),
        await context.diff(run),
    ]
    job = Job(
        key,
        tester,
        "test",
        "writing tests",
        f"{case.goal}\n\n{check_advice(case)}",
        sections,
        EDITING,
        about=run.state.brief,
    )
    try:
        finished = await take_turn(run, job)
    except Failed:
        await run.put(f"{key}/dropped", run.main, built)
        raise
    # The file tools refuse anything but tests. A command could still have changed the reviewed code.
    changes = await asyncio.to_thread(run.trees.changes, built, await run.save(key, run.main))
    tests = [change for change in changes if is_test_file(change.path)]
    await run.put(f"{key}/kept", run.main, await asyncio.to_thread(run.trees.with_changes, built, tests))
    await run.checkpoint(f"{key}/done")
    case.checker.trusted_tests = run.tree
    await case.hand_on("test", tester, finished.text, stage)
    await have_builders_repair(case, key, stage.rounds)
