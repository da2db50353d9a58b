"""Puts evidence about a turn's work on record, for the models' ratings to learn from."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.core.context import Context


async def rate(context: Context, turn: TurnState, signal: ev.Signal, *, success: bool, cost_usd: float = 0) -> None:
    """Each signal counts once for a turn."""
    if signal not in turn.judged:
        evidence = ev.TurnJudged(
            turn_id=turn.started.turn_id,
            employee=turn.started.employee,
            model=turn.model,
            task_class=turn.route.task_class,
            signal=signal,
            success=success,
            cost_usd=cost_usd,
        )
        await context.record(evidence)
