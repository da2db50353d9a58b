"""The tools that run a command in a copy."""

import asyncio
import re
from pathlib import PurePosixPath

from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.tools.tool import Arguments, Count, Text, Tool, ToolContext
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.processes import Finished
from dev3d_desktop.workspace.shell import Command, python_command

COMMAND_TIMEOUT_S = 300
INSTALL_TIMEOUT_S = 900


class RunShell(Arguments):
    command: Text
    network: bool = False
    timeout_s: Count = COMMAND_TIMEOUT_S


class Install(Arguments):
    command: Text
    folder: Text = ""


async def _may_run(call: ToolContext, given: RunShell) -> None:
    why_unconfined = call.context.commands.unconfined_because
    if why_unconfined and not call.context.state.demo:
        title = f"Run a command with no sandbox ({why_unconfined})"
        await call.require(call.key, title, given.command, f"run/{given.command}")
    elif given.network:
        await call.require(call.key, "Run a command with network access", given.command, f"network/{given.command}")


async def _run_shell(call: ToolContext, given: RunShell) -> str:
    longest_s = max(COMMAND_TIMEOUT_S, call.context.floor.settings.check_timeout_s)
    command = Command(given.command, min(given.timeout_s, longest_s), network=given.network, hides_secrets=True)
    return _report(call, command, await call.context.commands.run(command, call.copy))


async def _may_install(call: ToolContext, given: Install) -> None:
    subject = f"{given.command} (in {given.folder})" if given.folder else given.command
    await call.require(call.key, "Install into the run's private dependencies, with network access", subject)


async def _install(call: ToolContext, given: Install) -> str:
    commands = call.context.commands
    folder = call.files.locate(given.folder)
    is_node = re.search(r"\b(npm|npx|pnpm|yarn|bun)\b", given.command)
    known = await asyncio.to_thread(commands.shell.dependencies.sources)
    names = ("node_modules",) if is_node else ("venv", ".venv")
    places = [PurePosixPath(folder, name).as_posix() for name in names]
    place = next((each for each in places if each in known), places[-1])
    text = given.command if is_node else _with_pip_in(PurePosixPath(place).name, given.command)
    command = Command(text, INSTALL_TIMEOUT_S, folder, network=True, installs_into=(place,), hides_secrets=True)
    finished = await commands.run(command, call.copy)
    if finished.code != 0:
        raise ToolError(_report(call, command, finished))
    return _report(call, command, finished)


def _with_pip_in(venv: str, command: str) -> str:
    """A project may have no environment yet, and one made by uv has no pip."""
    return (
        f"[ -e {venv}/pyvenv.cfg ] || {python_command()} -m venv --system-site-packages {venv}\n"
        f"{venv}/bin/python -m pip --version >/dev/null 2>&1 || {venv}/bin/python -m ensurepip --default-pip\n"
        f"hash -r; {command}"
    )


def _report(call: ToolContext, command: Command, finished: Finished) -> str:
    status = f"stopped after {command.timeout_s:g} s" if finished.code is None else f"exit status {finished.code}"
    return f"{sizes.ends_of(finished.output.rstrip(), call.allowed_tokens)}\n[{status}]".lstrip()


RUN_SHELL = Tool(
    name="run_shell",
    description="Run a command in the project's top folder. Offline unless network is true.",
    arguments=RunShell,
    activity="running {command}",
    run=_run_shell,
    permit=_may_run,
    grant="shell",
    runs_once=True,
)
INSTALL = Tool(
    name="install",
    description="Add a missing dependency with pip or npm.",
    arguments=Install,
    activity="running {command}",
    run=_install,
    permit=_may_install,
    grant="shell",
    runs_once=True,
)
