"""Everything that happens, as types. The log stores `Event`s; `Live` ones are only shown.

A stored event must stay readable. A new field with a default needs nothing more, nor does retiring a field. Any other
change needs a new format: see `store/event_log.py`.
"""

import time
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from dev3d_desktop.domain.base import Frozen
from dev3d_desktop.domain.chat import Progress, ToolCall, Usage
from dev3d_desktop.domain.checks import Check, CheckResult, Evidence, Verdict
from dev3d_desktop.domain.company import Pipeline
from dev3d_desktop.domain.remedies import Remedy
from dev3d_desktop.domain.routes import Basis, Catalog, EditStyle, Route, TaskClass
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.domain.stages import StageKind, TurnKind
from dev3d_desktop.domain.steps import Action, StepResult

RunStatus = Literal["queued", "running", "paused", "done", "failed", "cancelled"]
NudgeCause = Literal["invalid", "loop", "cut_off", "wrap_up", "steer", "no_answer", "unfinished_thought", "overthought"]
Signal = Literal["check", "review", "handoff", "applied", "tools", "blocks"]
"""The last two say whether asking for edits in that style worked, and are no part of a rating."""
WaitsFor = Literal["", "approval", "answer", "server", "budget", "environment", "limit"]


class Stamped(Frozen):
    """The base of every event."""

    run_id: str = ""
    """A run, or a direct thread. Filled in when the event is recorded."""
    at: float = Field(default_factory=time.time)


class InTurn(Stamped):
    """The base of the events that belong to one employee's turn."""

    turn_id: str
    employee: str


class RunStarted(Stamped):
    """The user gave a brief. It is the first event of every run."""

    type: Literal["run.started"] = "run.started"
    project: str
    brief: str
    options: RunOptions
    demo: bool = False


class RunResumed(Stamped):
    """A stopped run goes on: from where it was, with a follow-up, or onto newer files."""

    type: Literal["run.resumed"] = "run.resumed"
    options: RunOptions
    follow_up: str = ""
    onto: str = ""
    """A newer snapshot of the user's files, to move the change onto."""


class MessageSent(Stamped):
    """The user wrote in an employee's direct thread."""

    type: Literal["thread.message"] = "thread.message"
    project: str
    employee: str
    text: str
    options: RunOptions
    turn_id: str
    """The turn that replies."""
    demo: bool = False


class RunSteered(Stamped):
    """The user left a note for the rest of the run."""

    type: Literal["run.steered"] = "run.steered"
    note: str


class Warned(Stamped):
    """Something that the user asked for was not done, and the work goes on without it."""

    type: Literal["run.warned"] = "run.warned"
    text: str


class RunFinished(Stamped):
    """A run, or a thread's reply, has stopped. A run can stop more than once, and the last of these counts."""

    type: Literal["run.finished"] = "run.finished"
    status: Literal["paused", "done", "failed", "cancelled"]
    verified: bool = False
    spent_usd: float = 0
    spent_is_estimate: bool = False
    summary: str
    waits_for: WaitsFor = ""
    remedy: Remedy | None = None
    files: tuple[str, ...] = ()
    evidence: Evidence | None = None
    """For a change that is done. One that is `verified` without it dates from when that meant only a passing check."""
    witnesses: tuple[str, ...] = ()
    old_failures: tuple[str, ...] = ()
    altered_checks: tuple[str, ...] = ()
    """The tests and check settings whose edits wait for the user to accept them."""

    @classmethod
    def of(cls, verdict: Verdict, remarks: Sequence[str] = ()) -> "RunFinished":
        """For an acceptable verdict."""
        return cls(
            status="done",
            verified=verdict.evidence == "verified",
            summary=" ".join([verdict.summary, *remarks]),
            evidence=verdict.evidence,
            witnesses=tuple(each.name for each in verdict.witnesses),
            old_failures=verdict.old_failures,
            altered_checks=tuple(verdict.changed_tests),
        )

    @property
    def answered_only(self) -> bool:
        """A run that was meant to change files is never done with an empty change."""
        return self.status == "done" and not self.files


class Attributes(Frozen):
    """Of a file or folder, as `stat` gives them."""

    mode: int
    owner: int
    group: int


class ChangeMoved(Stamped):
    """The user applied, undid, committed or discarded the run's change."""

    type: Literal["change.moved"] = "change.moved"
    action: Literal["applying", "applied", "undoing", "undone", "abandoned", "branched", "discarded"]
    """The intent is logged before the first write, so that the next start can finish what a crash interrupted."""
    files: tuple[str, ...] = ()
    before: str = ""
    after: str = ""
    branch: str = ""
    source: str = ""
    """The run's base with as much of its change as has now been applied."""
    found: dict[str, Attributes] = {}
    """By path, as they were beforehand, so that they can be put back."""


