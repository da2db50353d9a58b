"""Chooses the run's pipeline, and so how many people a brief gets, when the one that was asked for leaves that open."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Pipeline
from dev3d_desktop.domain.handoffs import Triage
from dev3d_desktop.domain.intent import asks_for_a_change, is_question
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.stages import StageKind
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.stages.step_context import StepContext
from dev3d_desktop.engine.tools.colleagues import CALL_COMPANY
from dev3d_desktop.engine.turn.dispatch import catalog_of
from dev3d_desktop.engine.turn.mentions import mention_warnings


def needs_a_choice(state: RunState) -> bool:
    if not state.chosen:
        return True
    if state.follow_ups or state.open_steps:
        return False
    if state.pipeline.choices:
        return state.stages["intake"] in ("done", "failed")
    return _started_without_intake(state) and _company_was_called(state)


def may_call_company(state: RunState) -> bool:
    return _started_without_intake(state) and bool(_teams(state))


def choices(state: RunState) -> list[Pipeline]:
    """What intake may pick from."""
    if _company_was_called(state):
        return _teams(state)
    return [each for each in state.pipelines.values() if each.id in state.pipeline.choices]


async def choose_pipeline(step: StepContext) -> None:
    state = step.state
    if not state.chosen:
        step.closing_events += await mention_warnings(step.run, state.brief, state.base)
        chosen = await _first_choice(step.run)
    elif state.pipeline.choices:
        chosen = _choice_after_intake(state)
    else:
        chosen = _announcement(state.pipeline_asked_for, "the engineer called in the company")
    step.closing_events.append(chosen)


async def _first_choice(run: RunContext) -> ev.PipelineChosen:
    """The one-engineer pipeline if intake would only cost time, and otherwise the one that was asked for."""
    asked_for = run.state.pipeline_asked_for
    leanest = next(iter(_building_choices(run.state)), None)
    if not leanest or len(leanest.stages) > 1:
        return _announcement(asked_for)
    models = await _models_at_hand(run)
    if len(models) <= 1:
        return _announcement(leanest, "with one model, an engineer starts at once")
    if all(model.is_small for model in models):
        return _announcement(leanest, "with only small models, an engineer starts at once")
    return _announcement(asked_for)


def _choice_after_intake(state: RunState) -> ev.PipelineChosen:
    """Intake's choice, unless the job is too small for it, or the brief is no question after all."""
    triage = state.handoff_of("intake", Triage)
    proposed = state.pipelines[triage.pipeline] if triage else choices(state)[-1]
    leanest = next(iter(_building_choices(state)), proposed)
    chosen = proposed
    reason = triage.reason if triage else "intake failed"
    if proposed is not leanest and not _company_was_called(state):
        if not proposed.stage("build") and not is_question(state.brief):
            chosen = leanest
            reason = f"intake proposed {proposed.id}, but the brief may ask for a change"
        elif proposed.stage("build") and triage and triage.size == "small":
            chosen = leanest
            reason = f"intake proposed {proposed.id}, but a small job needs only one engineer"
    may_be_question = not proposed.stage("build") and not asks_for_a_change(state.brief)
    return _announcement(chosen, reason, ("intake",)).model_copy(update={"may_be_question": may_be_question})


def _announcement(pipeline: Pipeline, reason: str = "", passed: tuple[StageKind, ...] = ()) -> ev.PipelineChosen:
    kinds = tuple(dict.fromkeys([*passed, *(stage.kind for stage in pipeline.stages)]))
    return ev.PipelineChosen(pipeline=pipeline.id, stages=kinds, reason=reason)


def _started_without_intake(state: RunState) -> bool:
    return bool(state.pipeline_asked_for.choices) and "intake" not in state.stages


def _company_was_called(state: RunState) -> bool:
    return any(turn.finished and turn.succeeded_with(CALL_COMPANY.name) for turn in state.turns.values())


def _building_choices(state: RunState) -> list[Pipeline]:
    offered = state.pipeline_asked_for.choices
    return [each for each in state.pipelines.values() if each.id in offered and each.stage("build")]


def _teams(state: RunState) -> list[Pipeline]:
    """The choices that build with more than the fewest people."""
    return _building_choices(state)[1:]


async def _models_at_hand(run: RunContext) -> list[Model]:
    """Those that are only down count, so that the pipeline does not depend on a server's restart."""
    catalog = await catalog_of(run.services, demo=run.state.demo)
    options = run.state.options
    stays_here = run.floor.remote_for(options) == "never"
    present = [model for model in catalog.models if model.hindrance in (None, "down")]
    if options.model:
        return [model for model in present if model.id == options.model]
    return [model for model in present if not model.reserve and not (model.remote and stays_here)]
