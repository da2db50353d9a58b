"""Independent QA: tests for the acceptance list, run by the engine. Failures go back to the builders."""

import asyncio
from dataclasses import replace

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, StepResult, WriteTests
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages import proving, repairs
from dev3d_desktop.engine.stages.authors import authors
from dev3d_desktop.engine.stages.hand_edits import with_hand_edits
from dev3d_desktop.engine.stages.step_context import DECISIONS, StepContext
from dev3d_desktop.engine.tools.table import EDITING
from dev3d_desktop.engine.turn import background
from dev3d_desktop.engine.turn.loop import take_turn
from dev3d_desktop.workspace.evidence.kinds import is_test_file


def next_action(state: RunState, stage: Stage) -> Action | None:
    if state.finished(WriteTests):
        return repairs.next_action(state, stage.rounds)
    return repairs.next_action(state) or WriteTests()


async def write_tests(step: StepContext) -> StepResult:
    run = step.run
    tester = next((owner for owner in step.stage.owners if owner not in authors(step.state)), None)
    if not tester:
        raise Failed("Nobody can test independently: every owner of the test stage wrote part of the change.")
    start = step.step.tree
    sections = [
        *await step.background(*DECISIONS, "build"),
        await background.diff(run, start),
    ]
    turn = step.turn(tester, "test", "writing tests", proving.facts_for_a_colleague(step.state))
    reply = await take_turn(
        run, replace(turn, sections=sections, tools=EDITING, tree=start, advice=repairs.check_advice(step.state))
    )
    step.hand_on(tester, reply.text)
    # The file tools refuse anything but tests. A command could still have changed the reviewed code.
    written = await run.copies.snapshot(step.copy) or start
    changes = await asyncio.to_thread(run.copies.trees.changes, start, written)
    tests = [change for change in changes if is_test_file(change.path)]
    with_tests = await asyncio.to_thread(run.copies.trees.with_changes, start, tests)
    return StepResult(tree=await with_hand_edits(run, with_tests, since=step.step.number))
