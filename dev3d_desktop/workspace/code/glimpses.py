"""Views of the ranked code for a tiny model, which copies what it is shown and loses its way in much of it."""

from collections.abc import Sequence

from dev3d_desktop.workspace.code.excerpts import Excerpts, block
from dev3d_desktop.workspace.code.index import Piece
from dev3d_desktop.workspace.code.languages import language_of
from dev3d_desktop.workspace.code.syntax import parse
from dev3d_desktop.workspace.edits import lines_of
from dev3d_desktop.workspace.evidence.kinds import is_test_file

MAX_CHARS = 4400
MAX_PIECES = 3
# Of the best score, for a piece to be shown beside the best one.
SHARE_IF_SHORT = 0.5
SHARE_IF_LONG = 0.85
SHORT_CHARS = 1000
SMALL_FILE_CHARS = 1300
LONGEST_DOCSTRING_LINES = 3


def glimpses(found: Excerpts, *, with_docstrings: bool) -> list[str]:
    """First the few best pieces together, and then each of the best functions by itself."""
    best = max(found.scores.values(), default=0)
    pieces = [
        piece
        for piece, score in found.scores.items()
        if piece.path in found.lines and (score == best or not (is_test_file(piece.path) or piece.kind == "part"))
    ]
    close = [piece for piece in pieces[:MAX_PIECES] if found.scores[piece] >= _least_share(found, piece) * best]
    together = list(dict.fromkeys(_widened(found, piece) for piece in close))
    alone = [[piece] for piece in pieces if _has_logic(found, piece)][:MAX_PIECES]
    views = [_view(found, each, with_docstrings) for each in (together, *alone)]
    return views[:1] + list(filter(None, views[1:])) if views[0] else []


def _least_share(found: Excerpts, piece: Piece) -> float:
    return SHARE_IF_SHORT if len(found.code(piece)) <= SHORT_CHARS else SHARE_IF_LONG


def _widened(found: Excerpts, piece: Piece) -> Piece:
    whole = found.file_of(piece)
    return whole if len(found.code(whole)) <= SMALL_FILE_CHARS else piece


def _has_logic(found: Excerpts, piece: Piece) -> bool:
    """Unlike a constant, or a class that only names an error."""
    if piece.kind != "container":
        return piece.kind == "function"
    language = language_of(piece.path)
    return bool(
        language and any(each.kind == "function" for each in parse(found.code(piece), language).every_definition())
    )


def _view(found: Excerpts, pieces: Sequence[Piece], with_docstrings: bool) -> str:
    """The best comes last, next to the brief."""
    blocks: list[str] = []
    for piece in pieces:
        text = block(piece, found.code(piece) if with_docstrings else _without_long_docstring(found, piece))
        if sum(map(len, blocks)) + len(text) <= MAX_CHARS:
            blocks.insert(0, text)
    return "\n\n".join(blocks)


def _without_long_docstring(found: Excerpts, piece: Piece) -> str:
    code = found.code(piece)
    language = language_of(piece.path)
    definitions = parse(code, language).definitions if language and piece.kind == "function" else []
    if not definitions or len(docstring := definitions[0].docstring) <= LONGEST_DOCSTRING_LINES:
        return code
    lines = lines_of(code)
    return "".join(lines[: docstring.start] + lines[docstring.stop :])
