"""Reads stored JSON into today's types, which may since have lost a key or a value."""

import json
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

Stored = TypeVar("Stored")


def read_stored(shape: TypeAdapter[Stored], body: str) -> Stored:
    """A retired key is ignored, and a retired value gives way to its field's default."""
    while True:
        try:
            return shape.validate_json(body, extra="ignore")
        except ValidationError as error:
            data = json.loads(body)
            fault = error.errors()[0]
            if fault["type"] == "missing" or not _remove(data, fault["loc"]):
                raise
            body = json.dumps(data)


def _remove(data: Any, place: tuple[int | str, ...]) -> bool:
    """Removes the value at a fault's place, which also names the members of unions along the way."""
    holder = None
    last: int | str = ""
    for part in place:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            holder = data
            last = part
            data = holder[part]  # type: ignore[index]
    if holder is None:
        return False
    del holder[last]  # type: ignore[arg-type]
    return True
