"""What the user's own calls and outcomes have shown about each model."""

from collections import defaultdict
from sqlite3 import Connection
from typing import Any

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.routes import Habits, Observed, Tally
from dev3d_desktop.store import documents

UPTIME_WEIGHT_OF_NEWEST = 0.05
SPEED_WEIGHT_OF_NEWEST = 0.3
_IS_A_STYLE = "signal IN ('tools', 'blocks')"


def learn(db: Connection, event: ev.Event) -> None:
    if isinstance(event, ev.ModelReplied) and (event.reasoning or event.tokens_read_per_s):
        _learn_habits(db, event)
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


def _learn_habits(db: Connection, reply: ev.ModelReplied) -> None:
    known = _stored_habits(db, reply.model)
    speed = reply.tokens_read_per_s or known.tokens_read_per_s
    if speed and known.tokens_read_per_s:  # times are averaged, so that one cached prompt counts for little
        speed = 1 / (SPEED_WEIGHT_OF_NEWEST / speed + (1 - SPEED_WEIGHT_OF_NEWEST) / known.tokens_read_per_s)
    learnt = Habits(tokens_read_per_s=speed, thinks=known.thinks or bool(reply.reasoning))
    documents.put(db, f"habits/{reply.model}", learnt.model_dump_json())


def _stored_habits(db: Connection, model: str) -> Habits:
    return Habits.model_validate_json(documents.get(db, f"habits/{model}") or "{}")


def habits(db: Connection, model: str) -> Habits:
    query = f"SELECT signal, sum(wins), sum(trials) FROM tallies WHERE model = ? AND {_IS_A_STYLE} GROUP BY signal"
    styles = {style: Tally(wins=wins, trials=trials) for style, wins, trials in db.execute(query, (model,))}
    return _stored_habits(db, model).model_copy(update={"by_edit_style": styles})


def observed(db: Connection) -> dict[str, Observed]:
    found: dict[str, dict[str, Any]] = defaultdict(lambda: {"by_class": {}})
    for model, share in db.execute("SELECT model, round(share, 2) FROM uptime"):
        found[model]["uptime"] = share
    by_class = f"SELECT model, task_class, sum(wins), sum(trials) FROM tallies WHERE NOT {_IS_A_STYLE} GROUP BY 1, 2"
    for model, task_class, wins, trials in db.execute(by_class):
        found[model]["by_class"][task_class] = {"wins": wins, "trials": trials}
    checked = "SELECT model, wins, trials, usd FROM tallies WHERE task_class = 'coding' AND signal = 'check'"
    for model, wins, trials, usd in db.execute(checked):
        found[model] |= {"tasks": {"wins": wins, "trials": trials}, "task_cost_usd": usd}
    return {model: Observed.model_validate(fields) for model, fields in found.items()}
