"""What the user has been working on, by their repository's history."""

import os
from pathlib import Path

from dev3d_desktop.workspace.git import GitError, git

COMMITS_READ = 8
MAX_FILES_IN_A_COMMIT = 12
"""A larger one is an import or a sweep, and points nowhere."""


def recently_changed(project: Path, revision: str = "HEAD") -> list[str]:
    """Newest first. Empty if there is no history."""
    commits = ("--no-merges", "--min-parents=1", f"--max-count={COMMITS_READ}", "--no-show-signature")
    names = ("--format=%x01", "--name-only", "--no-renames", "--relative", "-z")
    try:
        log = os.fsdecode(git("log", *commits, *names, revision, "--", cwd=project, env={"GIT_NO_LAZY_FETCH": "1"}))
    except GitError:
        return []
    by_commit = [list(filter(None, entry.strip("\0\n").split("\0"))) for entry in log.split("\x01")]
    return list(dict.fromkeys(path for paths in by_commit if len(paths) <= MAX_FILES_IN_A_COMMIT for path in paths))
