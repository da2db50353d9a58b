"""Commands that put the company to work."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

import click
from pydantic import ValidationError

from dev3d_desktop.cli.changes import report_applied, report_refusal
from dev3d_desktop.cli.lifecycle import with_engine
from dev3d_desktop.cli.terminal import json_option, project_option, say, warn
from dev3d_desktop.cli.watcher import Watcher, can_ask
from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.events import RunFinished
from dev3d_desktop.domain.routes import POSTURES
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.api.engine import Engine

MAX_STDIN_BYTES = 1_000_000
ApplyFlag = Literal["--apply", "--apply-unbroken"] | None
Function = TypeVar("Function", bound=Callable[..., Any])


def _one_of(*words: str) -> "click.Choice[str]":
    return click.Choice(words, case_sensitive=False)


_MODEL_OPTIONS = (
    click.option("--budget", "budget_usd", type=click.FloatRange(0), metavar="USD", help="The most to spend in all."),
    click.option("--posture", type=_one_of(*POSTURES), help="How to trade cost against quality."),
    click.option("--model", metavar="ID", help="Use this model for every turn."),
    click.option("--remote", type=_one_of("never", "ask", "always"), help="Whether code may go to remote providers."),
    click.option("--approve", type=_one_of("ask", "all", "none"), help="How approvals are answered. [default: ask]"),
    json_option,
)
_RUN_OPTIONS = (
    click.option("--check", metavar="CMD", help="The command that must pass. [default: detected]"),
    click.option("--minutes", type=click.FloatRange(0, min_open=True), metavar="N", help="Pause after this long."),
    click.option("--apply", "then_apply", flag_value="--apply", help="Apply the change if a test proves it."),
    click.option(
        "--apply-unbroken", "then_apply", flag_value="--apply-unbroken", help="Or if tests only run it and pass."
    ),
    *_MODEL_OPTIONS,
)


def _with(options: tuple[Callable[[Any], Any], ...]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _options(given: dict[str, Any]) -> RunOptions:
    if given.get("check") is not None and not given["check"].strip():
        raise UserError("--check is empty.")
    try:
        return RunOptions.model_validate(given)
    except ValidationError as error:
        raise UserError(explain(error)) from error


def _typed(text: str | None) -> str:
    """`-`, or nothing with a pipe attached, means standard input."""
    if text != "-" and (text is not None or sys.stdin.isatty()):
        return text or ""
    try:
        return sys.stdin.buffer.read(MAX_STDIN_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError("Standard input is not UTF-8 text.") from error


async def _conclude(engine: Engine, watcher: Watcher, result: RunFinished, then_apply: ApplyFlag) -> int:
    state = await engine.runs.state(result.run_id)
    if not then_apply or not result.files or result.status in ("paused", "cancelled"):
        return watcher.conclude(result, state.proof, flags=f" {then_apply}" if then_apply else "")
    is_unbroken = result.evidence == "unbroken"
    if not result.verified and not (is_unbroken and then_apply == "--apply-unbroken"):
        warn("Not applied, because the run is not verified.")
        if is_unbroken:
            warn("--apply-unbroken would have applied it.")
        return watcher.conclude(result, state.proof)
    if state.last_move == "applied":
        return watcher.conclude(result, state.proof, applied=True)
    try:
        applied = await engine.changes.apply(result.run_id)
    except UserError as refusal:  # the outcome is still owed, and last of all
        report_refusal(result.run_id, refusal)
        return watcher.conclude(result, state.proof) or 1
    status = watcher.conclude(result, state.proof, applied=True)
    report_applied(result.run_id, applied, warn)
    return status


@click.command()
@click.argument("brief", required=False)
@project_option
@click.option("--pipeline", metavar="ID", help="auto, solo, quick-answer, code-change or product-build.")
@click.option("--demo", is_flag=True, help="Run the scripted demo on a sample project.")
@_with(_RUN_OPTIONS)
def run(brief: str | None, project: Path, demo: bool, as_json: bool, then_apply: ApplyFlag, **given: Any) -> int:
    """Turn BRIEF into a checked change. `-` reads it from standard input; @path puts a file in the context."""
    if demo and brief:
        raise UserError("The demo is scripted and has its own brief. Leave out BRIEF, or leave out --demo.")
    options = _options(given)
    text = "" if demo else _typed(brief)

    async def start(engine: Engine) -> int:
        floor = await (engine.floors.open_demo() if demo else engine.floors.open(project))
        watcher = Watcher(engine, floor.company, as_json=as_json)
        if demo and not as_json:
            say("Demo: the replies are scripted and the prices are pretend. The rest is real.", "yellow")

        async def starting() -> str:
            run_id = await engine.runs.start(floor, text, options)
            if not as_json and not demo:
                with suppress(UserError):  # with no model, the run says so itself
                    say(f"Expected: {await engine.insights.forecast(floor, text, options)}", dim=True)
            return run_id

        return await _conclude(engine, watcher, await watcher.follow(starting()), then_apply)

    return with_engine(start, attended=can_ask())


def _go_on(
    run_id: str,
    action: Callable[[Engine, str], Awaitable[None]],
    as_json: bool,
    then_apply: ApplyFlag,
    *,
    unless_ended: bool = False,
) -> int:
    async def go_on(engine: Engine) -> int:
        state = await engine.runs.state(await engine.runs.find(run_id))
        watcher = Watcher(engine, await engine.floors.company_of(Path(state.project)), as_json=as_json)
        if unless_ended and state.result and state.status in ("done", "failed") and state.last_move != "discarded":
            warn(f"Run {state.id} has already ended. `dev3d continue` sends it a follow-up.")
            return await _conclude(engine, watcher, state.result, None if state.applies else then_apply)

        async def starting() -> str:
            await action(engine, state.id)
            return state.id

        return await _conclude(engine, watcher, await watcher.follow(starting()), then_apply)

    return with_engine(go_on, attended=can_ask())


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--answer", default="", metavar="TEXT", help="Reply to the question or approval that it paused for.")
@click.option("--note", default="", metavar="TEXT", help="Steer the rest of the run.")
@_with(_RUN_OPTIONS)
def resume(run_id: str, answer: str, note: str, as_json: bool, then_apply: ApplyFlag, **given: Any) -> int:
    """Go on with a paused, cancelled or interrupted run. No logged model call is made again."""
    options = _options(given)
    return _go_on(
        run_id,
        lambda engine, run: engine.runs.resume(run, options, answer=answer, note=note),
        as_json,
        then_apply,
        unless_ended=not (note or answer),
    )


@click.command("continue")
@click.argument("run_id", metavar="RUN")
@click.argument("text")
@_with(_RUN_OPTIONS)
def continue_(run_id: str, text: str, as_json: bool, then_apply: ApplyFlag, **given: Any) -> int:
    """Send a run back with comments, to the same engineer in the same copy."""
    options = _options(given)
    text = _typed(text)
    return _go_on(run_id, lambda engine, run: engine.runs.follow_up(run, text, options), as_json, then_apply)


@click.command()
@click.argument("run_id", metavar="RUN")
@_with(_RUN_OPTIONS)
def update(run_id: str, as_json: bool, then_apply: ApplyFlag, **given: Any) -> int:
    """Move a run's change onto your current files, resolve any conflict, and check it again."""
    options = _options(given)
    return _go_on(run_id, lambda engine, run: engine.runs.update(run, options), as_json, then_apply)


@click.command()
@click.argument("employee")
@click.argument("text")
@project_option
@_with(_MODEL_OPTIONS)
def ask(employee: str, text: str, project: Path, as_json: bool, **given: Any) -> int:
    """Send one message in EMPLOYEE's lasting thread. They can read the project, and change nothing."""
    options = _options(given)
    text = _typed(text)

    async def converse(engine: Engine) -> int:
        floor = await engine.floors.open(project)
        watcher = Watcher(engine, floor.company, as_json=as_json, conversation=True)
        return watcher.conclude(await watcher.follow(engine.threads.send(floor, employee, text, options)))

    return with_engine(converse, attended=can_ask())


COMMANDS = (run, resume, continue_, update, ask)
