"""Reads JSON from servers that may leave out any field, or give it another type."""

import json
from typing import Any

Json = dict[str, Any]

DECODER = json.JSONDecoder(strict=False)  # models put raw line breaks in strings


def parse(text: str) -> Any:
    """The value, or None if the text is not JSON."""
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def parse_at(text: str, start: int) -> tuple[Any, int] | None:
    """The value that begins at `start`, and where it ends."""
    try:
        return DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None


def dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def count_at(value: Any, *keys: str) -> int:
    """A positive whole number, or 0."""
    found = dig(value, *keys)
    return int(found) if type(found) in (int, float) and 0 < found < 1e15 else 0


def list_at(value: Any, *keys: str) -> list[Any] | None:
    found = dig(value, *keys)
    return found if isinstance(found, list) else None


def records_at(value: Any, *keys: str) -> list[Json]:
    return [item for item in list_at(value, *keys) or () if isinstance(item, dict)]


def storable(text: str) -> str:
    """Joins the halves of characters that were split between deltas, and replaces any half left alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
