"""The user's own edits in a run's copy outlive every step that replaces the copy's files."""

import asyncio

from dev3d_desktop.domain.steps import HandEdit
from dev3d_desktop.engine.core.context import RunContext


async def with_hand_edits(run: RunContext, tree: str, since: int) -> str:
    """An earlier tree, with the edits that the user has made after that step."""
    for edit in run.state.finished(HandEdit):
        if edit.number > since:
            tree = await asyncio.to_thread(run.copies.trees.overlay, tree, edit.tree, edit.result.tree)
    return tree
