"""What the user's own calls and outcomes have shown about each model."""

from collections import defaultdict
from sqlite3 import Connection
from typing import Any

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.routes import Observed

UPTIME_WEIGHT_OF_NEWEST = 0.05


def learn(db: Connection, event: ev.Event) -> None:
    if isinstance(event, ev.ModelReplied) or (isinstance(event, ev.ModelFailed) and event.against_uptime):
        db.execute(
            "INSERT INTO uptime VALUES (:model, 1 + :weight * (:up - 1))"
            " ON CONFLICT DO UPDATE SET share = share + :weight * (:up - share)",
            {"model": event.model, "up": isinstance(event, ev.ModelReplied), "weight": UPTIME_WEIGHT_OF_NEWEST},
        )
    elif isinstance(event, ev.TurnJudged):
        db.execute(
            "INSERT INTO tallies VALUES (?, ?, ?, ?, 1, ?) ON CONFLICT"
            " DO UPDATE SET wins = wins + excluded.wins, trials = trials + 1, usd = usd + excluded.usd",
            (event.model, event.task_class, event.signal, event.success, event.cost_usd),
        )


def observed(db: Connection) -> dict[str, Observed]:
    found: dict[str, dict[str, Any]] = defaultdict(lambda: {"by_class": {}})
    for model, share in db.execute("SELECT model, round(share, 2) FROM uptime"):
        found[model]["uptime"] = share
    by_class = "SELECT model, task_class, sum(wins), sum(trials) FROM tallies GROUP BY model, task_class"
    for model, task_class, wins, trials in db.execute(by_class):
        found[model]["by_class"][task_class] = {"wins": wins, "trials": trials}
    checked = "SELECT model, wins, trials, usd FROM tallies WHERE task_class = 'coding' AND signal = 'check'"
    for model, wins, trials, usd in db.execute(checked):
        found[model] |= {"tasks": {"wins": wins, "trials": trials}, "task_cost_usd": usd}
    return {model: Observed.model_validate(fields) for model, fields in found.items()}
