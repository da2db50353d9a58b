"""The fold from a run's events to where it stands. The engine decides each step from this alone."""

from dataclasses import dataclass, field
from typing import Literal, TypeVar, cast

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.checks import Verdict
from dev3d_desktop.domain.company import Pipeline
from dev3d_desktop.domain.conversation_state import ConversationState, UserWords
from dev3d_desktop.domain.handoffs import Part
from dev3d_desktop.domain.stages import STAGES, StageKind
from dev3d_desktop.domain.steps import Action, BaseAction, Lead, Step

StageStatus = Literal["waiting", "running", "done", "skipped", "failed"]
SETTLED_MOVES = ("applied", "undone", "branched", "discarded")

Wanted = TypeVar("Wanted", bound=BaseAction)
Handoff = TypeVar("Handoff", bound=Part)


@dataclass
class RunState(ConversationState):
    """A brief on its way to a change: its pipeline, its steps, its files, and what became of the change."""

    brief: str = ""
    follow_ups: list[ev.RunResumed] = field(default_factory=list)
    """The follow-ups and updates that the user has asked for."""

    pipelines: dict[str, Pipeline] = field(default_factory=dict)
    """The pipeline that was asked for, then its choices, as they were when the run started."""
    chosen: ev.PipelineChosen | None = None
    stages: dict[StageKind, StageStatus] = field(default_factory=dict)
    stage_failures: dict[StageKind, str] = field(default_factory=dict)
    """Why each stage failed, since the newest follow-up."""
    handoffs: dict[str, ev.HandedOff] = field(default_factory=dict)
    """The newest from each stage."""
    meeting: tuple[str, ...] = ()
    ladder: ev.LadderPlanned | None = None

    steps: list[Step[Action]] = field(default_factory=list)
    current_steps: list[Step[Action]] = field(default_factory=list)
    """The steps since the newest follow-up or change of pipeline. The next step depends on these."""

    tree: str = ""
    """The run's files, as its finished steps left them."""
    task_trees: dict[str, str] = field(default_factory=dict)
    """The same for each task that is built apart."""
    head: str = ""
    """The run's files with any unfinished work in them. The main copy holds this, and the diff shows it."""
    head_changed_at: float = 0
    head_is_complete: bool = False
    """False if a step may have changed the main copy since `head` was logged, as after a kill."""

    check: ev.CheckChosen | None = None
    checks: list[ev.CheckFinished] = field(default_factory=list)
    verdict: Verdict = field(default_factory=Verdict)
    """The newest."""
    verdict_holds: bool = False
    """False once the files, the dependencies, the checks or the user's request may have changed."""
    accepted_tree: str = ""
    """The snapshot whose edits to tests the user has accepted, until they apply or update the change."""
    accepted_tests: set[str] = field(default_factory=set)

    moves: list[ev.ChangeMoved] = field(default_factory=list)
    applies: list[ev.ChangeMoved] = field(default_factory=list)
    """The applies that have not been undone."""

    @property
    def pipeline_id(self) -> str:
        return self.chosen.pipeline if self.chosen else ""

    @property
    def pipeline(self) -> Pipeline:
        """The one that the run follows now."""
        return self.pipelines[self.pipeline_id] if self.chosen else self.pipeline_asked_for

    @property
    def pipeline_asked_for(self) -> Pipeline:
        return next(iter(self.pipelines.values()))

    @property
    def open_steps(self) -> list[Step[Action]]:
        return [step for step in self.current_steps if step.status == "open"]

    @property
    def verified(self) -> bool:
        return bool(self.result and self.result.verified)

    @property
    def proof(self) -> Verdict | None:
        """The verdict on the files that the diff shows, if there is one."""
        return self.verdict if self.verdict_holds and self.head == self.tree else None

    @property
    def answered_only(self) -> bool:
        """Whether it is done and was never meant to change files, so that there is nothing to verify."""
        return bool(self.result and self.result.answered_only)

    @property
    def last_move(self) -> str:
        """Where the change stands: applied, partly applied, on a branch, undone or discarded; or empty."""
        move = next((move for move in reversed(self.moves) if move.action in SETTLED_MOVES), None)
        if move and move.action == "discarded":
            return move.action
        if self.applies:
            return "applied" if self.applies[-1].source == self.head else "partly applied"
        if not move or any(each.at > move.at for each in self.follow_ups):
            return ""
        return f"on branch {move.branch}" if move.action == "branched" else move.action

    def tree_of(self, task: str) -> str:
        """The files that a step on this task starts from."""
        return self.task_trees.get(task, self.tree)

    def finished(self, action: type[Wanted], stage: StageKind | None = None) -> list[Step[Wanted]]:
        """The current steps of this kind that are done or have failed, in one stage or in any."""
        found = [
            step
            for step in self.current_steps
            if isinstance(step.action, action) and step.status in ("done", "failed") and stage in (None, step.stage)
        ]
        return cast(list[Step[Wanted]], found)

    def reply_of(self, step: Step[BaseAction]) -> ev.TurnFinished:
        """How a finished step's turn ended."""
        finished = self.turns[step.turn_id].finished
        assert finished
        return finished

    def handoff_of(self, stage: StageKind, shape: type[Handoff]) -> Handoff | None:
        """What the stage's leader last handed on, as data."""
        for step in reversed(self.steps):
            if step.stage == stage and isinstance(step.action, Lead) and step.status == "done":
                return shape.model_validate(self.reply_of(step).data)
        return None

    def apply(self, event: ev.Event) -> None:
        super().apply(event)
        if not isinstance(event, ev.InTurn):
            self._apply_request(event)
            self._apply_progress(event)
            self._apply_files(event)

    def _apply_request(self, event: ev.Event) -> None:
        match event:
            case ev.RunStarted():
                self.project = event.project
                self.demo = event.demo
                self.brief = event.brief
                self.words.append(UserWords("brief", event.brief))
                self._begin_work(event.options)
            case ev.RunResumed():
                # A blanket approval does not outlast the command that gave it.
                self._begin_work(self.options.model_copy(update={"approve": None}).overridden_by(event.options))
                self.head_is_complete = False
                if event.follow_up or event.onto:
                    self._begin_follow_up(event)
            case ev.RunSteered():
                self.words.append(UserWords("note", event.note))
            case ev.RunFinished():
                self.meeting = ()
                self.head_is_complete = True

    def _begin_follow_up(self, event: ev.RunResumed) -> None:
        """It takes the pipeline's place, and starts from all that the copy holds."""
        self.follow_ups.append(event)
        self.current_steps = []
        self.stage_failures.clear()
        self.tree = self.head
        self.verdict_holds = False
        for kind, status in self.stages.items():
            if status == "running" or (status == "failed" and STAGES[kind].is_gate):
                self.stages[kind] = "waiting"
        if event.follow_up:
            self.words.append(UserWords("follow_up", event.follow_up))
        if event.onto:
            self.applies.clear()

    def _apply_progress(self, event: ev.Event) -> None:
        match event:
            case ev.PipelinesStored():
                self.pipelines = {pipeline.id: pipeline for pipeline in event.pipelines}
            case ev.PipelineChosen():
                self.chosen = event
                self.stages = {kind: self.stages.get(kind, "waiting") for kind in event.stages}
                self.current_steps = []
                self.ladder = None
            case ev.StageStarted():
                self._start_stage(event.stage)
            case ev.StageFinished():
                self.stages[event.stage] = event.status
                if event.status == "failed":
                    self.stage_failures[event.stage] = event.note
            case ev.StepStarted():
                self._start_step(event)
            case ev.StepFinished():
                self._finish_step(event)
            case ev.MeetingChanged():
                self.meeting = event.participants
            case ev.HandedOff():
                self.handoffs[event.name] = event
            case ev.LadderPlanned():
                self.ladder = event

    def _start_stage(self, started: StageKind) -> None:
        for kind, status in self.stages.items():
            if status == "running":  # the run has gone back to an earlier stage
                self.stages[kind] = "waiting"
        self.stages[started] = "running"

    def _start_step(self, event: ev.StepStarted) -> None:
        step = Step(event.step, event.stage, event.action, event.tree, event.turn_id, had_verdict=self.verdict_holds)
        self.steps.append(step)
        self.current_steps.append(step)
        if step.action.task:
            self.task_trees[step.action.task] = event.tree
        if step.edits_main_copy:
            self.head_is_complete = False

    def _finish_step(self, event: ev.StepFinished) -> None:
        step = self.steps[event.step - 1]
        step.status = event.status
        step.result = event.result
        if step.action.task:
            self.task_trees[step.action.task] = event.result.tree
            return
        # A turn that changed no file may still have installed a dependency.
        if step.edits_main_copy or event.result.tree != self.tree or event.result.tests:
            self.verdict_holds = False
        if event.result.verdict:
            self.verdict = event.result.verdict
            self.verdict_holds = True
        self.tree = event.result.tree
        self._set_head(event.result.tree, event.at)

    def _apply_files(self, event: ev.Event) -> None:
        match event:
            case ev.WorkSaved(key="base") if not self.tree:
                self.tree = event.tree
                self._set_head(event.tree, event.at)
            case ev.WorkSaved(key="base"):
                self.accepted_tree = ""
            case ev.WorkSaved(key="head"):
                self._set_head(event.tree, event.at)
                self.head_is_complete = True
            case ev.WorkSaved(key="accepted"):
                self.accepted_tree = event.tree
                self.accepted_tests.update(self.verdict.changed_tests)
            case ev.CheckChosen():
                self.check = event
                self.verdict_holds = False
            case ev.CheckFinished():
                self.checks.append(event)
            case ev.ChangeMoved():
                self.moves.append(event)
                if event.action == "applied":
                    self.applies.append(event)
                    self.accepted_tree = ""
                elif event.action == "undone":
                    del self.applies[-1:]

    def _set_head(self, tree: str, at: float) -> None:
        if tree != self.head:
            self.head = tree
            self.head_changed_at = at
