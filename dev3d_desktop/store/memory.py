"""A floor's remembered facts, in a full-text index."""

from collections.abc import Sequence
from sqlite3 import Connection, Row

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import Fact, FactKind
from dev3d_desktop.domain.remedies import Remediable

MAX_FACTS = 5000
_SELECT = "SELECT rowid, text, kind, always, run_id FROM facts WHERE project = ?"


def add(db: Connection, project: str, text: str, kind: FactKind, always: bool, run_id: str) -> Fact:
    known = every(db, project)
    if twin := next((fact for fact in known if fact.text.casefold() == text.casefold()), None):
        raise UserError(f"That is already remembered, as fact {twin.id}.")
    if len(known) >= MAX_FACTS:
        raise UserError(f"A floor can remember {MAX_FACTS:,} facts. Delete some first.")
    insert = "INSERT INTO facts (text, project, kind, always, run_id) VALUES (?, ?, ?, ?, ?)"
    return one(db, project, db.execute(insert, (text, project, kind, always, run_id)).lastrowid or 0)


def one(db: Connection, project: str, fact_id: int) -> Fact:
    if fact := next((fact for fact in every(db, project) if fact.id == fact_id), None):
        return fact
    raise Remediable(f"This floor has no fact {fact_id}.", "list_facts")


def replace(db: Connection, project: str, fact: Fact) -> None:
    one(db, project, fact.id)
    update = "UPDATE facts SET text = ?, kind = ?, always = ? WHERE rowid = ?"
    db.execute(update, (fact.text, fact.kind, fact.always, fact.id))


def delete(db: Connection, project: str, fact_id: int) -> None:
    db.execute("DELETE FROM facts WHERE rowid = ?", (one(db, project, fact_id).id,))


def every(db: Connection, project: str) -> list[Fact]:
    return [_fact(row) for row in db.execute(f"{_SELECT} ORDER BY rowid", (project,))]


def search(db: Connection, project: str, words: Sequence[str]) -> list[Fact]:
    """Facts with any of the words, best first. Quoting keeps a word from being read as an operator."""
    query = " OR ".join('"' + word.replace('"', '""') + '"' for word in words)
    rows = db.execute(f"{_SELECT} AND facts MATCH ? ORDER BY rank, rowid", (project, query)) if words else ()
    return [_fact(row) for row in rows]


def concerning(db: Connection, project: str, words: Sequence[str], most_matches: int) -> list[Fact]:
    standing = [_fact(row) for row in db.execute(f"{_SELECT} AND always ORDER BY rowid", (project,))]
    return standing + [fact for fact in search(db, project, words) if not fact.always][:most_matches]


def _fact(row: Row) -> Fact:
    return Fact(row["rowid"], row["text"], row["kind"], bool(row["always"]), row["run_id"])
