"""What each tool does, and what it needs permission for."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from dev3d_desktop.domain.chat import ToolSpec
from dev3d_desktop.domain.company import Grant
from dev3d_desktop.engine import sizes, web
from dev3d_desktop.engine.job import CALL_COMPANY, Job
from dev3d_desktop.engine.run import Run
from dev3d_desktop.extensions.skills import SKILL_NOTE
from dev3d_desktop.workspace.copies import Copy
from dev3d_desktop.workspace.edits import ToolError
from dev3d_desktop.workspace.files import MAX_LINES_PER_READ, Files, WrongPath, format_matches, page
from dev3d_desktop.workspace.intact import is_test_file
from dev3d_desktop.workspace.shell import Command, python_command

COMMAND_TIMEOUT_S = 300
INSTALL_TIMEOUT_S = 900


@dataclass(frozen=True)
class Bench:
    """What one call has to work with."""

    run: Run
    job: Job
    copy: Copy
    key: str
    allowed_tokens: int

    @cached_property
    def files(self) -> Files:
        return Files(self.copy.root, self.run.project.root)

    def secret_file(self, path: str) -> str:
        """Its place, if the path leads to a secret file; else empty. Blocks."""
        place, secrets = self.files.locate(path), self.run.secrets
        is_secret = secrets.holds(place) or place in secrets.places_in(self.copy.root)
        return place if is_secret and (self.copy.root / place).is_file() else ""

    async def require(
        self, key: str, title: str, subject: str, remember_as: str = "", *, in_person: bool = False
    ) -> None:
        user, employee = self.run.user, self.job.role.id
        if not await user.approves(key, employee, title, subject, remember_as=remember_as, in_person=in_person):
            raise ToolError("The user did not allow this. Go on without it, or say why you cannot.")

    async def paged(self, part: Callable[[int], str]) -> str:
        return await asyncio.to_thread(sizes.fitted, part, self.allowed_tokens)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, str]
    required: tuple[str, ...]
    doing: str
    action: Callable[..., Awaitable[str]]
    permit: Callable[..., Awaitable[None]] | None = None
    grant: Grant | None = None
    runs_once: bool = False
    """After a crash it is reported as interrupted, never run again."""
    schema: dict[str, Any] | None = None
    """An MCP tool's own, in place of `parameters`."""

    @property
    def spec(self) -> ToolSpec:
        properties = {name: {"type": kind} for name, kind in self.parameters.items()}
        schema = {"type": "object", "properties": properties, "required": list(self.required)}
        return ToolSpec(name=self.name, description=self.description, parameters=self.schema or schema)

    def activity(self, arguments: dict[str, Any]) -> str:
        return self.doing.format_map(defaultdict(lambda: ".", arguments))


async def _list_dir(bench: Bench, path: str = ".") -> str:
    return await asyncio.to_thread(bench.files.list_dir, path)


async def _read_file(bench: Bench, path: str, start_line: int = 1, max_lines: int | None = None) -> str:
    text = await asyncio.to_thread(bench.files.plain_text, path)
    return await bench.paged(lambda chars: page(text, start_line, max_lines or MAX_LINES_PER_READ, chars))


async def _search(bench: Bench, pattern: str, path: str = ".") -> str:
    place = bench.files.locate(path)
    secrets = bench.run.secrets
    # Even which lines match would give a secret away, one guess at a time.
    withheld = await asyncio.to_thread(secrets.places_in, bench.copy.root)
    found = await asyncio.to_thread(bench.copy.grep, pattern, place, withheld)
    if not found and not await asyncio.to_thread((bench.copy.root / place).exists):
        raise WrongPath(path, "is not in the project", "Leave out the path to search everywhere.")
    name = re.fullmatch(r"(?:\w+ )?(\w{3,80})(?:\\?\()?", pattern)
    if not found and name and (near := await asyncio.to_thread(bench.run.code.named, name[1])):
        places = ", ".join(f"{each.full_name} ({each.path}:{each.start + 1})" for each in near[:4])
        return f"No matches. Did you mean {places}?"
    note = "\n[Files that hold secrets were not searched.]" if withheld else ""
    return await bench.paged(lambda chars: format_matches(found, chars, secrets)) + note


async def _write_file(bench: Bench, path: str, content: str) -> str:
    return await asyncio.to_thread(bench.files.write, path, content)


async def _edit_file(bench: Bench, path: str, old: str, new: str) -> str:
    return await asyncio.to_thread(bench.files.edit, path, old, new)


async def _may_read(bench: Bench, path: str, **_: object) -> None:
    if place := await asyncio.to_thread(bench.secret_file, path):
        await bench.require(f"secret/{place}", "Show a file that may hold secrets to the model", place)


async def _may_write(bench: Bench, path: str, **_: object) -> None:
    if bench.job.stage == "test" and not is_test_file(bench.files.locate(path)):
        raise ToolError("QA changes only test files. Leave the test failing, and the builders will fix the code.")
    await _may_read(bench, path)


async def _may_run(bench: Bench, command: str, network: bool = False, **_: object) -> None:
    if bench.run.unconfined_because and not bench.run.state.demo:
        title = f"Run a command with no sandbox ({bench.run.unconfined_because})"
        await bench.require(bench.key, title, command, f"run/{command}")
    elif network:
        await bench.require(bench.key, "Run a command with network access", command, f"network/{command}")


async def _may_install(bench: Bench, command: str, folder: str = "") -> None:
    subject = f"{command} (in {folder})" if folder else command
    await bench.require(bench.key, "Install into the run's private dependencies, with network access", subject)


