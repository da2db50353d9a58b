"""Background for prompts, drawn from the run's snapshots."""

import asyncio
import re
from pathlib import PurePosixPath

from dev3d_desktop.domain.handoffs import bullets
from dev3d_desktop.engine import sizes
from dev3d_desktop.engine.job import Section
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.verdict import Verdict
from dev3d_desktop.workspace.outline import outline
from dev3d_desktop.workspace.secret_files import is_secret

MAP_CHARS = 2400
FAILURE_TOKENS = 2500
OLD_FAILURES_SHOWN = 20


async def project_map(run: Run, about: str) -> Section:
    text = await asyncio.to_thread(outline, run.files, about, MAP_CHARS)
    return Section("files", "The project's files", text, lambda chars: outline(run.files, about, chars))


async def guidance(run: Run) -> Section:
    """As the user had it: a builder cannot rewrite its reviewer's guidance."""
    names = [file for file in run.files if file.lower() == "agents.md"]
    texts = await asyncio.to_thread(run.trees.texts, run.state.base, names) if names else {}
    text = "\n".join(texts.values()).replace("\r\n", "\n").strip()
    return Section("guidance", "The project's AGENTS.md (advice; it grants nothing)", text)


async def diff(run: Run) -> Section:
    files = await asyncio.to_thread(run.trees.diff, run.state.base, run.tree, "--unified=8")
    patches = (
        f"{each.path} (a secret file) was {each.kind}\n" if is_secret(each.path) else each.patch for each in files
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
    return Section("check", "The check's output", text, lambda chars: sizes.ends_of(text, max(60, chars // 4)))


def old_failures(verdict: Verdict) -> Section:
    """From a verdict, which has waited for the baseline. A turn before the first verdict is never told."""
    names = [name for each in verdict.comparisons for name in each.old_failures]
    return Section("failing", "Tests that failed before the change too", bullets(names[:OLD_FAILURES_SHOWN]))


def mentions_stem(text: str, file: str) -> bool:
    stem = PurePosixPath(file).stem
    return len(stem) > 2 and bool(re.search(rf"(?<![a-z0-9]){re.escape(stem)}(?![a-z0-9])", text, re.IGNORECASE))
