"""Appends events, and keeps the summaries that spare start-up from folding all history."""

from sqlite3 import Connection

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.changes import RunSummary
from dev3d_desktop.domain.floor_state import RECENT_TURNS, Person
from dev3d_desktop.domain.run_state import SETTLED_MOVES, THREAD_PREFIX, RunState
from dev3d_desktop.store import ledger, observations

_FILES_IN_RESULT = (
    "SELECT json_array_length(body, '$.files') FROM events"
    " WHERE run_id = runs.id AND json_extract(body, '$.type') = 'run.finished' ORDER BY seq DESC LIMIT 1"
)


def append(db: Connection, event: ev.Event, project: str, demo: bool) -> None:
    insert = "INSERT INTO events (run_id, body) VALUES (?, ?)"
    seq = db.execute(insert, (event.run_id, event.model_dump_json(exclude_none=True))).lastrowid
    assert seq is not None
    _summarise_run(db, event)
    _summarise_person(db, event, seq, project)
    ledger.book(db, event, seq, project)
    if not demo:
        observations.learn(db, event)


def _summarise_run(db: Connection, event: ev.Event) -> None:
    def update(**columns: object) -> None:
        assignments = ", ".join(f"{name} = :{name}" for name in columns)
        db.execute(f"UPDATE runs SET {assignments} WHERE id = :id", {**columns, "id": event.run_id})

    match event:
        case ev.RunStarted():
            db.execute(
                "INSERT INTO runs (id, project, brief, started_at, demo, thread) VALUES (?, ?, ?, ?, ?, ?)",
                (
                    event.run_id,
                    event.project,
                    event.brief,
                    event.at,
                    event.demo,
                    event.run_id.startswith(THREAD_PREFIX),
                ),
            )
        case ev.RunResumed():
            update(status="running", verified=False)
        case ev.RunFinished():
            update(status=event.status, verified=event.verified)
        case ev.PipelineChosen():
            update(pipeline=event.pipeline)
        case ev.ChangeMoved():
            update(moving=event.action in ("applying", "undoing"))
    if _may_move_the_change(db, event):
        update(move=RunState.of(event.run_id, events_of(db, event.run_id)).last_move)


def _may_move_the_change(db: Connection, event: ev.Event) -> bool:
    if isinstance(event, ev.ChangeMoved):
        return event.action in SETTLED_MOVES
    has_moved = "SELECT 1 FROM runs WHERE id = ? AND move != ''"
    return isinstance(event, ev.RunResumed | ev.RunFinished) and bool(db.execute(has_moved, (event.run_id,)).fetchone())


def _summarise_person(db: Connection, event: ev.Event, seq: int, project: str) -> None:
    if not isinstance(event, ev.InTurn):
        return
    who = (project, event.employee)

    def add(turns: int = 0, tokens: int = 0, usd: float = 0) -> None:
        db.execute(
            "UPDATE people SET turns = turns + ?, tokens = tokens + ?, usd = usd + ?"
            " WHERE project = ? AND employee = ?",
            (turns, tokens, usd, *who),
        )

    if isinstance(event, ev.RoutingDecision):
        db.execute(
            "INSERT INTO people (project, employee, last_route) VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET last_route = excluded.last_route",
            (project, event.employee, seq),
        )
    elif isinstance(event, ev.TurnFinished):
        db.execute(
            "INSERT INTO turns VALUES (?, ?, ?, ?, ?)", (seq, project, event.employee, event.run_id, event.seconds)
        )
        add(turns=1)
    elif isinstance(event, ev.ModelReplied):
        add(tokens=event.usage.input_tokens + event.usage.output_tokens, usd=event.cost_usd)
    elif isinstance(event, ev.ModelFailed):
        add(usd=event.cost_usd)


def events_of(db: Connection, run_id: str) -> list[ev.Event]:
    rows = db.execute("SELECT body FROM events WHERE run_id = ? ORDER BY seq", (run_id,))
    return [ev.parse_event(body) for (body,) in rows]


