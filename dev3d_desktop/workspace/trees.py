"""Snapshots of a project as git trees, in an object store that is the app's own."""

import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock

from dev3d_desktop.atomic import write_atomically
from dev3d_desktop.domain.changes import FileDiff
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.workspace import git as program
from dev3d_desktop.workspace.git import IDENTITY, git, printable, split_paths

ABSENT = "000000"
EXECUTABLE = "100755"
LINK = "120000"
CONFLICT_MARKER = re.compile(r"(?m)^(<{7}|>{7}) ([0-9a-f]{40}|.+ \(dev3d\))")
"""Only the app's own, labelled or not: a project's tests and docs may hold markers on purpose."""

# As in `100644 blob ID<tab>PATH`. The app's own store always has ids of this length.
_ID_COLUMNS = slice(12, 52)
_PATH_COLUMN = 53

# Bytes go in and come out as they are, whatever the project's .gitattributes says.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff !merge\n"
_CONFIG = """[core]
repositoryformatversion = 0
bare = true
quotePath = false
looseCompression = 1
longpaths = true
precomposeUnicode = true
filemode = {posix}
symlinks = {posix}
protectNTFS = {windows}
excludesFile =
[pack]
compression = 1
[merge]
directoryRenames = false
"""


@dataclass(frozen=True)
class Change:
    """How one path differs between two trees."""

    path: str
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str

    @property
    def kind(self) -> Literal["added", "changed", "deleted"]:
        return "added" if self.old_mode == ABSENT else "deleted" if self.new_mode == ABSENT else "changed"

    def reversed(self) -> "Change":
        return Change(self.path, self.new_mode, self.old_mode, self.new_blob, self.old_blob)


@dataclass(frozen=True)
class Merged:
    """The result of a merge, with the paths that conflicted."""

    tree: str
    conflicts: tuple[str, ...] = ()


