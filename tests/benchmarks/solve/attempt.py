"""One tool's go at one task: its folders, its environment and its time limit."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

GRACE_S = 10


@dataclass(frozen=True)
class Server:
    url: str
    model: str
    seed: int


@dataclass
class Attempt:
    brief: str
    server: Server
    folder: Path
    limit_s: float
    seconds: float = 0

    @property
    def project(self):
        return self.folder / "project"

    @property
    def home(self):
        return self.folder / "home"

    @property
    def output(self):
        return self.folder / "output.txt"

    def environment(self, **extra):
        """Nothing else is inherited, so no tool finds the user's keys or settings."""
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return {"PATH": path, "HOME": str(self.home), "LANG": "C.UTF-8", "PYTHONUNBUFFERED": "1", **extra}

    def run(self, command, env):
        """Times the command. Returns its exit status, or None if it was stopped at the limit."""
        started = time.monotonic()
        with self.output.open("ab") as output:
            process = subprocess.Popen(
                command,
                cwd=self.project,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            return process.wait(self.limit_s)
        except subprocess.TimeoutExpired:
            return None
        finally:
            self.seconds = time.monotonic() - started
            _stop_group(process)


def _stop_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_S)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
