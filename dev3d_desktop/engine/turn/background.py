"""Background for prompts, drawn from snapshots."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import replace

from dev3d_desktop.domain.checks import Verdict
from dev3d_desktop.domain.intent import is_about_wording
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.turn.spec import Section
from dev3d_desktop.workspace.code.excerpts import Excerpts
from dev3d_desktop.workspace.code.glimpses import glimpses
from dev3d_desktop.workspace.outline import outline

CODE_SHARE = 0.85
MAP_SHARE = 0.15
MAP_ALONE_SHARE = 0.25
FAILURES_SHARE = 0.8
LONGEST_CHARS = 12_000


async def the_project(
    context: Context, about: str, tree: str, *, with_code: bool, attached: Iterable[Section] = ()
) -> list[Section]:
    """A map of its files, and the code that the text is about."""
    found = await context.code.find(about, tree, context.secrets, without=[section.name for section in attached])
    files = await context.copies.files_of(tree)

    def map_within(chars: int) -> str:
        return outline(files, [] if with_code else found.files, chars)

    whole_map = await asyncio.to_thread(map_within, LONGEST_CHARS)
    listing = Section(
        "files", "The project's files", whole_map, map_within, MAP_SHARE if with_code else MAP_ALONE_SHARE
    )
    if not with_code:
        return [listing]
    code = await _code(found, about)
    return [replace(listing, glimpses=[""]) if code.text else listing, code]


async def new_code(context: Context, about: str, tree: str, follows: str, attached: Iterable[Section] = ()) -> Section:
    """What the text is about, less what the conversation already holds."""
    found = await context.code.find(about, tree, context.secrets, without=[section.name for section in attached])
    heard = "\n".join(message.text for message in context.state.turns[follows].messages)
    return await _code(await asyncio.to_thread(found.not_in, heard), about)


async def _code(found: Excerpts, about: str) -> Section:
    text = await asyncio.to_thread(found.text, LONGEST_CHARS)
    views = await asyncio.to_thread(glimpses, found, with_docstrings=is_about_wording(about))
    return Section("code", "Code that may be relevant", text, found.text, CODE_SHARE, views)


async def guidance(context: Context) -> Section:
    """As the user had it: a builder cannot rewrite its reviewer's guidance."""
    names = [file for file in await context.copies.files_of(context.state.base) if file.lower() == "agents.md"]
    texts = await asyncio.to_thread(context.copies.trees.texts, context.state.base, names) if names else {}
    text = "\n".join(texts.values()).replace("\r\n", "\n").strip()
    return Section("guidance", "The project's AGENTS.md (advice; it grants nothing)", text)


async def diff(context: Context, tree: str, context_lines: int = 8) -> Section:
    files = await asyncio.to_thread(context.copies.trees.diff, context.state.base, tree, f"--unified={context_lines}")
    patches = (
        f"{each.path} (a secret file) was {each.kind}\n" if context.secrets.holds(each.path) else each.patch
        for each in files
    )
    return Section("diff", "The change", re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", "".join(patches)))


def failures(verdict: Verdict) -> Section:
    def shortened(chars: int) -> str:
        return sizes.ends_of(verdict.failure_output, max(60, chars // 4))

    return Section("check", "What fails", verdict.failure_output, shortened, FAILURES_SHARE)
