"""Finds a project's own checks from its files."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.workspace.runners.runner import Folder, ReadTexts, Runner
from dev3d_desktop.workspace.runners.table import FALLBACKS, RUNNERS

MAX_DEPTH = 2

_MANIFESTS = {name for runner in (*RUNNERS, *FALLBACKS) for name in runner.manifests}
_NOT_A_COMPONENT = re.compile(
    r"(?i)(^|/)(docs?|examples?|samples?|fixtures?|tests?|vendor|third.party|templates?)(/|$)"
)


def detect(files: Sequence[str], read: ReadTexts) -> tuple[Check, ...]:
    """One check per language and component. A component inside another of the same language is covered by that one."""
    places = {file.rpartition("/")[0] for file in files if file.rpartition("/")[2] in _MANIFESTS}
    places = {place for place in places if place.count("/") < MAX_DEPTH and not _NOT_A_COMPONENT.search(place)}
    found: dict[Check, Runner] = {}
    for place in sorted(places | {""}):
        folder = Folder(place, files, read, places - {place})
        for runner in RUNNERS:
            if not _is_covered(place, runner, found) and (command := runner.detect(folder)):
                found[Check(command=command, folder=place)] = runner
        for runner in FALLBACKS:
            if not any(check.folder == place for check in found) and (command := runner.detect(folder)):
                found[Check(command=command, folder=place)] = runner
    return tuple(found)


def _is_covered(place: str, runner: Runner, found: dict[Check, Runner]) -> bool:
    folders = [check.folder for check, by in found.items() if by.language == runner.language]
    if not runner.covers_nested_components:
        return place in folders
    return any(PurePosixPath(place).is_relative_to(folder) for folder in folders)
