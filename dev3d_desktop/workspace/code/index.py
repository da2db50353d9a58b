"""A full-text index of a project's definitions. It is only a cache: a file is read again when it changes."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from dev3d_desktop.workspace.code.languages import LANGUAGES, language_of
from dev3d_desktop.workspace.code.syntax import Definition, parse
from dev3d_desktop.workspace.edits import lines_of

FILE_NAME = "index-1.db"
"""Numbered, so that a change to what is stored starts a new index."""
MAX_FILE_BYTES = 1_000_000
MAX_MEAN_LINE = 200
PIECE_LINES = 40
LONGEST_WHOLE_LINES = 120
LONGEST_WHOLE_CLASS_LINES = 16
MAX_ROWS_SCORED = 12_000
"""The commonest words of a brief are left out of a search once the others match this many pieces."""

# Data and settings files are left out, since that is where unrecognised secrets would be.
_OTHER_TEXT = (
    ".kt .kts .swift .scala .dart .lua .ex .exs .erl .hs .ml .clj .zig .jl .r .pl .pm .m .mm .vue .svelte .astro"
    " .html .css .scss .less .sql .sh .ps1 .proto .graphql .tf .md .rst"
)
_SUFFIXES = (*(suffix for language in LANGUAGES for suffix in language.suffixes), *_OTHER_TEXT.split())
_IDENTIFIER = re.compile(r"[^\W\d]\w{1,60}")
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, blob TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS pieces (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, name TEXT NOT NULL COLLATE NOCASE, owner TEXT NOT NULL,
    kind TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS pieces_by_path ON pieces (path);
CREATE INDEX IF NOT EXISTS pieces_by_name ON pieces (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(name, place, body, tokenize = 'porter unicode61');
"""
_COLUMNS = "path, name, owner, kind, start, stop"


@dataclass(frozen=True, order=True)
class Piece:
    """Lines of a file that are ranked and shown together: usually one function."""

    path: str
    name: str
    """Empty for lines outside any definition."""
    owner: str
    kind: str
    """That of its definition, or `part` for some lines of a long one."""
    start: int
    stop: int

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def is_indexed(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES) and path.isprintable()


def spaced(text: str) -> str:
    """`parseArgs` as two words. The tokenizer parts `parse_args` by itself."""
    return _HUMP.sub(" ", text)


def identifiers(text: str) -> list[str]:
    return list(dict.fromkeys(_IDENTIFIER.findall(text)))


@contextmanager
def opened(folder: Path) -> Iterator["Index"]:
    file = folder / FILE_NAME
    try:
        with closing(sqlite3.connect(file, timeout=60)) as db:
            db.executescript(_SCHEMA)
            yield Index(db)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CORRUPT_VTAB, sqlite3.SQLITE_NOTADB):
            file.unlink(missing_ok=True)  # the next run builds it again
        raise


