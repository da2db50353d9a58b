"""Gets a change its verdict, and asks its builder once more for a witness if it has none."""

import asyncio
import re
from dataclasses import replace
from pathlib import PurePosixPath

from dev3d_desktop.domain.handoffs import bullets
from dev3d_desktop.domain.proof import listed, proof_lines
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import Action, Judge, ReadBrief, StepResult, TakeBack, WriteWitness
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages.authors import last_builder
from dev3d_desktop.engine.stages.hand_edits import with_hand_edits
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.tools.table import BUILDING
from dev3d_desktop.engine.turn import background
from dev3d_desktop.engine.turn.loop import take_turn
from dev3d_desktop.engine.turn.spec import Section, TurnSpec
from dev3d_desktop.workspace.evidence.kinds import is_test_file, related_tests

OLD_FAILURES_READ = 40
EXAMPLE_LINES = 25


def next_for_a_verdict(state: RunState) -> Action | None:
    """None once a verdict holds."""
    if not state.verdict_holds:
        return Judge()
    if _witness_did_harm(state):
        return TakeBack()
    if state.verdict.acceptable and state.verdict.old_failures and not state.finished(ReadBrief):
        return ReadBrief()
    return None


def next_for_a_witness(state: RunState) -> Action | None:
    """For an acceptable change. QA, if it is still to come, has the first try."""
    verdict = state.verdict
    is_owed = verdict.evidence in ("unbroken", "untested") and verdict.changes_code and not verdict.was_declined
    is_only_an_update = bool(state.follow_ups) and not state.follow_ups[-1].follow_up
    if not is_owed or is_only_an_update or state.finished(WriteWitness) or state.stages.get("test") == "waiting":
        return None
    builder = last_builder(state)
    return WriteWitness(employee=builder.employee, follows=builder.last_turn) if builder.last_turn else None


def facts_for_a_colleague(state: RunState) -> str:
    return "\n".join(["## What the engine's own experiments show", state.verdict.summary, *proof_lines(state.verdict)])


async def judge(step: StepContext) -> StepResult:
    return StepResult(verdict=await step.checker.judge(step.tree))


async def read_brief(step: StepContext) -> StepResult:
    """A model's reading can only make a verdict stricter, so one that fails, or cannot be trusted, costs nothing."""
    if await _was_built_by_a_tiny_model(step):
        return StepResult()
    failing = step.state.verdict.old_failures[:OLD_FAILURES_READ]
    question = prompt("which_tests", tests=bullets(failing))
    turn = step.turn(last_builder(step.state).employee, "intake", "weighing the old failures", question)
    try:
        reply = await take_turn(step.run, replace(turn, prompt="read_brief"))
    except Failed:
        return StepResult()
    named = {line.strip(" -*`") for line in reply.text.splitlines()}
    return StepResult(tests=tuple(name for name in failing if name in named))


async def write_witness(step: StepContext, action: WriteWitness) -> None:
    verdict = step.state.verdict
    files = await step.run.copies.files_of(step.tree)
    tests = [test for path in verdict.changed for test in related_tests(path, files)]
    if await _was_built_by_a_tiny_model(step):
        turn = await _turn_for_a_tiny_model(step, action, tests or [file for file in files if is_test_file(file)])
    else:
        request = [prompt("no_witness"), *proof_lines(verdict)]
        if tests:
            request.append(prompt("concerned_tests", tests=listed(tests)))
        turn = step.turn(action.employee, "build", "writing a test that proves it", "\n".join(["## Now", *request]))
        turn = replace(turn, tools=BUILDING, follows=action.follows, revisions=1)
    try:
        await take_turn(step.run, turn)
    except Failed:  # the change stands without one, and whatever the turn left is judged
        return


async def take_back(step: StepContext) -> StepResult:
    written = step.state.finished(WriteWitness)[-1]
    names = listed(each.name for each in step.state.verdict.failures) or listed(step.state.verdict.changed_tests)
    remark = f"An attempt to add a test was taken back, because it left these failing or changed: {names}."
    return StepResult(tree=await with_hand_edits(step.run, written.tree, since=written.number), remark=remark)


def _witness_did_harm(state: RunState) -> bool:
    """Asking for a test must not cost the user a change that was acceptable without it."""
    edits = [step for step in state.current_steps if step.edits_main_copy or isinstance(step.action, TakeBack)]
    if not edits or not isinstance(edits[-1].action, WriteWitness):
        return False
    verdicts = [step for step in state.finished(Judge) if step.number > edits[-1].number]
    return len(verdicts) == 1 and state.verdict.evidence in (None, "tests-changed")


async def _was_built_by_a_tiny_model(step: StepContext) -> bool:
    steps = [each for each in step.state.steps if each.edits_main_copy and each is not step.step]
    turns = [step.state.turns[each.turn_id] for each in steps if each.turn_id in step.state.turns]
    return bool(turns) and await step.is_tiny(turns[-1].model)


async def _turn_for_a_tiny_model(step: StepContext, action: WriteWitness, tests: list[str]) -> TurnSpec:
    """It gets a fresh conversation, one example to imitate and a new file to write, and may change nothing else."""
    state = step.state
    source = next((path for path in state.verdict.changed if not is_test_file(path)), "")
    suffix = PurePosixPath(source).suffix
    example = next((path for path in tests if path.endswith(suffix) and "test" in PurePosixPath(path).name), "")
    text = (await asyncio.to_thread(step.run.copies.trees.texts, step.tree, [example])).get(example, "")
    like = PurePosixPath(example or f"test_{PurePosixPath(source).name}")
    path = like.with_name(re.sub(r"(?<=^test[_-])|^(?!test)", "change_", like.name, count=1)).as_posix()
    sections = [
        Section("example", f"How {example} starts", "\n".join(text.splitlines()[:EXAMPLE_LINES])),
        await background.diff(step.run, step.tree, context_lines=3),
    ]
    turn = step.turn(action.employee, "test", "writing a test that proves it")
    advice = prompt("reply_with_test")
    return replace(turn, sections=sections, tools=BUILDING, prompt="tiny_witness", advice=advice, new_file=path)
