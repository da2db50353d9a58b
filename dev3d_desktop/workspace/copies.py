"""Private copies of a project. Freed ones are kept as spares, since updating one costs far less than making one."""

import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dev3d_desktop.workspace import litter
from dev3d_desktop.workspace.folders import open_up, remove_folder, scrub
from dev3d_desktop.workspace.git import GitError, split_paths, start_of_git
from dev3d_desktop.workspace.snapshot import CACHES, Unreadable, record
from dev3d_desktop.workspace.trees import Trees

MAX_SPARES = 3
SEARCH_PATIENCE_S = 30
MAX_MATCHES_PER_FILE = 5000
MAX_SEARCH_BYTES = 2_000_000


class Copy:
    """A folder that holds one tree, for tools and commands to work in. Every method blocks."""

    def __init__(self, trees: Trees, folder: Path, spares: Path) -> None:
        self.root = folder / "files"
        self.temp = folder / "temp"
        self._trees = trees
        self._folder = folder
        self._spares = spares
        self._index = folder / "index"
        self._ready = folder / "ready"
        # A cancelled coroutine leaves its thread running, and the next step must wait for it.
        self._busy = threading.RLock()

    def exists(self) -> bool:
        return self._ready.exists()

    def ensure(self, tree: str) -> None:
        """Makes the copy if it is missing, and leaves work in progress alone."""
        with self._busy:
            if not self.exists():
                self.reset(tree)

    def invalidate(self) -> None:
        """From now on it counts as missing, so that the next `ensure` lays it out again, even after a kill."""
        with self._busy:
            self._ready.unlink(missing_ok=True)

    def reset(self, tree: str) -> None:
        with self._busy:
            if not self._folder.exists():
                self._take_spare()
            self._ready.unlink(missing_ok=True)
            self.root.mkdir(parents=True, exist_ok=True)
            scrub(self.root, set(self.tracked()))
            self._git("-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree)
            self._ready.touch()

    def start_afresh(self, tree: str) -> None:
        """Empties its temporary folder too, but for the caches of compilers, which know when they are stale."""
        with self._busy:
            self.reset(tree)
            self.temp.mkdir(exist_ok=True)
            open_up(self.temp)
            for entry in self.temp.iterdir():
                if entry.is_symlink() or not entry.is_dir():
                    entry.unlink()
                elif entry.name != ".cache":
                    remove_folder(entry)

    def new_xml_files(self) -> list[Path]:
        """Those that a command has made, in the copy or straight in its temporary folder."""
        made = split_paths(self._git("ls-files", "-z", "--others", "--exclude=node_modules", "--", "*.xml"))
        return [*(self.root / path for path in made), *self.temp.glob("*.xml")]

    def save(self, written: Sequence[str] = ()) -> str:
        """`written` files were made on purpose, so they count even where an ignore rule would hide them."""
        with self._busy:
            try:
                return self._save(written)
            except Unreadable:  # a command took our rights away
                open_up(self.root)
                return self._save(written)

    def _save(self, written: Sequence[str]) -> str:
        trees = self._trees
        root = self.root
        index = self._index
        before = self._git("write-tree").decode().strip()
        files = [*self.tracked(), *litter.new_files(trees, root, index), *written]
        tree = record(trees, root, index, files)
        changes = trees.changes(before, tree)
        gone = [change for change in changes if change.kind == "deleted"]
        if gone and (moved := litter.moved_out_of_sight(trees, root, index, before, gone)):
            tree = record(trees, root, index, [*files, *moved])
            changes = trees.changes(before, tree)
        if built := litter.compiled(root, changes):
            tree = trees.change_index(index, [change.reversed() for change in built])
        return tree

    def tracked(self) -> list[str]:
        return split_paths(self._git("ls-files", "-z"))

    def grep(self, pattern: str, path: str, without: Sequence[str]) -> bytes:
        """Lines of `path NUL number NUL text`. A pattern that is no valid expression is taken literally."""

        def run(syntax: str, text: str) -> bytes:
            caches = [f":(exclude,glob)**/{folder.strip('/')}/**" for folder in CACHES]
            left_out = [f":(exclude,literal){place}" for place in without]
            arguments = ("grep", "--untracked", "-Inz", f"--max-count={MAX_MATCHES_PER_FILE}", syntax, "-e", text)
            places = ("--", f":(literal){path}", *caches, *left_out)
            env = self._trees.env(self.root, self._index)
            return start_of_git(
                *arguments, *places, cwd=self.root, env=env, max_bytes=MAX_SEARCH_BYTES, timeout=SEARCH_PATIENCE_S
            )

        with suppress(GitError):
            return run("-P", pattern)
        return run("-F", pattern)

    def free(self) -> None:
        with self._busy:
            if self.exists() and len(list(self._spares.glob("*"))) < MAX_SPARES:
                self._ready.unlink()
                scrub(self.root, set(self.tracked()))
                remove_folder(self.temp)
                self._spares.mkdir(parents=True, exist_ok=True)
                self._folder.rename(self._spares / uuid.uuid4().hex)
            remove_folder(self._folder)

    def _take_spare(self) -> None:
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        for spare in self._spares.glob("*"):
            with suppress(OSError):  # another run took it first
                spare.rename(self._folder)
                return

    def _git(self, *args: str) -> bytes:
        # Only the process that holds the run's lock gets here, so an index lock is left over from a crash.
        self._index.with_suffix(".lock").unlink(missing_ok=True)
        return self._trees.git(*args, folder=self.root, index=self._index)