class Index:
    """The SQLite file of one project's definitions."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def keep_only(self, blobs: Mapping[str, str]) -> list[str]:
        """Forgets files that are gone or changed. `blobs` is by path. Returns the paths that are yet to be added."""
        known = dict(self._db.execute("SELECT path, blob FROM files"))
        with self._db:
            self._forget(path for path, blob in known.items() if blobs.get(path) != blob)
        return [path for path, blob in blobs.items() if known.get(path) != blob]

    def add(self, files: Sequence[tuple[str, str, str]]) -> None:
        """Each is a path, its blob's id and its text."""
        rows = [row for path, _, text in files for row in _rows(path, text)]
        with self._db:
            self._forget(path for path, _, _ in files)  # another run may have added them meanwhile
            self._db.executemany("INSERT INTO files VALUES (?, ?)", [(path, blob) for path, blob, _ in files])
            first = self._db.execute("SELECT coalesce(max(id), 0) + 1 FROM pieces").fetchone()[0]
            self._db.executemany(
                "INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(number, *vars(piece).values()) for number, (piece, _) in enumerate(rows, first)],
            )
            self._db.executemany(
                "INSERT INTO words (rowid, name, place, body) VALUES (?, ?, ?, ?)",
                [(number, *words) for number, (_, words) in enumerate(rows, first)],
            )

    def matches(self, phrases: Iterable[str]) -> dict[str, dict[int, float]]:
        """For each phrase, the BM25 score of every piece that has it, by the piece's number."""
        count = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
        score = "SELECT rowid, -bm25(words, 3, 1, 1) FROM words WHERE words MATCH ?"
        sizes = {each: self._db.execute(count, (_quoted(each), MAX_ROWS_SCORED)).fetchone()[0] for each in phrases}
        found = {}
        rows = 0
        for phrase in sorted(sizes, key=sizes.__getitem__):
            rows += sizes[phrase]
            if rows < MAX_ROWS_SCORED:
                found[phrase] = dict(self._db.execute(score, (_quoted(phrase),)))
        return found

    def numbered(self, numbers: Iterable[int]) -> dict[int, Piece]:
        query = f"SELECT id, {_COLUMNS} FROM pieces WHERE id IN (SELECT value FROM json_each(?))"
        return {row[0]: Piece(*row[1:]) for row in self._db.execute(query, (json.dumps(list(numbers)),))}

    def named(self, name: str, limit: int = 40) -> list[Piece]:
        """In any letter case."""
        found = self._db.execute(f"SELECT {_COLUMNS} FROM pieces WHERE name = ? LIMIT ?", (name, limit))
        return [Piece(*row) for row in found]

    def inside(self, path: str) -> list[Piece]:
        found = self._db.execute(f"SELECT {_COLUMNS} FROM pieces WHERE path = ? ORDER BY start", (path,))
        return [Piece(*row) for row in found]

    def names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT DISTINCT name FROM pieces WHERE name != ''")]

    def _forget(self, paths: Iterable[str]) -> None:
        rows = [(path,) for path in paths]
        self._db.executemany("DELETE FROM words WHERE rowid IN (SELECT id FROM pieces WHERE path = ?)", rows)
        self._db.executemany("DELETE FROM pieces WHERE path = ?", rows)
        self._db.executemany("DELETE FROM files WHERE path = ?", rows)


def _quoted(phrase: str) -> str:
    """So that nothing in it is read as the query language."""
    return '"{}"'.format(phrase.replace('"', " "))


def _rows(path: str, text: str) -> Iterator[tuple[Piece, tuple[str, str, str]]]:
    lines = lines_of(text)
    is_minified = len(text) > MAX_MEAN_LINE * len(lines)
    if is_minified or "\0" in text:
        return
    language = language_of(path)
    definitions = parse(text, language).definitions if language else []
    place = path.rpartition(".")[0]
    for piece in _pieces(Piece(path, "", "", "part", 0, len(lines)), definitions):
        is_a_stub = "overload" in lines[piece.start] and lines[piece.start].lstrip().startswith("@")
        if not is_a_stub and (words := identifiers("".join(lines[piece.start : piece.stop]))):
            yield piece, (spaced(piece.name), spaced(f"{place} {piece.owner}"), spaced(" ".join(words)))


def _pieces(whole: Piece, members: Sequence[Definition]) -> Iterator[Piece]:
    """Each member, and the lines between them."""
    if whole.name and whole.stop - whole.start <= (LONGEST_WHOLE_CLASS_LINES if members else LONGEST_WHOLE_LINES):
        yield whole
        return
    position = whole.start
    for member in members:
        if member.kind == "value" and whole.name and len(member.lines) < 3:
            continue  # a class's short fields read best together
        yield from _parts(whole, position, member.span.start)
        piece = Piece(whole.path, member.name, member.owner, member.kind, member.span.start, member.span.stop)
        yield from _pieces(piece, member.members)
        position = member.span.stop
    yield from _parts(whole, position, whole.stop)


def _parts(whole: Piece, start: int, stop: int) -> Iterator[Piece]:
    for at in range(start, stop, PIECE_LINES):
        yield Piece(whole.path, whole.name, whole.owner, "part", at, min(stop, at + PIECE_LINES))
