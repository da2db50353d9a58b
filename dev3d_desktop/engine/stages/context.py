"""Background for prompts, drawn from the run's snapshots."""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from dev3d_desktop.domain.handoffs import bullets
from dev3d_desktop.domain.intent import is_about_wording
from dev3d_desktop.engine import sizes
from dev3d_desktop.engine.job import Section
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.verdict import Verdict
from dev3d_desktop.workspace.code.excerpts import Excerpts
from dev3d_desktop.workspace.code.glimpses import glimpses
from dev3d_desktop.workspace.outline import outline

CODE_SHARE = 0.85
MAP_SHARE = 0.15
MAP_ALONE_SHARE = 0.25
FAILURES_SHARE = 0.8
LONGEST_CHARS = 12_000
FAILURE_TOKENS = 2500
OLD_FAILURES_SHOWN = 20


async def the_project(
    run: Run, about: str, tree: str, *, with_code: bool, attached: Iterable[Section] = ()
) -> list[Section]:
    """A map of its files, and the code that the text is about."""
    found = await run.code.find(about, tree, without=[section.name for section in attached])
    files = await run.files_of(tree)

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


async def new_code(run: Run, about: str, follows: str, attached: Iterable[Section] = ()) -> Section:
    """What the text is about, less what the conversation already holds."""
    found = await run.code.find(about, run.tree, without=[section.name for section in attached])
    heard = "\n".join(message.text for message in run.state.turns[follows].messages)
    return await _code(await asyncio.to_thread(found.not_in, heard), about)


async def _code(found: Excerpts, about: str) -> Section:
    text = await asyncio.to_thread(found.text, LONGEST_CHARS)
    views = await asyncio.to_thread(glimpses, found, with_docstrings=is_about_wording(about))
    return Section("code", "Code that may be relevant", text, found.text, CODE_SHARE, views)


async def guidance(run: Run) -> Section:
    """As the user had it: a builder cannot rewrite its reviewer's guidance."""
    names = [file for file in run.files if file.lower() == "agents.md"]
    texts = await asyncio.to_thread(run.trees.texts, run.state.base, names) if names else {}
    text = "\n".join(texts.values()).replace("\r\n", "\n").strip()
    return Section("guidance", "The project's AGENTS.md (advice; it grants nothing)", text)


async def diff(run: Run) -> Section:
    files = await asyncio.to_thread(run.trees.diff, run.state.base, run.tree, "--unified=8")
    patches = (
        f"{each.path} (a secret file) was {each.kind}\n" if run.secrets.holds(each.path) else each.patch
        for each in files
    )
    return Section("diff", "The change", re.sub(r"(?m)^index \w+\.\.\w+.*\n", "", "".join(patches)))


def failures(verdict: Verdict) -> Section:
    parts = []
    for each in verdict.failing:
        old = set(each.after.failures or ()) - set(each.new_failures)
        aside = (
            f"\nThese failed before the change too: {', '.join(sorted(old)[:OLD_FAILURES_SHOWN])}"
            if old and each.new_failures
            else ""
        )
        parts.append(f"$ {each.after.check}\n{sizes.ends_of(each.after.output, FAILURE_TOKENS)}{aside}")
    text = "\n\n".join(parts)
    return Section(
        "check", "The check's output", text, lambda chars: sizes.ends_of(text, max(60, chars // 4)), FAILURES_SHARE
    )


def old_failures(verdict: Verdict) -> Section:
    """From a verdict, which has waited for the baseline. A turn before the first verdict is never told."""
    names = [name for each in verdict.comparisons for name in each.old_failures]
    return Section("failing", "Tests that failed before the change too", bullets(names[:OLD_FAILURES_SHOWN]))


def mentions_stem(text: str, file: str) -> bool:
    stem = PurePosixPath(file).stem
    return len(stem) > 2 and bool(re.search(rf"(?<![a-z0-9]){re.escape(stem)}(?![a-z0-9])", text, re.IGNORECASE))
