"""Writes a turn's system prompt and opening message, within an allowance."""

from collections.abc import Callable
from dataclasses import replace

from dev3d_desktop.domain.intent import asks_for_something_new
from dev3d_desktop.domain.routes import EditStyle
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.prompts import prompt
from dev3d_desktop.engine.tools.colleagues import READ_NOTE
from dev3d_desktop.engine.turn.spec import Section, TurnSpec
from dev3d_desktop.workspace.files import page


def system_prompt(spec: TurnSpec, edits: EditStyle | None = None) -> str:
    role = spec.role
    parts = [prompt("identity", name=role.name, title=role.title, voice=role.voice), prompt(spec.prompt or spec.stage)]
    if edits:
        parts.append(prompt(f"by_{edits}"))
    if spec.handoff:
        fields = "\n".join(f"- {name}: {field.description}" for name, field in spec.handoff.model_fields.items())
        parts.append(prompt("hand_off_by_tool" if spec.tools else "hand_off_by_json", fields=fields))
    return "\n".join(parts)


def for_a_tiny_model(spec: TurnSpec) -> TurnSpec:
    """It loses its way in more than a few functions, and acts on every aside in its instructions."""
    sections = [
        replace(each, text=each.glimpses[min(spec.fresh_starts, len(each.glimpses) - 1)], share=None)
        if each.glimpses
        else each
        for each in spec.sections
    ]
    # Told that it may write something new, it does so instead of fixing what is there.
    first_advice = "reply_with_new_code" if asks_for_something_new(spec.task) else "reply_with_fix"
    return replace(spec, sections=sections, advice=prompt("look_again" if spec.fresh_starts else first_advice))


def first_message(spec: TurnSpec, allowed_tokens: int, reading_tokens: int, mask: Callable[[str], str]) -> str:
    """The sections, then the task. Short sections go in whole, and long ones share what is left.

    The task is the user's own words, and is not masked.
    """
    sections = [section for section in spec.sections if section.text]
    shown: dict[str, str] = {}
    for waiting, section in enumerate(sorted(sections, key=lambda each: -len(each.text))[::-1]):
        its_part = allowed_tokens // (len(sections) - waiting)
        if section.share:
            its_part = min(its_part, int(section.share * reading_tokens))
        shown[section.name] = mask(_fitted(section, its_part))
        allowed_tokens -= sizes.tokens(shown[section.name])
    parts = [f"## {section.title}\n{shown[section.name].rstrip()}" for section in sections if shown[section.name]]
    return "\n\n".join(filter(None, (*parts, spec.task, spec.advice)))


def _fitted(section: Section, allowed_tokens: int) -> str:
    chars = sizes.chars_for(section.text, max(0, allowed_tokens))
    if chars >= len(section.text):
        return section.text
    if section.shorten:
        return sizes.fitted(section.shorten, max(0, allowed_tokens))
    start = page(section.text, 1, len(section.text), max(chars, 1))
    return f'{start}\n[More: {READ_NOTE.name}("{section.name}", start_line)]'
