"""What each kind of stage does. A new stage needs a row here, its facts in `domain/stages.py`, and a prompt."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.stages import StageKind
from dev3d_desktop.domain.steps import Action
from dev3d_desktop.engine.stages import building, intake, meetings, merging, planning, report, review, testing
from dev3d_desktop.engine.stages.step_context import StepContext


@dataclass(frozen=True)
class StageLogic:
    """How a stage moves forward. Only `lead` may do I/O: the others are pure functions of the run's state."""

    next_action: Callable[[RunState, Stage], Action | None]
    """None if the stage has nothing more to start. It raises `Failed` if the stage has failed."""
    lead: Callable[[StepContext], Awaitable[None]] | None = None
    """Carries out the stage's `Lead` step, if it has one."""
    why_skipped: Callable[[RunState], str] = lambda _: ""
    is_outdated: Callable[[RunState], bool] = lambda _: False
    """Whether a stage that is done must be gone through again."""


STAGE_LOGIC: dict[StageKind, StageLogic] = {
    "intake": StageLogic(intake.next_action, intake.take_in),
    "plan": StageLogic(planning.lead_once, planning.plan),
    "research": StageLogic(planning.lead_once, planning.research, why_skipped=planning.why_no_research),
    "debate": StageLogic(meetings.next_action, meetings.rule),
    "workshop": StageLogic(meetings.next_action, meetings.rule),
    "design": StageLogic(planning.lead_once, planning.design, why_skipped=planning.why_no_design),
    "architect": StageLogic(planning.lead_once, planning.architect),
    "build": StageLogic(building.next_action),
    "integrate": StageLogic(merging.next_action),
    "review": StageLogic(review.next_action, is_outdated=review.is_outdated),
    "test": StageLogic(testing.next_action),
    "report": StageLogic(report.next_action, report.report),
}
