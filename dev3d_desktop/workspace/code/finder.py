"""Finds the code that a brief is about in one snapshot, keeping the project's index up to date for it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from dev3d_desktop.domain.words import telling_words
from dev3d_desktop.workspace.code import index
from dev3d_desktop.workspace.code.clues import clues_in
from dev3d_desktop.workspace.code.excerpts import Excerpts
from dev3d_desktop.workspace.code.index import Piece
from dev3d_desktop.workspace.code.ranking import ranked
from dev3d_desktop.workspace.edits import lines_of
from dev3d_desktop.workspace.secrets.names import is_secret
from dev3d_desktop.workspace.trees import Trees

FILES_PER_BATCH = 200
PIECES_KEPT = 80
FILES_READ = 16
NAMED_FILE_SCORE = 1.5


class Finder:
    """Every method blocks."""

    def __init__(self, trees: Trees, tree: str, index_folder: Path) -> None:
        self._trees = trees
        self._folder = index_folder
        self._blobs = trees.blobs(tree)
        self._lines: dict[str, list[str]] = {}

    def batches_to_index(self, brief: str) -> list[list[str]]:
        """Files whose paths share a word with the brief come first, in case there is no time for all."""
        wanted = {path: blob for path, blob in self._blobs.items() if index.is_indexed(path)}
        with index.opened(self._folder) as opened:
            paths = opened.keep_only(wanted)
        words = set(telling_words(brief))
        paths.sort(key=lambda path: words.isdisjoint(telling_words(path)))
        return [paths[at : at + FILES_PER_BATCH] for at in range(0, len(paths), FILES_PER_BATCH)]

    def index(self, paths: Sequence[str]) -> None:
        texts = self._texts(self._small([path for path in paths if not is_secret(path)]))
        with index.opened(self._folder) as opened:
            opened.add([(path, self._blobs[path], texts.get(path, "")) for path in paths])

    def find(self, brief: str, without: Iterable[str] = (), recent: Sequence[str] = ()) -> Excerpts:
        """`without` are files that the model is shown anyway, and `recent` those last worked on, newest first."""
        clues = clues_in(brief, list(self._blobs))
        with index.opened(self._folder) as opened:
            scores = ranked(opened, clues, recent, self._texts_of)
        unindexed = [path for path in clues.files if not index.is_indexed(path) and not is_secret(path)]
        unindexed = self._small(unindexed)
        self._read(unindexed)
        named = {Piece(path, "", "", "file", 0, len(self._lines[path])): NAMED_FILE_SCORE for path in unindexed}
        left_out = set(without)
        kept = [
            (piece, score)
            for piece, score in sorted((named | scores).items(), key=lambda each: -each[1])
            if piece.path in self._blobs and piece.path not in left_out and piece.stop
        ]
        scores = dict(kept[:PIECES_KEPT])
        self._read(list(dict.fromkeys(piece.path for piece in scores))[:FILES_READ])
        return Excerpts(scores, dict(self._lines))

    def definitions_named(self, name: str) -> list[Piece]:
        with index.opened(self._folder) as opened:
            return [piece for piece in opened.named(name) if piece.name == name and piece.path in self._blobs]

    def definitions_like(self, name: str) -> list[Piece]:
        """Those whose names are nearest to one that the project does not have."""
        with index.opened(self._folder) as opened:
            names = {_letters(each): each for each in opened.names()}
            close = get_close_matches(_letters(name), names, 3, 0.75)
            return [opened.named(names[each])[0] for each in close]

    def _texts_of(self, pieces: Sequence[Piece]) -> list[str]:
        self._read([piece.path for piece in pieces if piece.path in self._blobs])
        return ["".join(self._lines.get(piece.path, [])[piece.start : piece.stop]) for piece in pieces]

    def _read(self, paths: Sequence[str]) -> None:
        unread = [path for path in paths if path not in self._lines]
        texts = self._texts(unread)
        self._lines |= {path: lines_of(texts.get(path, "")) for path in unread}

    def _small(self, paths: Sequence[str]) -> list[str]:
        sizes = self._trees.sizes([self._blobs[path] for path in paths])
        return [path for path, size in zip(paths, sizes, strict=True) if size <= index.MAX_FILE_BYTES]

    def _texts(self, paths: Sequence[str]) -> dict[str, str]:
        """Without files that are binary."""
        contents = zip(paths, self._trees.contents([self._blobs[path] for path in paths]), strict=True)
        return {path: data.decode("utf-8-sig", "replace") for path, data in contents if data and b"\0" not in data}


def _letters(name: str) -> str:
    return name.replace("_", "").lower()
