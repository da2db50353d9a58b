"""Decides what a run does next. This is a pure function of its state, so a resumed run decides as it would have."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Stage
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.stages import STAGES, StageKind
from dev3d_desktop.domain.steps import MAIN_COPY, Action, ChoosePipeline, Review, Step, StepResult, TakeBack
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.stages import attempts, follow_up, proving, repairs, review, staffing
from dev3d_desktop.engine.stages.table import STAGE_LOGIC


def next_events(state: RunState) -> list[ev.Event]:
    """What to log next: the start of a step, the start or end of a stage, or the run's outcome.

    Empty if the run must first wait for its open steps.
    """
    for step in state.open_steps:
        if _has_lost_its_verdict(state, step):
            return [ev.StepFinished(step=step.number, status="dropped", result=StepResult(tree=state.tree))]
        if not step.action.task:
            return []
    if staffing.needs_a_choice(state):
        return [start_of(state, None, ChoosePipeline())]
    try:
        return _next_in_pipeline(state)
    except Failed as failure:
        old_failures = state.verdict.old_failures if state.verdict_holds else ()
        return [ev.RunFinished(status="failed", summary=str(failure), old_failures=old_failures)]


def start_of(state: RunState, stage: StageKind | None, action: Action) -> ev.StepStarted:
    number = len(state.steps) + 1
    tree = state.tree_of(action.task)
    return ev.StepStarted(step=number, stage=stage, action=action, tree=tree, turn_id=f"step-{number}")


def _has_lost_its_verdict(state: RunState, step: Step[Action]) -> bool:
    """A review, say, whose files or check changed while the run was paused. A step with work to lose goes on."""
    only_reads = step.copy_name == MAIN_COPY and not step.edits_main_copy
    return only_reads and step.had_verdict and not state.verdict_holds


def _next_in_pipeline(state: RunState) -> list[ev.Event]:
    if state.follow_ups and (action := follow_up.next_action(state)):
        return [start_of(state, None, action)]
    _raise_if_a_step_failed(state, None)
    for stage in state.pipeline.stages:
        if stage.kind in state.stage_failures and not stage.optional:
            raise Failed(state.stage_failures[stage.kind])
    stage_due = _stage_due(state)
    if stage_due and state.stages[stage_due.kind] == "running":
        return _next_in_stage(state, stage_due)
    if answer := attempts.answer(state) or follow_up.answer(state):
        return [ev.RunFinished(status="done", summary=answer)]
    if _is_built(state) and (action := repairs.next_action(state) or proving.next_for_a_witness(state)):
        return [start_of(state, None, action)]
    if not stage_due:
        return [_outcome(state)]
    if reason := STAGE_LOGIC[stage_due.kind].why_skipped(state):
        return [ev.StageFinished(stage=stage_due.kind, status="skipped", note=reason)]
    return [ev.StageStarted(stage=stage_due.kind)]


def _stage_due(state: RunState) -> Stage | None:
    """The stage that is under way, or else the first that is not yet passed. The last stage waits for all others."""
    due = [stage for stage in state.pipeline.stages if _is_due(state, stage.kind)]
    for stage in due:
        if state.stages[stage.kind] == "running" and not STAGES[stage.kind].must_be_last:
            return stage
    return next(iter(due), None)


def _is_due(state: RunState, kind: StageKind) -> bool:
    if state.follow_ups and not STAGES[kind].is_gate:
        return False
    if state.stages[kind] == "done":
        return STAGE_LOGIC[kind].is_outdated(state)
    return state.stages[kind] in ("waiting", "running")


def _next_in_stage(state: RunState, stage: Stage) -> list[ev.Event]:
    try:
        if stage.kind != "build":  # it has its own ways on from a failed step
            _raise_if_a_step_failed(state, stage.kind)
        if action := STAGE_LOGIC[stage.kind].next_action(state, stage):
            return [start_of(state, stage.kind, action)]
        if state.open_steps:
            return []
        finished = ev.StageFinished(stage=stage.kind, status="done")
    except Failed as failure:
        finished = ev.StageFinished(stage=stage.kind, status="failed", note=str(failure))
    if state.meeting:
        return [ev.MeetingChanged(participants=()), finished]
    return [finished]


def _raise_if_a_step_failed(state: RunState, stage: StageKind | None) -> None:
    for step in reversed(state.current_steps):
        if step.stage == stage and step.status == "failed":
            raise Failed(step.result.failure)


def _is_built(state: RunState) -> bool:
    """Whether there is a whole change, which must have an acceptable verdict before the run goes any further."""
    if state.follow_ups:
        return follow_up.changes_files(state)
    return state.stages.get("build") == "done" and state.stages.get("integrate", "done") == "done"


def _outcome(state: RunState) -> ev.RunFinished:
    if not _is_built(state):
        texts = [handoff.text for handoff in state.handoffs.values()]
        return ev.RunFinished(status="done", summary=texts[-1] if texts else "Nothing was handed back.")
    return ev.RunFinished.of(state.verdict, list(filter(None, _remarks(state))))


def _remarks(state: RunState) -> list[str]:
    remarks = [f"The optional {kind} stage failed." for kind in state.stage_failures]
    remarks += [step.result.remark for step in state.finished(TakeBack)]
    if rounds := state.finished(Review):
        remarks.append(rounds[-1].result.remark)
    elif state.stages.get("review") == "done" and not review.approval_holds(state):
        remarks.append("The change was not reviewed as it now stands.")
    return remarks