class PipelinesStored(Stamped):
    """The run's own record of its pipeline and of that pipeline's choices, which their files no longer affect."""

    type: Literal["pipelines.stored"] = "pipelines.stored"
    pipelines: tuple[Pipeline, ...]


class PipelineChosen(Stamped):
    """The run follows this pipeline from here on."""

    type: Literal["pipeline.chosen"] = "pipeline.chosen"
    pipeline: str
    stages: tuple[StageKind, ...]
    reason: str = ""
    may_be_question: bool = False
    """Intake read the brief as a question, so an engineer who changes nothing has answered it."""


class StageStarted(Stamped):
    """The run has entered a stage, or gone back to one."""

    type: Literal["stage.started"] = "stage.started"
    stage: StageKind


class StageFinished(Stamped):
    """The run has left a stage."""

    type: Literal["stage.finished"] = "stage.finished"
    stage: StageKind
    status: Literal["done", "skipped", "failed"]
    note: str = ""


class StepStarted(Stamped):
    """The run is to take this step. Until it is finished, resuming goes back into it."""

    type: Literal["step.started"] = "step.started"
    step: int
    """Its number, counted from 1."""
    stage: StageKind | None = None
    action: Action
    tree: str
    """The files that it starts from."""
    turn_id: str = ""


class StepFinished(Stamped):
    """A step has ended, and is never entered again."""

    type: Literal["step.finished"] = "step.finished"
    step: int
    status: Literal["done", "failed", "dropped"]
    result: StepResult


class RoutingDecision(InTurn):
    """The router chose a turn's model. A turn can be routed again if that model fails it."""

    type: Literal["routing.decision"] = "routing.decision"
    route: Route
    basis: Basis | None = None
    skills: tuple[str, ...] = ()
    """Each skill in the turn's context, with why it was chosen."""


class TurnStarted(InTurn):
    """An employee begins a turn, with exactly this system prompt and opening message."""

    type: Literal["turn.started"] = "turn.started"
    stage: TurnKind
    purpose: str
    route: Route
    system: str
    prompt: str
    follows: str = ""
    """The turn whose conversation this one carries on."""
    edits: EditStyle | None = None
    words_heard: int = 0
    """How many of the things that the user has said are in its prompt."""


class CallReserved(InTurn):
    """A call is about to be sent. Until it is settled, its worst case counts as spent."""

    type: Literal["call.reserved"] = "call.reserved"
    stage: TurnKind
    model: str
    usd: float


class ModelReplied(InTurn):
    """A model call was answered and paid for. It is never made again."""

    type: Literal["model.replied"] = "model.replied"
    model: str
    text: str = ""
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    cut_off: bool = False
    echo: str = ""
    usage: Usage
    cost_usd: float = 0
    seconds: float = 0
    aside: bool = False
    """A summary written to fit the window: paid for, but no part of the conversation."""
    window: int = 0
    """The size of the context window that it was written in."""
    tokens_read_per_s: float | None = None
    """Measured only where the server is unlikely to have had the prompt in its cache."""

    @property
    def cost_is_estimate(self) -> bool:
        return self.cost_usd > 0 and self.usage.estimated


class CodeTaken(InTurn):
    """The engine read the code blocks of the newest reply as these calls."""

    type: Literal["code.taken"] = "code.taken"
    calls: tuple[ToolCall, ...]


class ModelFailed(InTurn):
    """A model call gave no usable reply."""

    type: Literal["model.failed"] = "model.failed"
    model: str
    error: str
    cost_usd: float = 0
    usage: Usage | None = None
    """Without it, any cost is the call's worst case."""
    against_uptime: bool = False
    retry_in_s: float | None = None

    @property
    def cost_is_estimate(self) -> bool:
        return self.cost_usd > 0 and not self.usage


class ToolStarted(InTurn):
    """A tool call has its approval, and is about to run."""

    type: Literal["tool.started"] = "tool.started"
    call_id: str
    tool: str
    activity: str
    digest: str = ""
    """The file before an edit. After a crash it tells whether the edit landed."""


class ToolFinished(InTurn):
    """A tool call's result, as the model is shown it."""

    type: Literal["tool.finished"] = "tool.finished"
    call_id: str
    tool: str
    activity: str
    ok: bool
    output: str


class TurnNudged(InTurn):
    """The engine, or the user through it, spoke to the model in the middle of a turn."""

    type: Literal["turn.nudged"] = "turn.nudged"
    cause: NudgeCause
    text: str
    words_heard: int | None = None
    """If it passes on the user's words: how many of them the turn has now heard."""


