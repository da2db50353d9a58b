"""Private copies of a project. Freed ones are kept as spares, since updating one costs far less than making one."""

import shutil
import threading
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dev3d_desktop.workspace.git import GitError, split_paths
from dev3d_desktop.workspace.snapshot import CACHES, record, untracked_files
from dev3d_desktop.workspace.trees import Trees

MAX_SPARES = 2
SEARCH_PATIENCE_S = 30

BUILD_LITTER = (
    "/build/", "/dist/", "**/target/debug/", "**/target/release/", "**/target/tmp/", "**/target/CACHEDIR.TAG",
    ".rustc_info.json", "*.egg-info/", ".coverage", ".coverage.*", "/htmlcov/", "/coverage/", "*.o", "*.class",
)  # fmt: skip


class Copy:
    def __init__(self, trees: Trees, folder: Path, spares: Path) -> None:
        self.root = folder / "files"
        self.temp = folder / "temp"
        self._trees, self._folder, self._spares = trees, folder, spares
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

    def reset(self, tree: str, *, keep_ignored: bool = False) -> None:
        with self._busy:
            if not self._folder.exists():
                self._take_spare()
            self._ready.unlink(missing_ok=True)
            self.root.mkdir(parents=True, exist_ok=True)
            self._git("-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree)
            kept = [f"--exclude={pattern}" for pattern in (*CACHES, *BUILD_LITTER)] if keep_ignored else ["-x"]
            self._git("clean", "-ffdq", *kept)
            self._ready.touch()

    def save(self, written: Iterable[str] = ()) -> str:
        """`written` files were made on purpose, so they count even where an ignore rule would hide them."""
        with self._busy:
            left_out = [*CACHES, *BUILD_LITTER]
            files = [*self.tracked(), *untracked_files(self._trees, self.root, left_out, self._index), *written]
            return record(self._trees, self.root, self._index, files)

    def tracked(self) -> list[str]:
        return split_paths(self._git("ls-files", "-z"))

    def grep(self, pattern: str, path: str) -> bytes:
        """Lines of `path NUL number NUL text`. A pattern that is no valid expression is taken literally."""

        def run(syntax: str, text: str) -> bytes:
            caches = [f":(exclude,glob)**/{folder.strip('/')}/**" for folder in CACHES]
            arguments = ("grep", "--untracked", "-Inz", syntax, "-e", text, "--", f":(literal){path}", *caches)
            return self._trees.git(
                *arguments, folder=self.root, index=self._index, ok=(0, 1), timeout=SEARCH_PATIENCE_S
            )

        with suppress(GitError):
            return run("-P", pattern)
        return run("-F", pattern)

    def free(self) -> None:
        with self._busy:
            if self.exists() and len(list(self._spares.glob("*"))) < MAX_SPARES:
                self._git("clean", "-ffdxq")
                self._ready.unlink()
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


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # git's objects on Windows, and some build caches, are read-only
        for entry in folder.rglob("*"):
            if not entry.is_symlink():
                entry.chmod(0o700)
        shutil.rmtree(folder)
