"""The way to the project's index, off the event loop."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Iterable

from dev3d_desktop.engine.core.copies import Copies
from dev3d_desktop.engine.core.tasks import BackgroundTasks
from dev3d_desktop.workspace.code.excerpts import Excerpts
from dev3d_desktop.workspace.code.finder import Finder
from dev3d_desktop.workspace.code.history import recently_changed
from dev3d_desktop.workspace.code.index import Piece
from dev3d_desktop.workspace.project import Project
from dev3d_desktop.workspace.secrets.known import Secrets

INDEXING_PATIENCE_S = 10
"""After this long a turn opens with what has been indexed so far, and the rest goes on beside it."""

log = logging.getLogger(__name__)


class CodeSearch:
    """The index is only a help, so a run goes on without it if it cannot be used."""

    def __init__(self, project: Project, copies: Copies, tasks: BackgroundTasks) -> None:
        self._project = project
        self._copies = copies
        self._tasks = tasks
        self._recent: list[str] | None = None
        self._finder: Finder | None = None
        self._tree = ""
        self._batches: list[list[str]] = []
        self._busy = asyncio.Lock()

    async def find(self, text: str, tree: str, secrets: Secrets, without: Iterable[str] = ()) -> Excerpts:
        try:
            async with self._busy:
                finder = await self._indexed(tree, text)
                if self._recent is None:
                    self._recent = await asyncio.to_thread(recently_changed, self._project.root)
                return await asyncio.to_thread(finder.find, text, [*without, *secrets.places], self._recent)
        except sqlite3.Error:
            log.exception("The project's index could not be used")
            return Excerpts({}, {})

    def named(self, name: str) -> list[Piece]:
        """Blocks. The definitions with that name; failing that, those with the nearest names."""
        try:
            return (self._finder.definitions_named(name) or self._finder.definitions_like(name)) if self._finder else []
        except sqlite3.Error:
            return []

    async def _indexed(self, tree: str, text: str) -> Finder:
        if self._finder and tree == self._tree:
            return self._finder
        finder = await asyncio.to_thread(lambda: Finder(self._copies.trees, tree, self._project.data))
        self._batches = await asyncio.to_thread(finder.batches_to_index, text)
        self._finder = finder
        self._tree = tree
        deadline = time.monotonic() + INDEXING_PATIENCE_S
        while self._batches and time.monotonic() < deadline:
            await asyncio.to_thread(finder.index, self._batches.pop(0))
        if self._batches:
            self._tasks.start(self._index_the_rest(finder))
        return finder

    async def _index_the_rest(self, finder: Finder) -> None:
        while self._batches and finder is self._finder:
            async with self._busy:
                if finder is self._finder:
                    await asyncio.to_thread(finder.index, self._batches.pop(0))