async def _run_shell(bench: Bench, command: str, network: bool = False, timeout_s: int = COMMAND_TIMEOUT_S) -> str:
    run = bench.run
    timeout = min(timeout_s, max(COMMAND_TIMEOUT_S, run.floor.settings.check_timeout_s))
    return (await _report(bench, Command(command, timeout, network=network, hides_secrets=True)))[1]


async def _install(bench: Bench, command: str, folder: str = "") -> str:
    home = bench.files.locate(folder)
    is_node = re.search(r"\b(npm|npx|pnpm|yarn|bun)\b", command)
    known = await asyncio.to_thread(bench.run.shell.dependencies.sources)
    names = ("node_modules",) if is_node else ("venv", ".venv")
    places = [PurePosixPath(home, name).as_posix() for name in names]
    place = next((each for each in places if each in known), places[-1])
    if not is_node:  # a project may have no environment yet, and one made by uv has no pip
        venv = PurePosixPath(place).name
        command = (
            f"[ -e {venv}/pyvenv.cfg ] || {python_command()} -m venv --system-site-packages {venv}\n"
            f"{venv}/bin/python -m pip --version >/dev/null 2>&1 || {venv}/bin/python -m ensurepip --default-pip\n"
            f"hash -r; {command}"
        )
    request = Command(command, INSTALL_TIMEOUT_S, home, network=True, installs_into=(place,), hides_secrets=True)
    succeeded, report = await _report(bench, request)
    if not succeeded:
        raise ToolError(report)
    return report


async def _report(bench: Bench, command: Command) -> tuple[bool, str]:
    finished = await bench.run.command(command, bench.copy)
    status = f"stopped after {command.timeout_s:g} s" if finished.code is None else f"exit status {finished.code}"
    return finished.code == 0, f"{sizes.ends_of(finished.output.rstrip(), bench.allowed_tokens)}\n[{status}]".lstrip()


async def _ask_user(bench: Bench, question: str) -> str:
    return await bench.run.user.answers(bench.key, bench.job.role.id, question)


async def _call_company(bench: Bench, reason: str) -> str:
    return "The company takes over from here."


async def _read_note(bench: Bench, name: str, start_line: int = 1) -> str:
    notes = {each.name: each.text for each in bench.run.state.artifacts.values()}
    notes |= {each.name: each.text for each in bench.job.sections if each.text}
    if name.startswith(SKILL_NOTE) and name not in notes:
        notes[name] = await bench.run.services.library.skill_file(bench.run.project.root, name)
    if name not in notes:
        raise ToolError(f"There is no such note. There are: {', '.join(notes)}.")
    return await bench.paged(lambda chars: page(notes[name], start_line, MAX_LINES_PER_READ, chars))


async def _may_fetch(bench: Bench, url: str, **_: object) -> None:
    host = web.host_of(url)
    await bench.require(f"fetch/{host}", f"Fetch pages from {host}", url, f"fetch/{host}")
    if await web.is_private(url):
        await bench.require(f"private/{host}", f"{host} is on your own machine or network. Fetch", url, in_person=True)


async def _fetch_page(bench: Bench, url: str, start_line: int = 1) -> str:
    text = await web.fetch(url)
    return await bench.paged(lambda chars: page(text, start_line, MAX_LINES_PER_READ, chars))


_TEXT, _NUMBER = "string", "integer"
TOOLS = {
    tool.name: tool
    for tool in (
        Tool("list_dir", "List a folder.", {"path": _TEXT}, (), "listing {path}", _list_dir),
        Tool(
            "read_file", "Read a file, or part of one.", {"path": _TEXT, "start_line": _NUMBER, "max_lines": _NUMBER},
            ("path",), "reading {path}", _read_file, _may_read,
        ),
        Tool(
            "search", "Find lines by regular expression, under path if given.", {"pattern": _TEXT, "path": _TEXT},
            ("pattern",), "searching for {pattern}", _search,
        ),
        Tool(
            "write_file", "Create a file, or replace all of it.", {"path": _TEXT, "content": _TEXT},
            ("path", "content"), "writing {path}", _write_file, _may_write, "write",
        ),
        Tool(
            "edit_file", "Replace the text old, which must occur once, with new.",
            {"path": _TEXT, "old": _TEXT, "new": _TEXT}, ("path", "old", "new"), "editing {path}",
            _edit_file, _may_write, "write",
        ),
        Tool(
            "run_shell", "Run a command in the project's top folder. Offline unless network is true.",
            {"command": _TEXT, "network": "boolean", "timeout_s": _NUMBER}, ("command",), "running {command}",
            _run_shell, _may_run, "shell", runs_once=True,
        ),
        Tool(
            "install", "Add a missing dependency with pip or npm.", {"command": _TEXT, "folder": _TEXT},
            ("command",), "running {command}", _install, _may_install, "shell", runs_once=True,
        ),
        Tool(
            "ask_user", "Ask only what the project cannot tell you.", {"question": _TEXT}, ("question",),
            "asking a question", _ask_user,
        ),
        Tool(
            CALL_COMPANY, "Hand a job that is too large for one person to a team, with planning, review and QA.",
            {"reason": _TEXT}, ("reason",), "calling in the company: {reason}", _call_company,
        ),
        Tool(
            "read_note", "Read on in a section that was cut short.", {"name": _TEXT, "start_line": _NUMBER},
            ("name",), "reading the {name} note", _read_note,
        ),
        Tool(
            "fetch_page", "Fetch a web page as text.", {"url": _TEXT, "start_line": _NUMBER}, ("url",),
            "fetching {url}", _fetch_page, _may_fetch, "fetch",
        ),
    )
}  # fmt: skip
