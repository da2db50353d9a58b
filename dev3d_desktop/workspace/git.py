"""Runs the git program. Everything in `workspace` but commands blocks, and belongs in a thread."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from dev3d_desktop.domain.errors import UserError

MIN_VERSION = (2, 38)  # merge-tree --write-tree
TOO_OLD = "dev3d needs git {}.{} or newer. Upgrade git and try again.".format(*MIN_VERSION)

IDENTITY = {
    "GIT_AUTHOR_NAME": "dev3d",
    "GIT_AUTHOR_EMAIL": "dev3d@localhost",
    "GIT_COMMITTER_NAME": "dev3d",
    "GIT_COMMITTER_EMAIL": "dev3d@localhost",
}
# Enough to find the user's ignore rules. No key gets through, and no GIT_DIR of whoever started the app.
_PASSED_ON = (
    "PATH", "HOME", "XDG_CONFIG_HOME", "TMPDIR", "DEVELOPER_DIR",
    "SYSTEMROOT", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "TEMP",
)  # fmt: skip
_NOTHING_OF_THEIRS_RUNS = ["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"]


class GitError(UserError):
    pass


def git(
    *args: str,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    ok: tuple[int, ...] = (0,),
    timeout: float | None = None,
) -> bytes:
    inherited = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    try:
        done = subprocess.run(
            ["git", *_NOTHING_OF_THEIRS_RUNS, *args],
            cwd=cwd,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C.UTF-8", "LANGUAGE": "en", **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=timeout,
            start_new_session=True,  # Ctrl-C is for the run, which then saves its work with git
        )
    except FileNotFoundError as error:
        missing = (
            f"The folder {cwd} is gone." if not cwd.is_dir() else "git is not installed. Install it and try again."
        )
        raise GitError(missing) from error
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git took more than {timeout:.0f} s.") from error
    if done.returncode not in ok:
        raise GitError(f"git failed: {done.stderr.decode(errors='replace').strip()[-600:]}")
    return done.stdout


def version() -> tuple[int, ...]:
    number = git("version", cwd=Path(Path.home().anchor)).split()[2]
    return tuple(int(part) for part in number.split(b".")[:2])


def split_paths(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def join_paths(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def printable(path: str) -> str:
    """A file name that is not UTF-8, made safe to store and show."""
    return os.fsencode(path).decode(errors="replace")
