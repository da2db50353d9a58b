"""Decides how many people a brief gets, when its pipeline leaves that open."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.company import Pipeline
from dev3d_desktop.domain.handoffs import Triage
from dev3d_desktop.domain.intent import asks_for_a_change, is_question
from dev3d_desktop.domain.routes import Model
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.engine.dispatch import catalog_of
from dev3d_desktop.engine.job import CALL_COMPANY
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.stages.case import Case


def company_was_called(state: RunState) -> bool:
    return any(turn.finished and turn.succeeded_with(CALL_COMPANY) for turn in state.turns.values())


def choices(case: Case) -> list[Pipeline]:
    """What intake may pick from."""
    return teams(case) if company_was_called(case.run.state) else case.run.floor.choices(case.pipeline)


def teams(case: Case) -> list[Pipeline]:
    """The choices that build with more than the fewest people."""
    return _building(case)[1:]


def _building(case: Case) -> list[Pipeline]:
    return [each for each in case.run.floor.choices(case.pipeline) if each.stage("build")]


async def direct_start(case: Case) -> tuple[Pipeline, str] | None:
    """The one-engineer pipeline, with the reason, if intake would only cost time."""
    leanest = next(iter(_building(case)), None)
    if not leanest or len(leanest.stages) > 1:
        return None
    announced = next((event for event in case.run.state.events if isinstance(event, ev.PipelineChosen)), None)
    if announced:
        return None if announced.pipeline == case.pipeline.id else (leanest, announced.reason)
    models = await _models_at_hand(case.run)
    if len(models) > 1 and not all(model.is_small for model in models):
        return None
    return leanest, f"with {'only small models' if len(models) > 1 else 'one model'}, an engineer starts at once"


async def after_intake(case: Case) -> tuple[Pipeline, str]:
    """Intake's choice, unless the job is too small for it, or the brief is no question after all."""
    assert isinstance(case.intake, Triage)
    run, triage = case.run, case.intake
    chosen = next(each for each in choices(case) if each.id == triage.pipeline)
    leanest = next(iter(_building(case)), chosen)
    brief = run.state.brief
    case.may_answer |= not chosen.stage("build") and not asks_for_a_change(brief)
    if run.state.pipeline != case.pipeline.id:
        return run.floor.staffed_pipeline(run.state.pipeline), ""
    if chosen is leanest or company_was_called(run.state):
        return chosen, triage.reason
    if not chosen.stage("build"):
        overruled = f"intake proposed {chosen.id}, but the brief may ask for a change"
        return (chosen, triage.reason) if is_question(brief) else (leanest, overruled)
    if triage.size == "small":
        return leanest, f"intake proposed {chosen.id}, but a small job needs only one engineer"
    return chosen, triage.reason


async def _models_at_hand(run: Run) -> list[Model]:
    """Those that are only down count, so that the pipeline does not depend on a server's restart."""
    catalog = await catalog_of(run.services, demo=run.state.demo)
    options = run.state.options
    stays_here = run.floor.remote_for(options) == "never"
    present = [model for model in catalog.models if model.hindrance in (None, "down")]
    if options.model:
        return [model for model in present if model.id == options.model]
    return [model for model in present if not model.reserve and not (model.remote and stays_here)]
