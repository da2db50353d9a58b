"""Shows ranked code within an allowance: the best of it whole, then its tests, then an outline of the rest."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dev3d_desktop.workspace.code.index import Piece
from dev3d_desktop.workspace.code.languages import language_of, suffix_of
from dev3d_desktop.workspace.evidence.kinds import is_test_file

WORTH_SHOWING = 0.25
"""Of the best score. What falls below it is only outlined."""
TESTS_SHARE = 0.15
OUTLINE_SHARE = 0.08
SMALL_FILE_SHARE = 0.35
MAX_TESTS = 2
MAX_NAMES_PER_FILE = 6
HEADING_CHARS = 50


def fenced(path: str, text: str, where: str = "") -> str:
    """A file's code under its path, in the form in which a model is asked to give code back."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    language = language_of(path)
    tag = language.names[0] if language else suffix_of(path)[1:]
    body = text.replace("\r\n", "\n").strip("\n")
    return f"{path}{where}\n{fence}{tag}\n{body}\n{fence}"


@dataclass(frozen=True)
class Excerpts:
    """The code that a brief is about."""

    scores: Mapping[Piece, float]
    """Best first."""
    lines: Mapping[str, Sequence[str]]
    """By path, for the files of the best pieces."""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(piece.path for piece in self.scores))

    def not_in(self, conversation: str) -> "Excerpts":
        """Only what is worth showing beside the best, even if the best has been shown already."""
        seen = {line.strip() for line in conversation.splitlines()} | {""}
        unseen = [
            piece for piece in self._worthy() if not seen.issuperset(map(str.strip, self.code(piece).splitlines()))
        ]
        return replace(self, scores={piece: self.scores[piece] for piece in unseen})

    def _worthy(self) -> list[Piece]:
        best = max(self.scores.values(), default=0)
        return [
            piece for piece, score in self.scores.items() if piece.path in self.lines and score >= WORTH_SHOWING * best
        ]

    def text(self, max_chars: int) -> str:
        shown = self.chosen(max_chars)
        blocks = [block(piece, self.code(piece)) for piece in shown]
        room = min(int(max_chars * OUTLINE_SHARE), max_chars - sum(len(each) + 2 for each in blocks))
        return "\n\n".join([*blocks, self._outline(shown, room)]).strip()

    def chosen(self, max_chars: int) -> list[Piece]:
        readable = [piece for piece in self.scores if piece.path in self.lines]
        best = max(self.scores.values(), default=0)
        # A test that outranks all code is what the brief is about.
        code = [piece for piece in self._worthy() if not is_test_file(piece.path) or self.scores[piece] == best]
        tests = [piece for piece in readable if is_test_file(piece.path) and piece not in code]
        room = int(max_chars * (1 - OUTLINE_SHARE))
        kept_for_tests = int(max_chars * TESTS_SHARE) if tests else 0
        shown = self._fill(code, room - kept_for_tests, int(max_chars * SMALL_FILE_SHARE))
        names = {piece.name for piece in code[:3]} - {""}
        theirs = [piece for piece in tests if names.intersection(re.findall(r"\w+", self.code(piece)))]
        return shown + self._fill(theirs[:MAX_TESTS], room - sum(map(self._size, shown)), 0)

    def _fill(self, pieces: Iterable[Piece], room: int, small_file: int) -> list[Piece]:
        shown: list[Piece] = []
        for piece in pieces:
            if _covered(piece, shown):
                continue
            whole = self.file_of(piece)
            is_new = all(each.path != piece.path for each in shown)
            if is_new and self._size(whole) <= min(small_file, room):
                piece = whole
            while not shown and self._size(piece) > room and piece.stop - piece.start > 1:
                piece = replace(piece, kind="part", stop=piece.stop - 1)
            if self._size(piece) <= room:
                shown.append(piece)
                room -= self._size(piece)
        order = list(dict.fromkeys(piece.path for piece in shown))
        return sorted(shown, key=lambda piece: (order.index(piece.path), piece.start))

    def code(self, piece: Piece) -> str:
        return "".join(self.lines[piece.path][piece.start : piece.stop])

    def file_of(self, piece: Piece) -> Piece:
        return Piece(piece.path, "", "", "file", 0, len(self.lines[piece.path]))

    def _size(self, piece: Piece) -> int:
        return len(self.code(piece)) + len(piece.path) + len(piece.full_name) + HEADING_CHARS

    def _outline(self, shown: Sequence[Piece], room: int) -> str:
        names: dict[str, dict[str, str]] = {}
        for piece in self.scores:
            if piece.name and not _covered(piece, shown):
                names.setdefault(piece.path, {}).setdefault(piece.full_name, f"{piece.full_name}:{piece.start + 1}")
        heading = "Related, as name:line"
        room -= len(heading)
        lines = []
        for path, found in names.items():
            line = f"{path}: {', '.join(list(found.values())[:MAX_NAMES_PER_FILE])}"
            room -= len(line) + 1
            if room < 0:
                break
            lines.append(line)
        return "\n".join([heading, *lines]) if lines else ""


def block(piece: Piece, code: str) -> str:
    if piece.kind == "file":
        return fenced(piece.path, code)
    where = f", line {piece.start + 1}"
    if piece.kind == "part" and piece.name:
        where += f", part of {piece.full_name}"
    elif piece.owner:
        where += f", in {piece.owner}"
    return fenced(piece.path, code, where)


def _covered(piece: Piece, shown: Sequence[Piece]) -> bool:
    return any(each.path == piece.path and each.start <= piece.start < each.stop for each in shown)