def runs(db: Connection, project: str | None, limit: int) -> list[RunSummary]:
    """Newest first."""
    rows = db.execute(
        "SELECT *, (SELECT total(usd) FROM ledger WHERE run_id = runs.id AND settled) AS spent_usd,"
        " EXISTS (SELECT 1 FROM ledger WHERE run_id = runs.id AND settled AND estimated AND usd) AS spent_is_estimate,"
        f" status = 'done' AND ({_FILES_IN_RESULT}) = 0 AS answered_only FROM runs"
        f" WHERE {'project = :project AND' if project else ''} thread = 0 ORDER BY started_at DESC LIMIT :limit",
        {"project": project, "limit": limit},
    )
    return [RunSummary.model_validate(dict(row)) for row in rows]


def run_ids_starting(db: Connection, prefix: str) -> list[str]:
    query = "SELECT id FROM runs WHERE id >= :prefix AND id < :prefix || char(1114111) AND thread = 0 LIMIT 5"
    return [run_id for (run_id,) in db.execute(query, {"prefix": prefix})]


def runs_moving(db: Connection) -> list[str]:
    return [run_id for (run_id,) in db.execute("SELECT id FROM runs WHERE moving")]


def trees_needed(db: Connection, project: str) -> dict[str, set[str]]:
    """By each run that has not been discarded. A thread takes a new snapshot for every message, and needs none."""
    query = "SELECT id FROM runs WHERE project = ? AND move != 'discarded'"
    needed: dict[str, set[str]] = {run_id: set() for (run_id,) in db.execute(query, (project,))}
    fields = ", ".join(f"json_extract(body, '$.{name}')" for name in ("tree", "onto", "before", "after", "source"))
    kinds = "json_extract(body, '$.type') IN ('work.saved', 'run.resumed', 'change.moved')"
    for run_id, trees in needed.items():
        if not run_id.startswith(THREAD_PREFIX):
            rows = db.execute(f"SELECT {fields} FROM events WHERE run_id = ? AND {kinds}", (run_id,))
            trees.update(tree for row in rows for tree in row if tree)
    return needed


def run_costs(db: Connection, project: str, pipeline: str) -> list[tuple[float, float]]:
    """Dollars and model seconds of recent finished runs."""
    query = (
        "SELECT (SELECT total(usd) FROM ledger WHERE run_id = id), (SELECT total(seconds) FROM turns WHERE run_id = id)"
        " FROM runs WHERE project = ? AND thread = 0 AND pipeline = ? AND status IN ('done', 'failed')"
        " ORDER BY started_at DESC LIMIT 20"
    )
    return [(usd, seconds) for usd, seconds in db.execute(query, (project, pipeline))]


def recent_turns(db: Connection, project: str, employee: str) -> list[ev.TurnFinished]:
    query = (
        "SELECT body FROM turns JOIN events USING (seq) WHERE project = ? AND employee = ? ORDER BY seq DESC LIMIT ?"
    )
    rows = db.execute(query, (project, employee, RECENT_TURNS))
    return [ev.TurnFinished.model_validate_json(body) for (body,) in rows]


def restore_people(db: Connection, project: str, people: dict[str, Person]) -> None:
    estimates = "SELECT DISTINCT employee FROM ledger WHERE project = ? AND usd > 0 AND settled AND estimated"
    with_estimates = {employee for (employee,) in db.execute(estimates, (project,))}
    query = "SELECT people.*, body FROM people JOIN events ON seq = last_route WHERE project = ?"
    for row in db.execute(query, (project,)).fetchall():
        if person := people.get(row["employee"]):
            person.turns, person.tokens, person.spent_usd = row["turns"], row["tokens"], row["usd"]
            person.last_route = ev.RoutingDecision.model_validate_json(row["body"])
            person.spent_is_estimate = row["employee"] in with_estimates
            person.recent.extend(recent_turns(db, project, row["employee"]))
