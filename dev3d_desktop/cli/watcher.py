"""Follows a run or a thread in the terminal: progress, approvals, Ctrl-C and the outcome."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Awaitable
from pathlib import Path

import click

from dev3d_desktop.cli.hints import hinted
from dev3d_desktop.cli.terminal import harmless, say, say_json, warn
from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.checks import Verdict
from dev3d_desktop.domain.company import Company
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.narration import Line, dollars, first_line, narrate, outcome_label
from dev3d_desktop.domain.proof import proof_lines
from dev3d_desktop.engine.api.engine import Engine

EXIT_STATUS = {"done": 0, "failed": 1, "paused": 3, "cancelled": 130}
_COLOURS = {"done": "green", "failed": "red", "paused": "yellow", "cancelled": "yellow"}
_HOW_TO_GO_ON = {"budget": " --budget USD", "answer": " --answer TEXT", "approval": " --answer yes|no"}
_SLOW_TOOLS = ("run_shell", "install")
"""Shown when they start, not when they end."""
PROOF_LINES_SHOWN = 5
_CLEAR_LINE = "\r\x1b[K"


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def print_line(line: Line) -> None:
    colour = "yellow" if line.kind == "attention" else None
    say(f"  {line.who}: {line.text}" if line.who else line.text, colour, dim=line.kind == "tools")


class Watcher:
    """Prints one run's or thread's events as they come, and puts its questions to the user."""

    def __init__(self, engine: Engine, company: Company, *, as_json: bool, conversation: bool = False) -> None:
        self._engine = engine
        self._company = company
        self._as_json = as_json
        self._conversation = conversation
        self._requests: asyncio.Queue[ev.Asked] = asyncio.Queue()
        self._prompting = self._has_status = False
        self._streamed = ""
        self._result: ev.RunFinished | None = None
        engine.subscribe(self._on_event)

    async def follow(self, starting: Awaitable[str]) -> ev.RunFinished:
        run_id = await starting
        loop = asyncio.get_running_loop()
        conversations = self._engine.conversations
        signal.signal(signal.SIGINT, lambda *_: asyncio.run_coroutine_threadsafe(conversations.cancel(run_id), loop))
        signal.signal(signal.SIGTERM, lambda *_: asyncio.run_coroutine_threadsafe(conversations.pause(run_id), loop))
        answering = asyncio.create_task(self._answer_requests())
        await self._engine.conversations.wait(run_id)
        answering.cancel()
        self._status("")
        assert self._result
        return self._result

    def conclude(
        self, result: ev.RunFinished, proof: Verdict | None = None, *, applied: bool = False, flags: str = ""
    ) -> int:
        """Prints the outcome, last of all, and gives the exit status."""
        if self._as_json:
            say_json(result.model_dump_json())
        elif self._conversation and result.status == "done":
            if self._streamed:
                say("")
            if self._streamed.strip() != result.summary.strip():  # what streamed may have turned out to be thinking
                say(result.summary)
        elif self._conversation:
            warn(hinted(result.summary, result.remedy))
            if result.waits_for == "approval":
                warn("Ask again on a terminal, or with --approve all.")
        else:
            print_outcome(result, proof, applied=applied, flags=flags)
        return EXIT_STATUS[result.status]

    def _on_event(self, _: Path | None, event: ev.Event | ev.Live) -> None:
        if isinstance(event, ev.Asked) and can_ask():
            self._requests.put_nowait(event)
        if isinstance(event, ev.RunFinished):
            self._result = event
        elif self._as_json:
            if isinstance(event, ev.Event) or (self._conversation and isinstance(event, ev.Streamed)):
                say_json(event.model_dump_json())
        elif self._conversation:
            self._converse(event)
        else:
            self._report(event)

    def _converse(self, event: ev.Event | ev.Live) -> None:
        if isinstance(event, ev.Streamed) and event.kind == "text" and sys.stdout.isatty():
            self._streamed += event.text
            say(event.text, newline=False)
        elif isinstance(event, ev.RoutingDecision | ev.ToolFinished | ev.ModelFailed | ev.Warned):
            if self._streamed:
                say("")
            self._streamed = ""
            if line := narrate(event, self._company):
                click.secho(harmless(f"{line.who}: {line.text}" if line.who else line.text), dim=True, err=True)

    def _report(self, event: ev.Event | ev.Live) -> None:
        if isinstance(event, ev.Streamed) and event.kind == "activity":
            self._status(f"  {event.employee}: {event.text}")
        elif isinstance(event, ev.ToolStarted) and event.tool in _SLOW_TOOLS:
            self._status("")
            say(f"  {self._company.find(event.employee).name}: {event.activity}", dim=True)
        elif isinstance(event, ev.ToolFinished) and event.tool in _SLOW_TOOLS and event.ok:
            return
        elif isinstance(event, ev.CheckOutput):
            self._status(f"  check: {event.text.rstrip().rpartition(chr(10))[2]}")
        elif not (isinstance(event, ev.Asked) and can_ask()) and (line := narrate(event, self._company)):
            self._status("")
            print_line(line)
            if isinstance(event, ev.HandedOff) and event.name == "report" and "\n" in event.text.strip():
                say(event.text, dim=True)

    def _status(self, text: str) -> None:
        """One line that is rewritten in place."""
        if sys.stdout.isatty() and not self._prompting and (text or self._has_status):
            click.echo(_CLEAR_LINE + first_line(harmless(text), 78), nl=False)
            self._has_status = bool(text)

    async def _answer_requests(self) -> None:
        while True:
            asked = await self._requests.get()
            self._status("")
            self._prompting = True
            choices = " [yes/no/always]" if asked.can_remember else " [yes/no]" if asked.kind == "approval" else ""
            warn(f"\n{self._company.find(asked.employee).name} asks. {asked.title}:\n\n{asked.subject}\n")
            while self._prompting:
                click.echo(f"Your answer{choices}: ", nl=False, err=True)
                typed = await _read_line()
                if not typed:
                    await self._engine.conversations.pause(asked.run_id)
                    return
                try:
                    await self._engine.conversations.answer(asked.run_id, asked.key, typed)
                    self._prompting = False
                except UserError as error:
                    warn(str(error))


async def _read_line() -> str:
    """On a daemon thread, which unlike an executor's does not keep the process alive after Ctrl-C."""
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str] = loop.create_future()

    def read() -> None:
        typed = os.read(sys.stdin.fileno(), 65536).decode(errors="replace")
        loop.call_soon_threadsafe(lambda: None if line.done() else line.set_result(typed))

    threading.Thread(target=read, daemon=True).start()
    return await line


def print_outcome(result: ev.RunFinished, proof: Verdict | None, *, applied: bool = False, flags: str = "") -> None:
    label = outcome_label(result.status, result)
    unverified = result.status == "done" and not result.verified and not result.answered_only
    colour = "yellow" if unverified else _COLOURS[result.status]
    say(f"\n{label.capitalize()} ({dollars(result.spent_usd, result.spent_is_estimate)})", colour)
    say(hinted(result.summary, result.remedy))
    for line in proof_lines(proof, most=PROOF_LINES_SHOWN) if proof else ():
        say(f"  {line}")
    run = result.run_id
    if result.files:
        more = f" and {len(result.files) - 8} more" if len(result.files) > 8 else ""
        say(f"Changed: {', '.join(result.files[:8])}{more}")
    if result.status in ("paused", "cancelled"):
        say(f"Go on with: dev3d resume {run}{_HOW_TO_GO_ON.get(result.waits_for, '')}{flags}", dim=True)
    elif result.files and not applied:
        accept = f" | dev3d accept {run}" if result.altered_checks else ""
        say(f"Next: dev3d diff {run} | dev3d apply {run}{accept} | dev3d continue {run} TEXT", dim=True)
