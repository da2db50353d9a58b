"""Reads and writes the TOML files that users also edit by hand."""

import tomllib
from collections.abc import Mapping, MutableMapping, MutableSequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.errors import UserError

MAX_BYTES = 2_000_000

Shape = TypeVar("Shape", bound=BaseModel)


def read(path: Path, shape: type[Shape]) -> Shape:
    """A missing file counts as an empty one."""
    text = read_text(path)
    try:
        return shape.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        pasted = "\N{NO-BREAK SPACE}" in text
        cure = "Retype its no-break spaces." if pasted else 'Correct that line; text needs "quotes".'
        raise UserError(f"{path} is not valid TOML: {error}. {cure}") from error
    except RecursionError as error:
        raise UserError(f"{path} is nested too deeply.") from error
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error, shape)}") from error


def write(path: Path, value: BaseModel) -> None:
    """Changes only the keys that differ, so that the user's comments and layout stay."""
    import tomlkit

    shape = type(value)
    try:
        wanted = shape.model_validate(value.model_dump(warnings=False))
    except ValidationError as error:
        raise UserError(f"Not saved: {explain(error, shape)}") from error
    text = read_text(path)
    stored = read(path, shape).model_dump(mode="json", exclude_defaults=True) if text.strip() else {}
    document = tomlkit.parse(text)
    document.setdefault("version", 1)
    _update(document, stored, wanted.model_dump(mode="json", exclude_defaults=True))
    write_atomically(path, tomlkit.dumps(document).encode())


def _update(table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        before = old.get(key)
        node = table.get(key)
        if value == before:
            continue
        if isinstance(value, dict) and isinstance(node, MutableMapping):
            _update(node, before or {}, value)
        elif before and isinstance(node, MutableSequence) and value and isinstance(value[0], dict):
            _update_rows(node, before, value)
        else:
            table[key] = value


def _update_rows(rows: MutableSequence[Any], old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
    kept = {row.get("id") for row in new}
    for at in reversed(range(len(old))):
        if old[at].get("id") not in kept:
            del rows[at], old[at]
    for at, row in enumerate(new):
        if at < len(old):
            _update(rows[at], old[at], row)
        else:
            rows.append(row)
    while len(rows) > len(new):
        del rows[-1]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        return path.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
