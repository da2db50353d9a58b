"""Runs one command with capped time and output, and leaves none of its processes behind."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

KEPT_BYTES = 2_000_000
_ESCAPE_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x00")


@dataclass(frozen=True)
class Finished:
    """How a command ended. It has no `code` if it ran out of time."""

    code: int | None
    """None after a timeout."""
    output: str
    seconds: float


class _Collector(asyncio.SubprocessProtocol):
    """Keeps the start and the end of the output, and passes whole lines on as they come."""

    def __init__(self, on_output: Callable[[str], None] | None, kept_bytes: int) -> None:
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._on_output = on_output
        self._half = kept_bytes // 2
        self._kept = bytearray()
        self._dropped = 0
        self._unfinished_line = b""

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._kept += data
        if (excess := len(self._kept) - 2 * self._half) > 0:
            del self._kept[self._half : self._half + excess]
            self._dropped += excess
        if self._on_output and len(self._kept) < KEPT_BYTES:
            lines, ending, self._unfinished_line = (self._unfinished_line + data).rpartition(b"\n")
            if ending:
                self._on_output(_plain(lines + ending))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return _plain(bytes(self._kept[: self._half] + gap + self._kept[self._half :]))


def _plain(output: bytes) -> str:
    return _ESCAPE_CODES.sub("", output.decode(errors="replace")).replace("\r\n", "\n")


async def run(
    command: Sequence[str] | str,
    cwd: Path,
    env: Mapping[str, str],
    timeout_s: float,
    on_output: Callable[[str], None] | None = None,
    kept_bytes: int = KEPT_BYTES,
) -> Finished:
    """A string goes to the system's shell."""
    loop = asyncio.get_running_loop()
    started = time.monotonic()
    collector = _Collector(on_output, kept_bytes)
    spawn, arguments = (
        (loop.subprocess_shell, [command]) if isinstance(command, str) else (loop.subprocess_exec, command)
    )
    starting = asyncio.create_task(
        spawn(
            lambda: collector,
            *arguments,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    )
    code = None
    try:
        # Cancelled in mid-start, asyncio kills only the first process, and then waits for ever on the others' pipe.
        transport, _ = await asyncio.shield(starting)
        with suppress(TimeoutError):
            await asyncio.wait_for(collector.exited.wait(), timeout_s)
            code = transport.get_returncode()
    finally:
        await asyncio.shield(_end(starting, collector))
    return Finished(code, collector.text(), time.monotonic() - started)


async def _end(starting: Awaitable[tuple[asyncio.SubprocessTransport, object]], collector: _Collector) -> None:
    transport, _ = await starting
    _kill_tree(transport.get_pid())
    with suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(collector.exited.wait(), collector.drained.wait()), 2)
    transport.close()


def _kill_tree(pid: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        # bubblewrap's child leaves the group a moment before it arranges to die with its parent.
        with suppress(OSError):
            os.killpg(pid, signal.SIGSTOP)
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                os.kill(int(child), signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
