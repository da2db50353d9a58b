"""Which function carries out each kind of action."""

from typing import assert_never

from dev3d_desktop.domain import steps
from dev3d_desktop.engine.stages import (
    attempts,
    building,
    follow_up,
    intake,
    meetings,
    merging,
    proving,
    repairs,
    review,
    staffing,
    tasks,
    testing,
)
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.stages.table import STAGE_LOGIC


async def perform(step: StepContext) -> steps.StepResult | None:  # noqa: C901 (one flat case for each action)
    """Raises `Failed` if the step fails. A result that names a tree replaces the files that the step worked from."""
    match action := step.step.action:
        case steps.ChoosePipeline():
            await staffing.choose_pipeline(step)
        case steps.Lead():
            lead = STAGE_LOGIC[step.stage.kind].lead
            assert lead
            await lead(step)
        case steps.AskUser():
            await intake.ask_user(step, action)
        case steps.Speak():
            await meetings.speak(step, action)
        case steps.ChooseAttempt():
            return await attempts.choose_attempt(step)
        case steps.Build():
            await attempts.build(step, action)
        case steps.BuildTask():
            await tasks.build_task(step, action)
        case steps.HandOn():
            await building.hand_on(step)
        case steps.Merge():
            return await merging.merge(step, action)
        case steps.Resolve():
            return await merging.resolve(step, action)
        case steps.Judge():
            return await proving.judge(step)
        case steps.ReadBrief():
            return await proving.read_brief(step)
        case steps.WriteWitness():
            await proving.write_witness(step, action)
        case steps.TakeBack():
            return await proving.take_back(step)
        case steps.Repair():
            await repairs.repair(step, action)
        case steps.Review():
            return await review.review(step)
        case steps.AnswerReview():
            await review.answer_review(step, action)
        case steps.WriteTests():
            return await testing.write_tests(step)
        case steps.FollowUp():
            await follow_up.work_on(step, action)
        case steps.AnswerFollowUp():
            await follow_up.answer_follow_up(step)
        case steps.MoveOnto():
            return await follow_up.move_onto(step, action)
        case steps.MoveBack():
            return await follow_up.move_back(step)
        case steps.HandEdit():
            raise AssertionError("a hand edit is logged whole, and is never open")
        case _:
            assert_never(action)
    return None
