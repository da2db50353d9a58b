"""Who wrote which part of a change, so that work can go back to them."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.steps import EditingAction


@dataclass
class Author:
    """Someone who has had a turn at editing the change."""

    employee: str
    last_turn: str = ""
    """Empty for someone who stands in where nobody has had such a turn."""
    files: set[str] = field(default_factory=set)


def authors(state: RunState) -> dict[str, Author]:
    """By employee, in the order in which they began."""
    found: dict[str, Author] = {}
    for step in state.steps:
        if isinstance(step.action, EditingAction) and step.turn_id in state.turns:
            author = found.setdefault(step.action.employee, Author(step.action.employee))
            author.last_turn = step.turn_id
            author.files.update(step.result.files)
    return found


def last_builder(state: RunState) -> Author:
    """Whoever built last. Resolving a conflict or repairing a merge is not building."""
    for step in reversed(state.steps):
        turn = state.turns.get(step.turn_id)
        if turn and turn.started.stage == "build":
            return authors(state)[turn.started.employee]
    return _stand_in(state)


def author_of(state: RunState, *texts: str) -> Author:
    """Whoever changed a file that the earliest of these texts names, by path or stem. Or else the first builder."""
    everyone = list(authors(state).values())
    for text in texts:
        by_path = [each for each in everyone if any(file in text for file in each.files)]
        by_stem = [each for each in everyone if any(_mentions_stem(text, file) for file in each.files)]
        if by_path or by_stem:
            return (by_path or by_stem)[0]
    return everyone[0] if everyone else _stand_in(state)


def _stand_in(state: RunState) -> Author:
    for pipeline in (state.pipeline, *state.pipelines.values()):
        if build := pipeline.stage("build"):
            return Author(build.owners[0])
    return Author(state.pipeline.stages[0].owners[0])


def _mentions_stem(text: str, file: str) -> bool:
    stem = PurePosixPath(file).stem
    return len(stem) > 2 and bool(re.search(rf"(?<![a-z0-9]){re.escape(stem)}(?![a-z0-9])", text, re.IGNORECASE))
