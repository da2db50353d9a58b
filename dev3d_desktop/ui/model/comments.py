"""The user's comments on the lines of a diff."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class DiffLine:
    """One line of a diff, as it is shown."""

    sign: Literal["+", "-", " ", "@"]
    number: int
    """In the new file, or in the old one for a removed line."""
    text: str


Comments = dict[tuple[str, DiffLine], str]
"""By file and line."""


def as_follow_up(comments: Comments) -> str:
    notes = [
        f"{path}, {'removed line' if line.sign == '-' else 'line'} {line.number} (`{line.text.strip()}`): {text}"
        for (path, line), text in comments.items()
    ]
    return "\n".join(["Comments from my review:", *notes])


def to_rows(comments: Comments) -> list[Sequence[object]]:
    return [(path, *astuple(line), text) for (path, line), text in comments.items()]


def from_rows(rows: Iterable[Sequence[Any]]) -> Comments:
    return {(str(path), DiffLine(sign, int(number), str(code))): str(text) for path, sign, number, code, text in rows}
