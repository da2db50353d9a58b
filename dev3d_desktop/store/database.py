"""The SQLite file: its schema, its version, and the one thread that touches it."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from filelock import FileLock

from dev3d_desktop.domain.errors import UserError

# Step N brings a database from version N to N + 1. A released step never changes.
MIGRATIONS = [
    """
    CREATE TABLE events (seq INTEGER PRIMARY KEY, run_id TEXT NOT NULL, body TEXT NOT NULL);
    CREATE INDEX events_by_run ON events (run_id, seq);

    CREATE TABLE runs (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, brief TEXT NOT NULL, started_at REAL NOT NULL,
        demo INTEGER NOT NULL, thread INTEGER NOT NULL, pipeline TEXT NOT NULL DEFAULT '',
        status TEXT NOT NULL DEFAULT 'running', verified INTEGER NOT NULL DEFAULT 0, move TEXT NOT NULL DEFAULT '',
        moving INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX runs_by_project ON runs (project, thread, started_at);
    CREATE INDEX runs_moving ON runs (id) WHERE moving;

    CREATE TABLE turns (
        seq INTEGER PRIMARY KEY, project TEXT NOT NULL, employee TEXT NOT NULL, run_id TEXT NOT NULL,
        seconds REAL NOT NULL
    );
    CREATE INDEX turns_by_employee ON turns (project, employee, seq);
    CREATE INDEX turns_by_run ON turns (run_id);
    CREATE TABLE people (
        project TEXT, employee TEXT, turns INTEGER NOT NULL DEFAULT 0, tokens INTEGER NOT NULL DEFAULT 0,
        usd REAL NOT NULL DEFAULT 0, last_route INTEGER, PRIMARY KEY (project, employee)
    );

    CREATE TABLE ledger (
        seq INTEGER PRIMARY KEY, project TEXT NOT NULL, run_id TEXT NOT NULL, turn_id TEXT NOT NULL,
        employee TEXT NOT NULL, stage TEXT NOT NULL, model TEXT NOT NULL, at REAL NOT NULL, usd REAL NOT NULL,
        settled INTEGER NOT NULL DEFAULT 0, estimated INTEGER NOT NULL DEFAULT 1,
        input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX ledger_by_run ON ledger (run_id, settled, turn_id);
    CREATE INDEX ledger_priced ON ledger (project, at) WHERE usd > 0;

    CREATE TABLE uptime (model TEXT PRIMARY KEY, share REAL NOT NULL);
    CREATE TABLE tallies (
        model TEXT, task_class TEXT, signal TEXT, wins INTEGER NOT NULL, trials INTEGER NOT NULL, usd REAL NOT NULL,
        PRIMARY KEY (model, task_class, signal)
    );

    CREATE TABLE documents (key TEXT PRIMARY KEY, body TEXT NOT NULL);

    CREATE VIRTUAL TABLE facts USING fts5(
        text, project UNINDEXED, kind UNINDEXED, always UNINDEXED, run_id UNINDEXED, tokenize = 'porter unicode61'
    );
    """,
    "ALTER TABLE events ADD COLUMN format INTEGER NOT NULL DEFAULT 1;",
]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class StoreError(UserError):
    """The database cannot be read or written."""


class Database:
    """Runs each query in a transaction on its own thread, so that the event loop never waits for the disk."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="database")
        self._connection: sqlite3.Connection | None = None

    def read(
        self,
        query: Callable[Concatenate[sqlite3.Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> "asyncio.Future[Result]":
        return asyncio.wrap_future(self._thread.submit(self._transact, "BEGIN", lambda db: query(db, *args, **kwargs)))

    def write(
        self,
        change: Callable[Concatenate[sqlite3.Connection, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> "asyncio.Future[Result]":
        """One transaction. Writes happen in the order of the calls, and shut out other processes."""
        work = self._thread.submit(self._transact, "BEGIN IMMEDIATE", lambda db: change(db, *args, **kwargs))
        return asyncio.wrap_future(work)

    async def aclose(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._close))
        self._thread.shutdown(wait=False)

    def _close(self) -> None:
        if self._connection:
            self._connection.close()

    def _transact(self, begin: str, work: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            db = self._connection = self._connection or self._open()
            with db:
                db.execute(begin)
                return work(db)
        except sqlite3.DatabaseError as error:
            raise StoreError(self._diagnosis(error)) from error

    def _open(self) -> sqlite3.Connection:
        # The log holds source code and conversations.
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(self._path, timeout=30, isolation_level=None)
        db.row_factory = sqlite3.Row
        with FileLock(self._path.with_suffix(".lock")):
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                db.close()
                raise StoreError(f"{self._path} was written by a newer dev3d. Upgrade to open it.")
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            for number, step in enumerate(MIGRATIONS[version:], version + 1):
                db.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT")
        return db

    def _diagnosis(self, error: sqlite3.DatabaseError) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            cure = "The disk may be full: free some space, then resume."
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            cure = "It is damaged, and was left as it is. Move it aside to start a new history; no project is affected."
        else:
            cure = "Check that its folder is writable."
        return f"Cannot use the history in {self._path} ({error}). {cure}"
