"""Puts evidence about a turn's work on record, for ratings to learn from."""

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.turn_state import TurnState
from dev3d_desktop.engine.run import Run


async def judge(run: Run, turn: TurnState, signal: ev.Signal, *, success: bool, cost_usd: float = 0) -> None:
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
        await run.record(evidence)


def last_build_turns(run: Run, unless_under: str = "") -> dict[str, TurnState]:
    """By employee, in the order in which they last built."""
    turns: dict[str, TurnState] = {}
    for turn in run.state.turns.values():
        if turn.started.stage == "build" and turn.started.turn_id.partition("/")[0] != unless_under:
            turns.pop(turn.started.employee, None)
            turns[turn.started.employee] = turn
    return turns


async def judge_builders(run: Run, signal: ev.Signal, *, success: bool) -> None:
    for turn in last_build_turns(run).values():
        await judge(run, turn, signal, success=success)
