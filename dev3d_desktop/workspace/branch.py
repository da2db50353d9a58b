"""Commits a change on a new branch of the user's repository. Their index and files stay as they are."""

import os
import tempfile
from pathlib import Path

from dev3d_desktop.domain.changes import Conflict
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.workspace.apply import places_of, refuse_markers
from dev3d_desktop.workspace.git import IDENTITY, GitError, git, join_paths, printable, split_paths
from dev3d_desktop.workspace.project import Project
from dev3d_desktop.workspace.trees import ABSENT, LINK, Change, Trees

_NO_BLOB = "0" * 40


def commit_on_new_branch(
    project: Project, trees: Trees, base: str, changed: str, branch: str, message: str
) -> list[str]:
    """Merges the change alone onto HEAD: neither uncommitted work nor a later commit is touched. Returns notes."""
    root = project.root
    prefix = _prefix(root)
    ref = _new_ref(root, branch)
    head = git("rev-parse", "-q", "--verify", "HEAD", cwd=root, ok=(0, 1)).decode().strip()
    refuse_markers(trees, base, changed)
    changes = trees.changes(base, changed)
    for change in changes:
        if any((root / part / ".git").exists() for part in Path(change.path).parents[:-1]):
            raise UserError(f"{printable(change.path)} is in a submodule. Apply to the files instead of a branch.")
    added = join_paths(f"./{change.path}" for change in changes if change.kind == "added")
    ignored = [path[2:] for path in split_paths(git("check-ignore", "-z", "--stdin", cwd=root, stdin=added, ok=(0, 1)))]

    committed = trees.with_changes(base, [_as_committed(root, trees, head, prefix, each.path) for each in changes])
    merged = trees.merge(base, committed, changed)
    if merged.conflicts:
        cause = "the change rests on edits that HEAD lacks, or collides with a later commit"
        raise Conflict(f"{cause}, in {places_of(trees, merged)}. Commit your work first, or apply to the files.")
    due = [change for change in trees.changes(committed, merged.tree) if change.path not in ignored]
    with tempfile.TemporaryDirectory(dir=trees.store) as scratch:
        has_identity = git("var", "GIT_AUTHOR_IDENT", cwd=root, ok=(0, 128))
        env = {"GIT_INDEX_FILE": str(Path(scratch) / "index"), **({} if has_identity else IDENTITY)}
        git("read-tree", head or "--empty", cwd=root, env=env)
        git("update-index", "-z", "--index-info", cwd=root, env=env, stdin=_entries(root, trees, prefix, due))
        tree = git("write-tree", cwd=root, env=env).decode().strip()
        parent = ["-p", head] if head else []
        commit = git("commit-tree", "--no-gpg-sign", *parent, tree, cwd=root, env=env, stdin=message.encode())
        git("update-ref", ref, commit.decode().strip(), "", cwd=root, env=env)

    notes = [f"Left out, because git ignores them: {printable(', '.join(ignored))}."] if ignored else []
    if ignored or project.snapshot() != base or git("status", "--porcelain", "--untracked-files", ".", cwd=root):
        notes.append(
            "HEAD differs from the files that the run started with, so the branch itself has not been checked."
        )
    return notes


def _prefix(root: Path) -> str:
    try:
        return os.fsdecode(git("rev-parse", "--show-prefix", cwd=root)).removesuffix("\n")
    except GitError as error:
        raise UserError(f"{root} is not in a git repository, so it cannot have a branch.") from error


def _new_ref(root: Path, branch: str) -> str:
    ref = f"refs/heads/{branch}"
    if branch.startswith("-") or not git("check-ref-format", "--normalize", ref, cwd=root, ok=(0, 1)):
        raise UserError(f"'{branch}' is not a valid branch name.")
    if git("rev-parse", "-q", "--verify", ref, cwd=root, ok=(0, 1)):
        raise UserError(f"The branch '{branch}' already exists. Choose another name.")
    return ref


def _as_committed(root: Path, trees: Trees, head: str, prefix: str, path: str) -> Change:
    """HEAD's version of a file as a checkout would write it, since that is the form that snapshots hold."""
    entry = git("--literal-pathspecs", "ls-tree", "-z", head, "--", path, cwd=root).split() if head else []
    if not entry or entry[1] != b"blob":
        return Change(path, ABSENT, ABSENT, _NO_BLOB, _NO_BLOB)
    mode = entry[0].decode()
    content = git("cat-file", "blob" if mode == LINK else "--filters", f"{head}:{prefix}{path}", cwd=root)
    return Change(path, ABSENT, mode, _NO_BLOB, trees.store_blob(content))


def _entries(root: Path, trees: Trees, prefix: str, changes: list[Change]) -> bytes:
    entries = []
    for change, content in zip(changes, trees.contents([each.new_blob for each in changes]), strict=True):
        convert = "--no-filters" if change.new_mode == LINK else f"--path={change.path}"
        blob = git("hash-object", "-w", "--stdin", convert, cwd=root, stdin=content or b"").decode().strip()
        entries.append(f"{change.new_mode} {blob}\t{prefix}{change.path}")
    return join_paths(entries)
