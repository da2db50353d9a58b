"""Runs the git program. Everything in `workspace` but commands blocks, and belongs in a thread."""

import os
import re
import subprocess
import threading
from collections.abc import Iterable, Mapping, Sequence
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
    "PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "TMPDIR", "DEVELOPER_DIR",
    "SYSTEMROOT", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "TEMP",
)  # fmt: skip
_NOTHING_OF_THEIRS_RUNS = ["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"]


class GitError(UserError):
    """A git command failed."""

    def __init__(self, complaint: str) -> None:
        self.complaint = re.sub(r"(?m)^(fatal|error|warning): ", "", complaint).strip()[-600:]
        super().__init__(f"git could not go on: {self.complaint}")


def git(
    *args: str,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    ok: tuple[int, ...] = (0,),
    strict: bool = False,
) -> bytes:
    """`strict` makes a failure of a file that git could not read and would only warn of."""
    with _started(args, cwd, env) as process:
        output, complaint = process.communicate(stdin)
    if process.returncode not in ok or (strict and b"unable to access" in complaint):
        raise GitError(complaint.decode(errors="replace"))
    return output


def start_of_git(*args: str, cwd: Path, env: Mapping[str, str], max_bytes: int, timeout: float) -> bytes:
    """For output that may be huge, and for which a status of 1 means that there is none."""
    with _started(args, cwd, env, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        timer = threading.Timer(timeout, process.kill)
        timer.start()
        output = process.stdout.read(max_bytes)
        timer.cancel()
        if len(output) == max_bytes:
            process.kill()
            return output
    if process.returncode < 0:
        raise UserError(f"That took more than {timeout:.0f} s.")
    if process.returncode > 1:
        raise GitError("it refused the request")
    return output


def _started(
    args: Sequence[str], cwd: Path, env: Mapping[str, str] | None, stderr: int = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    inherited = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    try:
        return subprocess.Popen(
            ["git", *_NOTHING_OF_THEIRS_RUNS, *args],
            cwd=cwd,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C.UTF-8", "LANGUAGE": "en", **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,  # Ctrl-C is for the run, which then saves its work with git
        )
    except FileNotFoundError as error:
        missing = "git is not installed. Install it and try again." if cwd.is_dir() else f"The folder {cwd} is gone."
        raise UserError(missing) from error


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
