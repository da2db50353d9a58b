"""Reads skills in the Agent Skills format: a folder with a `SKILL.md`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import Entry
from dev3d_desktop.domain.stages import TURN_KINDS
from dev3d_desktop.extensions.folders import candidates, main_file, named_errors
from dev3d_desktop.store import toml_files

SKILL_FILE = "SKILL.md"
SKILL_NOTE = "skill/"
"""Starts the name under which a model reads a skill's file: `skill/NAME/PATH`."""
MAX_DESCRIPTION_CHARS = 1024
MAX_HEADER_CHARS = 20_000

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_NAME = re.compile(r"(?=.{1,64}$)[^\W_]+(-[^\W_]+)*")
_HINTS = ("dev3d-stages", "dev3d-roles", "dev3d-keywords")


@dataclass(frozen=True)
class Skill:
    """Instructions that are added to the turns that they fit."""

    name: str
    description: str = ""
    body: str = ""
    stages: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    only_when_named: bool = False
    folder: Path = Path()
    source: str = ""
    enabled: bool = True
    problem: str = ""

    @property
    def entry(self) -> Entry:
        hints = {"stages": self.stages, "roles": self.roles, "keywords": self.keywords}
        details = tuple(f"{key}: {', '.join(values)}" for key, values in hints.items() if values)
        details += (f"{len(self.body):,} characters",) if self.body else ()
        return Entry(
            "skill", self.name, self.description, self.source, self.folder, self.enabled, self.problem, details
        )

    def has_other_files(self) -> bool:
        return sum(not each.name.startswith(".") for each in self.folder.iterdir()) > 1

    def read(self, path: str) -> str:
        """One of its own files. `SKILL.md` is the text that a turn is given."""
        if path == SKILL_FILE:
            return self.body
        file = (self.folder / path).resolve()
        if not file.is_relative_to(self.folder.resolve()) or not file.is_file():
            raise UserError(f"The skill {self.name} has no file {path}.")
        return toml_files.read_text(file)


@dataclass(frozen=True)
class Shelf:
    """A folder of skills: the app's own, the user's, a plugin's or the project's."""

    source: str
    folder: Path
    confined_to: Path | None = None
    """For a folder that someone else wrote: no link may lead out of this."""


def read_skills(shelves: Sequence[Shelf], switches: Mapping[str, bool]) -> list[Skill]:
    """A skill replaces one of the same name from an earlier shelf."""
    usable: dict[str, Skill] = {}
    broken = []
    for shelf in shelves:
        for folder in candidates(shelf.folder, SKILL_FILE.lower()):
            skill = _read(folder, shelf)
            skill = replace(skill, folder=folder, source=shelf.source, enabled=switches.get(skill.name, True))
            twin = usable.get(skill.name)
            if twin and twin.source == skill.source and not skill.problem:
                skill = replace(skill, problem=f"{folder}: name: '{skill.name}' is already the name of {twin.folder}.")
            if skill.problem:
                broken.append(skill)
            else:
                usable[skill.name] = skill
    return sorted([*usable.values(), *broken], key=lambda skill: skill.name)


def _read(folder: Path, shelf: Shelf) -> Skill:
    try:
        with named_errors():
            file = main_file(folder, SKILL_FILE)
            if shelf.confined_to and not file.resolve().is_relative_to(shelf.confined_to):
                raise UserError(f"{file} is a link to somewhere outside {shelf.confined_to}.")
            return _parse(toml_files.read_text(file))
    except UserError as error:
        return Skill(folder.name.lower(), problem=str(error))
    except ValueError as error:
        return Skill(folder.name.lower(), problem=f"{file}: {error}.")


@lru_cache(maxsize=1024)
def _parse(text: str) -> Skill:
    found = _FRONT_MATTER.match(text)
    if not found:
        raise ValueError("it must start with a name and a description between two lines of ---")
    header = _table(_yaml(found[1], first_line=text.count("\n", 0, found.start(1)) + 1), "the part between the ---")
    name = _line(header, "name").lower()
    description = _line(header, "description")
    if not _NAME.fullmatch(name):
        raise ValueError(f"name: '{name}' must be up to 64 letters, digits and single hyphens")
    if len(description) > MAX_DESCRIPTION_CHARS:
        raise ValueError(f"description: is longer than the limit of {MAX_DESCRIPTION_CHARS:,} characters")
    if not (body := found[2].strip()):
        raise ValueError("there are no instructions after the second ---")
    metadata = _table(header.get("metadata") or {}, "metadata")
    for key in header:
        if key.startswith("dev3d"):
            raise ValueError(f"{key}: belongs under `metadata:`, indented")
    for key in metadata:
        if key.startswith("dev3d") and key not in _HINTS:
            raise ValueError(f"metadata.{key}: unknown key; use {', '.join(_HINTS)}")
    stages, roles, keywords = (_list(metadata, key) for key in _HINTS)
    if unknown := [stage for stage in stages if stage not in TURN_KINDS]:
        raise ValueError(f"metadata.dev3d-stages: '{unknown[0]}' is not one of {', '.join(TURN_KINDS)}")
    only_when_named = str(header.get("disable-model-invocation")).lower() == "true"
    return Skill(name, description, body, stages, roles, keywords, only_when_named)


def _yaml(text: str, first_line: int) -> object:
    import yaml

    if len(text) > MAX_HEADER_CHARS:
        raise ValueError(f"the part between the --- is longer than the limit of {MAX_HEADER_CHARS:,} characters")
    try:
        return yaml.load(text, yaml.CBaseLoader)  # every value stays text: `no` is not False
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {first_line + mark.line}" if mark else "the part between the ---"
        cause = getattr(error, "problem", None) or type(error).__name__
        raise ValueError(
            f'{where} is not valid YAML ({cause}). Indent with spaces; put text with a colon in "quotes"'
        ) from error


def _table(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be lines of `key: value`")
    return {key.strip().lower(): each for key, each in value.items()}


def _line(header: dict[str, Any], key: str) -> str:
    value = header.get(key, "")
    if not isinstance(value, str):
        raise ValueError(f'{key}: must be text; put it in "quotes"')
    if not value.strip():
        raise ValueError(f"{key}: is missing")
    return " ".join(value.split())


def _list(metadata: dict[str, Any], key: str) -> tuple[str, ...]:
    value = metadata.get(key, "")
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError(f"metadata.{key}: must be words with commas between them")
    return tuple(re.findall(r"[^\s,;]+", " ".join(items).lower()))
