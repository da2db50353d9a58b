"""Runs commands for one run or thread."""

from collections.abc import Callable
from dataclasses import dataclass

from dev3d_desktop.engine.core import locks
from dev3d_desktop.home import Home
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.processes import Finished
from dev3d_desktop.workspace.shell import Command, Shell


@dataclass(frozen=True)
class Commands:
    """The shell, with what decides whether a command may run and when."""

    shell: Shell
    unconfined_because: str
    """Why there is no sandbox, so that each command needs approval; or empty."""
    home: Home
    queue: str
    """Where commands reach a service, the lock at which they take turns. Two suites would wreck each other's data."""

    async def run(self, command: Command, copy: Copy, on_output: Callable[[str], None] | None = None) -> Finished:
        if not self.queue:
            return await self.shell.run(command, copy, on_output)
        async with locks.queued(self.home, self.queue):
            return await self.shell.run(command, copy, on_output)