class ContextShrunk(InTurn):
    """A turn's older messages were cut or summarised to fit the context window."""

    type: Literal["context.shrunk"] = "context.shrunk"
    keep: int
    """How many of the newest messages stay whole."""
    opening: str = ""
    """Replaces all older messages. If empty, they stay and only their bulk is dropped."""


class TurnFinished(InTurn):
    """A turn has ended. `data` is its hand-off, if it was asked for one."""

    type: Literal["turn.finished"] = "turn.finished"
    stage: TurnKind
    purpose: str
    route: Route
    status: Literal["done", "failed", "cancelled"]
    text: str
    data: dict[str, Any] | None = None
    served_by: str
    attempts: tuple[str, ...] = ()
    tokens: int = 0
    cost_usd: float = 0
    cost_is_estimate: bool = False
    seconds: float = 0


class TurnJudged(InTurn):
    """Evidence of how good a turn's work was. Ratings learn from nothing else."""

    type: Literal["turn.judged"] = "turn.judged"
    model: str
    task_class: TaskClass
    signal: Signal
    success: bool
    cost_usd: float = 0


class MeetingChanged(Stamped):
    """A meeting has begun or ended."""

    type: Literal["meeting.changed"] = "meeting.changed"
    participants: tuple[str, ...]
    """Empty when the meeting ends."""


class Speech(InTurn):
    """Someone spoke in a meeting."""

    type: Literal["speech"] = "speech"
    audience: tuple[str, ...]
    text: str


class HandedOff(Stamped):
    """A stage passed its result on. `name` is the stage's kind."""

    type: Literal["handoff"] = "handoff"
    name: str
    employee: str
    to: tuple[str, ...]
    text: str


class Asked(Stamped):
    """Work waits for the user: to allow `subject`, or to answer it."""

    type: Literal["user.asked"] = "user.asked"
    key: str
    employee: str
    kind: Literal["approval", "question"]
    title: str
    subject: str
    can_remember: bool = False


class Answered(Stamped):
    """The user replied to an `Asked` event."""

    type: Literal["user.answered"] = "user.answered"
    key: str
    answer: str
    """For an approval, `yes`, `no`, or `always` where it can be remembered for the project."""


class WorkSaved(Stamped):
    """A snapshot was taken outside any step's result."""

    type: Literal["work.saved"] = "work.saved"
    key: Literal["base", "head", "accepted"]
    """The user's files; the run's, unfinished work included; or those whose edits to tests the user accepted."""
    tree: str


class LadderPlanned(Stamped):
    """The models that a lone engineer's attempts will go to, in order."""

    type: Literal["ladder.planned"] = "ladder.planned"
    rungs: tuple[str, ...]
    """Empty when the router's own choice goes first."""
    reason: str = ""


class CheckChosen(Stamped):
    """The checks that the change will be judged by."""

    type: Literal["check.chosen"] = "check.chosen"
    checks: tuple[Check, ...]
    source: Literal["given", "floor", "detected"]
    usual_seconds: float = 0
    """How long they took in the project's last run, if that is known."""


class CheckStarted(Stamped):
    """A check began to run. A baseline runs on the unchanged files."""

    type: Literal["check.started"] = "check.started"
    check: Check
    baseline: bool


class CheckFinished(Stamped):
    """A check has run on a tree."""

    type: Literal["check.finished"] = "check.finished"
    baseline: bool
    tree: str
    result: CheckResult
    crossed: Literal["old code", "old tests"] | None = None
    """The new tests were run on the old code, or the old tests on the new."""

    @property
    def is_on_old_code(self) -> bool:
        """Where a failure is no bad news."""
        return self.baseline or self.crossed == "old code"


Event = (
    RunStarted | RunResumed | MessageSent | RunSteered | Warned | RunFinished | ChangeMoved
    | PipelinesStored | PipelineChosen | StageStarted | StageFinished | StepStarted | StepFinished
    | RoutingDecision | TurnStarted | CallReserved | ModelReplied | CodeTaken | ModelFailed
    | ToolStarted | ToolFinished | TurnNudged | ContextShrunk | TurnFinished | TurnJudged
    | MeetingChanged | Speech | HandedOff | Asked | Answered
    | WorkSaved | LadderPlanned | CheckChosen | CheckStarted | CheckFinished
)  # fmt: skip


class Streamed(InTurn):
    """A piece of a reply, or what the call is waiting for."""

    type: Literal["streamed"] = "streamed"
    kind: Progress
    text: str


class CheckOutput(Stamped):
    """A piece of a running check's output."""

    type: Literal["check.output"] = "check.output"
    text: str


class CatalogChanged(Stamped):
    """A model server, or one of its models, has come or gone."""

    type: Literal["catalog.changed"] = "catalog.changed"
    catalog: Catalog


Live = Streamed | CheckOutput | CatalogChanged
