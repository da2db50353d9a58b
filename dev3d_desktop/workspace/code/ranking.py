"""Ranks a project's definitions by how likely a brief is to be about them."""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from dev3d_desktop.domain.words import stem, stems
from dev3d_desktop.workspace.code.clues import Clues
from dev3d_desktop.workspace.code.index import Index, Piece, identifiers
from dev3d_desktop.workspace.code.languages import language_of
from dev3d_desktop.workspace.evidence.kinds import is_test_file

CANDIDATES = 600
CALLERS_FOLLOWED = 4
MAX_NAMES_FOLLOWED = 80
MAX_NAMESAKES = 3
RECENT_FILES = 4

# The best match by words scores 1. The other clues add to that.
IN_A_TRACEBACK = 1.5
IN_A_NAMED_FILE = 0.8
NAMED_AS_CODE = 0.8
NAMED_IN_PROSE = 0.1
USED_BY_A_MATCH = 0.35
IN_A_FILE_SO_CALLED = 0.3
LAST_WORKED_ON = 0.55
BESIDE_OTHER_MATCHES = 0.1
AFTER_A_BETTER_ONE = 0.88
IN_THE_HEADLINE = 1.5
PROSE_SHARE = 0.35

_SIDELINE = re.compile(r"(?i)(^|/)(docs?|examples?|samples?|bench\w*|vendor\w*|third.party|dist|node_modules)/")
_WITHOUT_LOGIC = (".md", ".rst", ".d.ts", ".pyi")

Scores = dict[Piece, float]
TextsOf = Callable[[Sequence[Piece]], list[str]]


def ranked(index: Index, clues: Clues, recent: Sequence[str], texts_of: TextsOf) -> Scores:
    """Best first."""
    scores = _by_words(index, clues)
    _add_names(index, clues, scores)
    _add_places(index, clues, scores)
    _add_what_they_use(index, scores, texts_of)
    _add_recent_work(index, recent, scores)
    _add_file_names(clues, scores)
    weighted = _spread({piece: score * _weight(piece, clues) for piece, score in scores.items()})
    return {piece: weighted[piece] for piece in _best_first(weighted)}


def _best_first(scores: Scores) -> list[Piece]:
    return sorted(scores, key=lambda piece: (-scores[piece], piece))


def _by_words(index: Index, clues: Clues) -> Scores:
    """The prose is scored by itself too, or the name of a thin wrapper would drown what the brief says is wrong."""
    by_all: dict[int, float] = defaultdict(float)
    by_prose: dict[int, float] = defaultdict(float)
    for phrase, matches in index.matches(clues.phrases).items():
        weight = IN_THE_HEADLINE if phrase in clues.headline else 1
        for totals in (by_all, by_prose) if phrase in clues.prose else (by_all,):
            for number, score in matches.items():
                totals[number] += weight * score
    best = max(by_all.values(), default=1)
    best_by_prose = max(by_prose.values(), default=1)
    total = {
        n: (1 - PROSE_SHARE) * score / best + PROSE_SHARE * by_prose[n] / best_by_prose for n, score in by_all.items()
    }
    pieces = index.numbered(heapq.nlargest(CANDIDATES, total, key=total.__getitem__))
    return defaultdict(float, {piece: total[number] for number, piece in pieces.items()})


def _add_names(index: Index, clues: Clues, scores: Scores) -> None:
    """A name that many definitions share says less, unless the brief names the class too."""
    said = {name.lower() for name in (*clues.names, *clues.words)}
    bonuses = dict.fromkeys((*clues.plain_words, *clues.words), NAMED_IN_PROSE)
    bonuses |= {name.lower(): NAMED_AS_CODE for name in clues.names}
    for name, bonus in bonuses.items():
        found = index.named(name)
        namesakes = len({(piece.path, piece.owner) for piece in found})
        for piece in found:
            with_owner = piece.owner.lower() in said
            share = 1 if with_owner else namesakes**-0.5
            scores[piece] += bonus * share * (0.3 if piece.kind == "part" else 1)


def _add_places(index: Index, clues: Clues, scores: Scores) -> None:
    for path in clues.files:
        lines = [line for file, line in clues.frames if file == path]
        for piece in index.inside(path):
            scores[piece] += IN_A_NAMED_FILE / (2 if lines else 1)
            if any(piece.start <= line < piece.stop for line in lines):
                scores[piece] += IN_A_TRACEBACK


def _add_what_they_use(index: Index, scores: Scores, texts_of: TextsOf) -> None:
    """A brief names the function that the user called, and the fault is often in one that it calls."""
    callers = [piece for piece in _best_first(scores) if language_of(piece.path)][:CALLERS_FOLLOWED]
    gains: Scores = defaultdict(float)
    for caller, text in zip(callers, texts_of(callers), strict=True):
        used = " ".join(re.findall(r"(?<!\w)(?:\w+(?=\()|_?[A-Z][A-Z_]{2,}\b|_\w+)", text))
        for name in identifiers(used)[:MAX_NAMES_FOLLOWED]:
            found = [each for each in index.named(name) if each.name == name != caller.name and each.kind != "part"]
            found = [each for each in found if each.path == caller.path] or found
            found = [each for each in found if each.owner == caller.owner] or found
            for piece in found if len(found) <= MAX_NAMESAKES else ():
                gains[piece] = max(gains[piece], USED_BY_A_MATCH * scores[caller] / len(found))
    for piece, gain in gains.items():
        scores[piece] += gain


def _add_recent_work(index: Index, recent: Sequence[str], scores: Scores) -> None:
    """A vague brief is most often about what its writer was last working on."""
    sources = [path for path in recent if language_of(path) and not is_test_file(path)]
    for at, path in enumerate(sources[:RECENT_FILES], 1):
        if pieces := index.inside(path):
            best = max(pieces, key=lambda piece: (scores.get(piece, 0), piece.kind == "function"))
            scores[best] += LAST_WORKED_ON / at**0.5


def _add_file_names(clues: Clues, scores: Scores) -> None:
    """People name a file by its subject: "the postgres parser"."""
    said = set(map(stem, clues.words))
    shares = {}
    for path in {piece.path for piece in scores}:
        words = stems(PurePosixPath(path).stem)
        shares[path] = len(said & words.keys()) / max(1, len(words))
    for piece in scores:
        scores[piece] += IN_A_FILE_SO_CALLED * shares[piece.path]


def _spread(scores: Scores) -> Scores:
    """Several matches in one file make its best one likelier. Its others give way to the best of other files."""
    by_file: dict[str, list[Piece]] = defaultdict(list)
    for piece in _best_first(scores):
        by_file[piece.path].append(piece)
    spread = {}
    for pieces in by_file.values():
        company = BESIDE_OTHER_MATCHES * sum(scores[each] / at**2 for at, each in enumerate(pieces[1:], 1))
        for at, piece in enumerate(pieces):
            spread[piece] = (scores[piece] + company) * AFTER_A_BETTER_ONE ** min(at, 6)
    return spread


def _weight(piece: Piece, clues: Clues) -> float:
    """Prose, examples and type stubs repeat a brief's words more than the code that has to change."""
    if piece.path in clues.files:
        return 1
    if is_test_file(piece.path) or piece.path.lower().endswith(_WITHOUT_LOGIC) or _SIDELINE.search(piece.path):
        return 0.5
    is_only_a_name = piece.kind != "function" and piece.stop - piece.start < 7  # these match too easily
    return 0.7 if is_only_a_name or (language_of(piece.path) and not piece.name) else 1
