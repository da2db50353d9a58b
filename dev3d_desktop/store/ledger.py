"""Money: each call is reserved at its worst case, then settled. The database makes that hold across processes."""

from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.changes import Charge
from dev3d_desktop.domain.chat import Usage


@dataclass(frozen=True)
class Limits:
    """The budgets that a call must fit in."""

    run_usd: float
    month_usd: float


@dataclass(frozen=True)
class Balance:
    """What is left of those budgets."""

    run_left: float
    month_left: float
    unreserved: float
    """What is left once every call in flight has cost its worst."""
    holders: tuple[str, ...]
    """Runs with a priced call in flight."""

    @property
    def left(self) -> float:
        return min(self.run_left, self.month_left)


def balance(db: Connection, project: str, run_id: str, limits: Limits) -> Balance:
    month = datetime.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0).timestamp()
    totals = "SELECT total(usd * settled), total(usd) FROM ledger WHERE usd > 0 AND "
    run_settled, run_all = db.execute(totals + "run_id = ?", (run_id,)).fetchone()
    month_settled, month_all = db.execute(totals + "project = ? AND at >= ?", (project, month)).fetchone()
    holders = db.execute(
        "SELECT DISTINCT run_id FROM ledger WHERE usd > 0 AND project = ? AND at >= ? AND NOT settled", (project, month)
    )
    return Balance(
        run_left=limits.run_usd - run_settled,
        month_left=limits.month_usd - month_settled,
        unreserved=min(limits.run_usd - run_all, limits.month_usd - month_all),
        holders=tuple(holder for (holder,) in holders),
    )


def unsettled_runs(db: Connection) -> list[str]:
    return [run_id for (run_id,) in db.execute("SELECT DISTINCT run_id FROM ledger WHERE usd > 0 AND NOT settled")]


def _write_off(db: Connection, run_id: str) -> None:
    """Calls that were in flight when their process died may have been billed in full."""
    db.execute("UPDATE ledger SET settled = 1 WHERE run_id = ? AND settled = 0", (run_id,))


def book(db: Connection, event: ev.Event, seq: int, project: str) -> None:
    match event:
        case ev.CallReserved():
            db.execute(
                "INSERT INTO ledger (seq, project, run_id, turn_id, employee, stage, model, at, usd)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    seq,
                    project,
                    event.run_id,
                    event.turn_id,
                    event.employee,
                    event.stage,
                    event.model,
                    event.at,
                    event.usd,
                ),
            )
        case ev.ModelReplied():
            _settle(db, event, event.usage.estimated, event.usage.input_tokens, event.usage.output_tokens)
        case ev.ModelFailed(usage=Usage() as usage):
            _settle(db, event, False, usage.input_tokens, usage.output_tokens)
        case ev.ModelFailed():
            _settle(db, event, event.cost_usd > 0, 0, 0)
        case ev.RunResumed() | ev.MessageSent():
            _write_off(db, event.run_id)


def _settle(db: Connection, event: ev.ModelReplied | ev.ModelFailed, estimated: bool, read: int, written: int) -> None:
    db.execute(
        "UPDATE ledger SET settled = 1, usd = ?, estimated = ?, input_tokens = ?, output_tokens = ?"
        " WHERE run_id = ? AND settled = 0 AND turn_id = ?",
        (event.cost_usd, estimated, read, written, event.run_id, event.turn_id),
    )


def charges(db: Connection, project: str) -> list[Charge]:
    rows = db.execute("SELECT * FROM ledger WHERE project = ? AND settled ORDER BY seq", (project,))
    return [Charge.model_validate(dict(row)) for row in rows]
