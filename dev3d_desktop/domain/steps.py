"""A run is an ordered list of steps. An action says what a step is to do, and a result says what came of it.

Actions and results are stored, so a new field needs a default.
"""

from dataclasses import dataclass, field
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import Field

from dev3d_desktop.domain.base import Frozen
from dev3d_desktop.domain.checks import Verdict
from dev3d_desktop.domain.stages import StageKind

MAIN_COPY = "main"


class BaseAction(Frozen):
    """What every action has."""

    task: str = ""
    """The task of the technical plan whose files it works on. If empty, it works on the run's own files.

    Steps on different tasks run at the same time. Any other step runs alone.
    """


class EditingAction(BaseAction):
    """A turn that edits its copy. Whatever the copy then holds is the step's work, even if the turn failed."""

    employee: str
    follows: str = ""
    """The earlier turn whose conversation it carries on."""


class ChoosePipeline(BaseAction):
    """Settles which pipeline the run follows from here."""

    kind: Literal["choose_pipeline"] = "choose_pipeline"


class Lead(BaseAction):
    """The stage's first owner takes the turn whose result the stage hands on."""

    kind: Literal["lead"] = "lead"


class AskUser(BaseAction):
    """Puts intake's question to the user."""

    kind: Literal["ask_user"] = "ask_user"
    question: str


class Speak(BaseAction):
    """One remark in a meeting."""

    kind: Literal["speak"] = "speak"
    employee: str


class ChooseAttempt(BaseAction):
    """Decides how a lone engineer's next attempt starts, and whether there is one."""

    kind: Literal["choose_attempt"] = "choose_attempt"


class Build(EditingAction):
    """One attempt at the whole change by a lone engineer."""

    kind: Literal["build"] = "build"
    way: Literal["first", "repair", "afresh", "next_rung"]
    """A repair goes on from the last attempt. `afresh` and `next_rung` start clean: the same model, or another."""


class BuildTask(EditingAction):
    """Builds one task of the technical plan."""

    kind: Literal["build_task"] = "build_task"


class HandOn(BaseAction):
    """Passes what the builders said to the next stage."""

    kind: Literal["hand_on"] = "hand_on"


class Merge(BaseAction):
    """Merges finished tasks in order, and stops at the first conflict. A task gets only those that it waits for."""

    kind: Literal["merge"] = "merge"
    after: str = ""
    """The task at which the last merge stopped."""


class Resolve(EditingAction):
    """Resolves the conflicts that a merge left."""

    kind: Literal["resolve"] = "resolve"
    conflicts: tuple[str, ...]
    with_task: str = ""
    """The task whose work conflicted. If empty, it was the user's newer files."""


class Judge(BaseAction):
    """Runs the project's checks on the change, and gives a verdict."""

    kind: Literal["judge"] = "judge"


class ReadBrief(BaseAction):
    """A model says which of the tests that already failed the brief is about."""

    kind: Literal["read_brief"] = "read_brief"


class WriteWitness(EditingAction):
    """The builder is asked once more for a test that fails without the change."""

    kind: Literal["write_witness"] = "write_witness"


class TakeBack(BaseAction):
    """Takes back a `WriteWitness` that left the change worse than it was."""

    kind: Literal["take_back"] = "take_back"


class Repair(EditingAction):
    """Fixes what the newest verdict found."""

    kind: Literal["repair"] = "repair"


class Review(BaseAction):
    """One round of review."""

    kind: Literal["review"] = "review"


class AnswerReview(EditingAction):
    """An author fixes the findings on their files, or says why they are mistaken."""

    kind: Literal["answer_review"] = "answer_review"


class WriteTests(BaseAction):
    """QA writes tests in a copy of its own. Only the tests join the change."""

    kind: Literal["write_tests"] = "write_tests"


class FollowUp(EditingAction):
    """The last engineer works on the user's follow-up."""

    kind: Literal["follow_up"] = "follow_up"


class AnswerFollowUp(BaseAction):
    """Answers a follow-up to a run that changes no files."""

    kind: Literal["answer_follow_up"] = "answer_follow_up"


class MoveOnto(BaseAction):
    """Moves the change onto the user's newer files."""

    kind: Literal["move_onto"] = "move_onto"
    old_base: str


class MoveBack(BaseAction):
    """Takes back a `MoveOnto` whose conflicts were not resolved."""

    kind: Literal["move_back"] = "move_back"


class HandEdit(BaseAction):
    """What the user changed in the run's copy."""

    kind: Literal["hand_edit"] = "hand_edit"


Action = Annotated[
    ChoosePipeline | Lead | AskUser | Speak | ChooseAttempt | Build | BuildTask | HandOn | Merge | Resolve
    | Judge | ReadBrief | WriteWitness | TakeBack | Repair | Review | AnswerReview | WriteTests
    | FollowUp | AnswerFollowUp | MoveOnto | MoveBack | HandEdit,
    Field(discriminator="kind"),
]  # fmt: skip


class StepResult(Frozen):
    """What a step decided or produced. A turn's words and hand-off are in the turn's own events."""

    tree: str = ""
    """The files as the step left them."""
    files: tuple[str, ...] = ()
    """The paths that it changed."""
    failure: str = ""
    """Why it failed, in words for the user."""
    verdict: Verdict | None = None
    tests: tuple[str, ...] = ()
    """Old failures that the brief was read as being about."""
    next_attempt: Build | None = None
    conflicts: tuple[str, ...] = ()
    """The files that still hold conflict markers."""
    stopped_at: str = ""
    """The task whose merge conflicted."""
    findings: dict[str, tuple[str, ...]] = {}
    """By author: what a review wants fixed. A review that is done and has none approves."""
    remark: str = ""
    """A sentence for the run's summary."""


StepStatus = Literal["open", "done", "failed", "dropped"]
"""A step is dropped, unfinished, when the verdict that it was working from stops holding."""
AnyAction = TypeVar("AnyAction", bound=BaseAction, covariant=True)


@dataclass
class Step(Generic[AnyAction]):
    """One step of a run, as its events have it so far."""

    number: int
    stage: StageKind | None
    action: AnyAction
    tree: str
    """The files that it started from."""
    turn_id: str
    """The id of its turn, if it takes one."""
    had_verdict: bool
    """Whether a verdict held when it started."""
    status: StepStatus = "open"
    result: StepResult = field(default_factory=StepResult)

    @property
    def copy_name(self) -> str:
        if self.action.task:
            return f"task-{self.action.task}"
        if isinstance(self.action, WriteTests):
            return f"qa-{self.number}"
        return MAIN_COPY

    @property
    def edits_main_copy(self) -> bool:
        return isinstance(self.action, EditingAction) and self.copy_name == MAIN_COPY