class Trees:
    """A project's snapshots are shared by its runs. What one run adds lies in `own_objects`, and goes with it."""

    def __init__(self, store: Path, own_objects: Path | None = None) -> None:
        self.store = store
        self._own_objects = own_objects
        self._env = {"GIT_DIR": str(store), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **IDENTITY}
        if own_objects:
            self._env["GIT_OBJECT_DIRECTORY"] = str(own_objects)

    def create(self) -> None:
        if not (self.store / "HEAD").exists():
            if program.version() < program.MIN_VERSION:
                raise UserError(program.TOO_OLD)
            for folder in ("objects", "refs", "info"):
                (self.store / folder).mkdir(parents=True, exist_ok=True)
            (self.store / "info" / "attributes").write_text(_ATTRIBUTES)
            (self.store / "config").write_text(_CONFIG.format(posix=os.name == "posix", windows=os.name == "nt"))
            (self.store / "HEAD").write_text("ref: refs/heads/none\n")
        if self._own_objects and not (self._own_objects / "info" / "alternates").exists():
            (self._own_objects / "info").mkdir(parents=True, exist_ok=True)
            shared = Path(os.path.relpath(self.store / "objects", self._own_objects))
            write_atomically(self._own_objects / "info" / "alternates", os.fsencode(shared.as_posix()) + b"\n")

    def lock(self) -> BaseFileLock:
        """Held while a snapshot is taken, and while old ones are swept away."""
        return FileLock(self.store / "lock", thread_local=False)

    def git(
        self,
        *args: str,
        folder: Path | None = None,
        index: Path | None = None,
        stdin: bytes = b"",
        ok: tuple[int, ...] = (0,),
        strict: bool = False,
    ) -> bytes:
        return git(*args, cwd=folder or self.store, env=self.env(folder, index), stdin=stdin, ok=ok, strict=strict)

    def env(self, folder: Path | None, index: Path | None) -> dict[str, str]:
        env = {**self._env, "GIT_INDEX_FILE": str(index or self.store / "no-index")}
        return env | ({"GIT_WORK_TREE": str(folder)} if folder else {})

    def files(self, tree: str) -> list[str]:
        return split_paths(self.git("ls-tree", "-r", "-z", "--name-only", tree))

    def blobs(self, tree: str) -> dict[str, str]:
        """The id of each file's content, by path. Links are left out."""
        entries = split_paths(self.git("ls-tree", "-r", "-z", tree))
        return {entry[_PATH_COLUMN:]: entry[_ID_COLUMNS] for entry in entries if entry.startswith("100")}

    def sizes(self, blobs: Sequence[str]) -> list[int]:
        if not blobs:
            return []
        output = self.git("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(blobs).encode())
        return [int(size) for size in output.split()]

    def contents(self, names: Sequence[str]) -> list[bytes | None]:
        """Each name is a blob's id or `tree:path`. None where there is no such file."""
        if not names:
            return []
        output = self.git("cat-file", "--batch", "-z", stdin=program.join_paths(names))
        at = 0
        found: list[bytes | None] = []
        for name in names:
            missing = os.fsencode(name) + b" missing\n"
            if output.startswith(missing, at):
                found.append(None)
                at += len(missing)
                continue
            start = output.index(b"\n", at) + 1
            _, kind, size = output[at:start].split()
            found.append(output[start : start + int(size)] if kind == b"blob" else None)
            at = start + int(size) + 1
        return found

    def texts(self, tree: str, paths: Sequence[str]) -> dict[str, str]:
        found = zip(paths, self.contents([f"{tree}:{path}" for path in paths]), strict=True)
        return {path: content.decode("utf-8-sig", "replace") for path, content in found if content is not None}

    def changes(self, old: str, new: str) -> list[Change]:
        if old == new:
            return []
        fields = split_paths(self.git("diff-tree", "-r", "-z", "--no-renames", old, new))
        return [Change(path, *head[1:].split()[:4]) for head, path in zip(fields[::2], fields[1::2], strict=True)]

    def renames(self, old: str, new: str) -> dict[str, str]:
        """Each new path, with the one that it came from, edited or not."""
        fields = split_paths(self.git("diff-tree", "-r", "-z", "-M", "--diff-filter=R", "--name-status", old, new))
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    def patch(self, old: str, new: str, *options: str) -> bytes:
        return self.git("diff-tree", "-r", "-p", "--no-renames", *options, old, new)

    def diff(self, old: str, new: str, *options: str) -> list[FileDiff]:
        sections = iter(re.split(r"(?m)^(?=diff --git )", self.patch(old, new, *options).decode(errors="replace"))[1:])
        diffs = []
        for change in self.changes(old, new):
            # git shows a file that became a link, or the reverse, as a deletion and an addition.
            retyped = change.kind == "changed" and (change.old_mode == LINK) != (change.new_mode == LINK)
            patch = next(sections) + (next(sections) if retyped else "")
            hunks = patch.partition("\n@@")[2]
            diffs.append(FileDiff(printable(change.path), change.kind, patch, hunks.count("\n+"), hunks.count("\n-")))
        return diffs

    def with_changes(self, tree: str, changes: Iterable[Change]) -> str:
        with tempfile.TemporaryDirectory(dir=self.store) as scratch:
            index = Path(scratch) / "index"
            self.git("read-tree", tree, index=index)
            return self.change_index(index, changes)

    def change_index(self, index: Path, changes: Iterable[Change]) -> str:
        """Returns its new tree."""
        entries = program.join_paths(f"{each.new_mode} {each.new_blob}\t{each.path}" for each in changes)
        self.git("update-index", "-z", "--index-info", index=index, stdin=entries)
        return self.git("write-tree", index=index).decode().strip()

    def merge(self, base: str, ours: str, theirs: str, labels: tuple[str, str] | None = None) -> Merged:
        """Three-way. A conflicted file holds both sides between markers, ours first."""
        if base == ours or ours == theirs:
            return Merged(theirs)
        if base == theirs:
            return Merged(ours)
        root = self.git("commit-tree", "-m", "base", base).decode().strip()
        sides = [self.git("commit-tree", "-m", "side", "-p", root, each).decode().strip() for each in (ours, theirs)]
        output = self.git("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides, ok=(0, 1))
        tree, *conflicts = split_paths(output)
        merged = Merged(tree, tuple(dict.fromkeys(filter(None, conflicts))))
        return self._labelled(merged, ours, dict(zip(sides, labels, strict=True))) if labels and conflicts else merged

    def overlay(self, tree: str, before: str, after: str) -> str:
        """`tree` with the edits from `before` to `after`. A file in which they conflict is taken whole from `after`."""
        merged = self.merge(before, tree, after)
        if not merged.conflicts:
            return merged.tree
        winners = [change for change in self.changes(merged.tree, after) if change.path in merged.conflicts]
        return self.with_changes(merged.tree, winners)

    def store_blob(self, content: bytes) -> str:
        return self.git("hash-object", "-w", "--stdin", stdin=content).decode().strip()

    def _labelled(self, merged: Merged, ours: str, labels: dict[str, str]) -> Merged:
        """`merge-tree` can label a marker only with the id of its side's commit."""
        marked = [each for each in self.changes(ours, merged.tree) if each.path in merged.conflicts]
        relabelled = []
        for change, content in zip(marked, self.contents([each.new_blob for each in marked]), strict=True):
            if content is not None:
                for commit, words in labels.items():
                    content = content.replace(commit.encode(), f"{words} (dev3d)".encode())
                relabelled.append(replace(change, new_blob=self.store_blob(content)))
        return replace(merged, tree=self.with_changes(merged.tree, relabelled))
