"""Values kept under a key: catalogs that turns saw, results of baseline checks, and models' habits."""

from sqlite3 import Connection


def put(db: Connection, key: str, body: str) -> None:
    db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?)", (key, body))


def get(db: Connection, key: str) -> str | None:
    row = db.execute("SELECT body FROM documents WHERE key = ?", (key,)).fetchone()
    return str(row[0]) if row else None
