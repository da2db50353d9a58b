"""Appends and reads events, and keeps the summaries that spare start-up from folding all history.

Each row records the format of its event. A new format takes a step in `database.MIGRATIONS`, so that older versions
refuse the file, a module like `version1` that upgrades the last one as it is read, and a saved home in the tests.
"""

import json
from functools import cache
from sqlite3 import Connection
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.changes import RunSummary
from dev3d_desktop.domain.floor_state import RECENT_TURNS, Person
from dev3d_desktop.domain.run_state import SETTLED_MOVES, RunState
from dev3d_desktop.domain.thread_state import ThreadState
from dev3d_desktop.store import ledger, observations, version1
from dev3d_desktop.store.database import StoreError
from dev3d_desktop.store.stored_types import read_stored

FORMAT = 2

_FROM_LAST_RESULT = (
    "FROM events WHERE run_id = runs.id AND json_extract(body, '$.type') = 'run.finished' ORDER BY seq DESC LIMIT 1"
)


_TREE_FIELDS = ", ".join(
    f"json_extract(body, '$.{field}')" for field in ("tree", "result.tree", "onto", "before", "after", "source")
)
_TREES_OF_RUN = (
    f"SELECT {_TREE_FIELDS} FROM events WHERE run_id = ?"
    " AND json_extract(body, '$.type') IN ('work.saved', 'step.finished', 'run.resumed', 'change.moved')"
)


def append(db: Connection, event: ev.Event, project: str, demo: bool) -> None:
    insert = "INSERT INTO events (run_id, body, format) VALUES (?, ?, ?)"
    seq = db.execute(insert, (event.run_id, event.model_dump_json(exclude_none=True), FORMAT)).lastrowid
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

    insert = "INSERT OR IGNORE INTO runs (id, project, brief, started_at, demo, thread) VALUES (?, ?, ?, ?, ?, ?)"
    match event:
        case ev.RunStarted():
            db.execute(insert, (event.run_id, event.project, event.brief, event.at, event.demo, False))
        case ev.MessageSent():
            db.execute(insert, (event.run_id, event.project, event.employee, event.at, event.demo, True))
        case ev.RunResumed():
            update(status="running", verified=False)
        case ev.RunFinished():
            update(status=event.status, verified=event.verified)
        case ev.PipelineChosen():
            update(pipeline=event.pipeline)
        case ev.ChangeMoved():
            update(moving=event.action in ("applying", "undoing"))
    if _may_move_the_change(db, event):
        update(move=run_state(db, event.run_id).last_move)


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


def run_state(db: Connection, run_id: str) -> RunState:
    return RunState.of(run_id, events_of(db, run_id))


def thread_state(db: Connection, thread_id: str) -> ThreadState:
    return ThreadState.of(thread_id, events_of(db, thread_id))


def state_of(db: Connection, conversation_id: str) -> RunState | ThreadState:
    is_thread = db.execute("SELECT 1 FROM runs WHERE id = ? AND thread", (conversation_id,)).fetchone()
    return thread_state(db, conversation_id) if is_thread else run_state(db, conversation_id)


def events_of(db: Connection, conversation_id: str) -> list[ev.Event]:
    rows = db.execute("SELECT body, format FROM events WHERE run_id = ? ORDER BY seq", (conversation_id,)).fetchall()
    old = [json.loads(row["body"]) for row in rows if row["format"] == 1]
    bodies = [json.dumps(event) for event in version1.upgrade(old)] if old else []
    bodies += [row["body"] for row in rows[len(old) :]]
    return [event for body in bodies if (event := read_event(body))]


def read_event(body: str) -> ev.Event | None:
    """None for a type of event that has been retired."""
    try:
        return read_stored(_event_shape(), body)
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_invalid":
            return None
        raise StoreError(f"The history holds an event that cannot be read ({explain(error)}).") from error


@cache
def _event_shape() -> TypeAdapter[ev.Event]:
    return TypeAdapter(Annotated[ev.Event, Field(discriminator="type")])


def runs(db: Connection, project: str | None, limit: int) -> list[RunSummary]:
    """Newest first."""
    rows = db.execute(
        "SELECT *, (SELECT total(usd) FROM ledger WHERE run_id = runs.id AND settled) AS spent_usd,"
        " EXISTS (SELECT 1 FROM ledger WHERE run_id = runs.id AND settled AND estimated AND usd) AS spent_is_estimate,"
        f" iif(status = 'done', (SELECT json_extract(body, '$.evidence') {_FROM_LAST_RESULT}), NULL) AS evidence,"
        f" status = 'done' AND (SELECT json_array_length(body, '$.files') {_FROM_LAST_RESULT}) = 0 AS answered_only"
        " FROM runs"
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
    needed = {}
    query = "SELECT id, thread FROM runs WHERE project = ? AND move != 'discarded'"
    for run_id, is_thread in db.execute(query, (project,)).fetchall():
        rows = [] if is_thread else db.execute(_TREES_OF_RUN, (run_id,))
        needed[run_id] = {tree for row in rows for tree in row if tree}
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
    return [event for (body,) in rows if isinstance(event := read_event(body), ev.TurnFinished)]


def restore_people(db: Connection, project: str, people: dict[str, Person]) -> None:
    estimates = "SELECT DISTINCT employee FROM ledger WHERE project = ? AND usd > 0 AND settled AND estimated"
    with_estimates = {employee for (employee,) in db.execute(estimates, (project,))}
    query = "SELECT people.*, body FROM people JOIN events ON seq = last_route WHERE project = ?"
    for row in db.execute(query, (project,)).fetchall():
        if person := people.get(row["employee"]):
            person.turns = row["turns"]
            person.tokens = row["tokens"]
            person.spent_usd = row["usd"]
            if isinstance(decision := read_event(row["body"]), ev.RoutingDecision):
                person.last_route = decision
            person.spent_is_estimate = row["employee"] in with_estimates
            person.recent.extend(recent_turns(db, project, row["employee"]))
