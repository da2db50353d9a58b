"""Writes a turn's system prompt and opening message, within an allowance."""

import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import ValidationError

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.handoffs import Part
from dev3d_desktop.domain.intent import asks_for_something_new
from dev3d_desktop.domain.routes import EditStyle
from dev3d_desktop.engine import sizes
from dev3d_desktop.engine.job import Job, Section
from dev3d_desktop.workspace.files import page

PAGED = "read_note"


@cache
def _texts() -> dict[str, str]:
    return tomllib.loads((RESOURCES / "prompts.toml").read_text("utf-8"))


def prompt(name: str, /, **values: object) -> str:
    return _texts()[name].strip().format(**values)


def system_prompt(job: Job, edits: EditStyle | None = None) -> str:
    role = job.role
    parts = [prompt("identity", name=role.name, title=role.title, voice=role.voice), prompt(job.prompt or job.stage)]
    if edits:
        parts.append(prompt(f"by_{edits}"))
    if job.handoff:
        fields = "\n".join(f"- {name}: {field.description}" for name, field in job.handoff.model_fields.items())
        parts.append(prompt("hand_off_by_tool" if job.tools else "hand_off_by_json", fields=fields))
    return "\n".join(parts)


def steering(notes: Sequence[str]) -> str:
    return "".join(f"\n\n{prompt('steer', note=note)}" for note in notes)


def for_a_tiny_model(job: Job) -> Job:
    """It loses its way in more than a few functions, and acts on every aside in its instructions."""
    sections = [
        replace(each, text=each.glimpses[min(job.fresh_starts, len(each.glimpses) - 1)], share=None)
        if each.glimpses
        else each
        for each in job.sections
    ]
    # Told that it may write something new, it does so instead of fixing what is there.
    first_advice = "reply_with_new_code" if asks_for_something_new(job.task) else "reply_with_fix"
    return replace(job, sections=sections, advice=prompt("look_again" if job.fresh_starts else first_advice))


def opening(job: Job, allowed_tokens: int, reading_tokens: int, mask: Callable[[str], str]) -> str:
    """The sections, then the task. Short sections go in whole, and long ones share what is left.

    The task is the user's own words, and is not masked.
    """
    sections = [section for section in job.sections if section.text]
    shown: dict[str, str] = {}
    for waiting, section in enumerate(sorted(sections, key=lambda each: -len(each.text))[::-1]):
        its_part = allowed_tokens // (len(sections) - waiting)
        if section.share:
            its_part = min(its_part, int(section.share * reading_tokens))
        shown[section.name] = mask(_fitted(section, its_part))
        allowed_tokens -= sizes.tokens(shown[section.name])
    parts = [f"## {section.title}\n{shown[section.name].rstrip()}" for section in sections if shown[section.name]]
    return "\n\n".join(filter(None, (*parts, job.task, job.advice)))


def _fitted(section: Section, allowed_tokens: int) -> str:
    chars = sizes.chars_for(section.text, max(0, allowed_tokens))
    if chars >= len(section.text):
        return section.text
    if section.shorten:
        return sizes.fitted(section.shorten, max(0, allowed_tokens))
    return f'{page(section.text, 1, len(section.text), max(chars, 1))}\n[More: {PAGED}("{section.name}", start_line)]'


def schema_of(job: Job) -> dict[str, Any]:
    """Without references, titles or descriptions: some servers drop the first, and the prompt has the rest."""
    assert job.handoff
    schema = job.handoff.model_json_schema()

    def plain(node: dict[str, Any], name: str = "") -> dict[str, Any]:
        if "$ref" in node:
            return plain(schema["$defs"][node["$ref"].rpartition("/")[2]])
        kept: dict[str, Any] = {key: node[key] for key in ("type", "enum", "required", "maxItems") if key in node}
        kept |= {"enum": list(job.choices[name])} if name in job.choices else {}
        kept |= {"items": plain(node["items"])} if "items" in node else {}
        if "properties" in node:
            kept["properties"] = {key: plain(value, key) for key, value in node["properties"].items()}
        return kept

    return plain(schema)


def read_handoff(job: Job, given: Mapping[str, Any] | str) -> Part:
    """Raises ValueError, in words for the model. Text counts only if all of it is the JSON."""
    assert job.handoff
    try:
        if isinstance(given, str):
            given = json.loads(re.sub(r"^```\w*\s*|\s*```$", "", given.strip()))
        handoff = job.handoff.model_validate(given)
    except ValidationError as error:
        raise ValueError(explain(error)) from error
    except (ValueError, RecursionError) as error:
        raise ValueError("it is not one JSON object") from error
    if fault := _wrong_choice(handoff.model_dump(), job.choices):
        raise ValueError(fault)
    return handoff


def _wrong_choice(data: dict[str, Any], choices: Mapping[str, Sequence[str]]) -> str:
    for name, value in data.items():
        if name in choices and value not in choices[name]:
            return f"{name} must be one of {', '.join(choices[name])}, not '{value}'"
        for item in value if isinstance(value, list) else ():
            if isinstance(item, dict) and (fault := _wrong_choice(item, choices)):
                return fault
    return ""
