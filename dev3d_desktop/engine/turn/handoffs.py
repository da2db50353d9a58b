"""Asks for a hand-off in a given shape, and reads the one that comes back."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.handoffs import Part
from dev3d_desktop.engine.turn.spec import TurnSpec

HAND_OFF = "hand_off"


class InvalidHandoff(Exception):
    """The message says what is wrong, in words for the model."""


def schema_of(spec: TurnSpec) -> dict[str, Any]:
    """Without references, titles or descriptions: some servers drop the first, and the prompt has the rest."""
    assert spec.handoff
    schema = spec.handoff.model_json_schema()

    def plain(node: dict[str, Any], name: str = "") -> dict[str, Any]:
        if "$ref" in node:
            return plain(schema["$defs"][node["$ref"].rpartition("/")[2]])
        kept: dict[str, Any] = {key: node[key] for key in ("type", "enum", "required", "maxItems") if key in node}
        kept |= {"enum": list(spec.choices[name])} if name in spec.choices else {}
        kept |= {"items": plain(node["items"])} if "items" in node else {}
        if "properties" in node:
            kept["properties"] = {key: plain(value, key) for key, value in node["properties"].items()}
        return kept

    return plain(schema)


def read_handoff(spec: TurnSpec, given: Mapping[str, Any] | str) -> Part:
    """Text counts only if all of it is the JSON."""
    assert spec.handoff
    try:
        if isinstance(given, str):
            given = json.loads(re.sub(r"^```\w*\s*|\s*```$", "", given.strip()))
        handoff = spec.handoff.model_validate(given)
    except ValidationError as error:
        raise InvalidHandoff(explain(error)) from error
    except (ValueError, RecursionError) as error:
        raise InvalidHandoff("it is not one JSON object") from error
    if fault := _wrong_choice(handoff.model_dump(), spec.choices):
        raise InvalidHandoff(fault)
    return handoff


def _wrong_choice(data: dict[str, Any], choices: Mapping[str, Sequence[str]]) -> str:
    for name, value in data.items():
        if name in choices and value not in choices[name]:
            return f"{name} must be one of {', '.join(choices[name])}, not '{value}'"
        for item in value if isinstance(value, list) else ():
            if isinstance(item, dict) and (fault := _wrong_choice(item, choices)):
                return fault
    return ""
