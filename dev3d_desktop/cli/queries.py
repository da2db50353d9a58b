"""Commands that only look."""

import json
import textwrap
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import click
from pydantic import ValidationError

from dev3d_desktop.cli.hints import hinted
from dev3d_desktop.cli.lifecycle import on_floor, with_engine
from dev3d_desktop.cli.terminal import (
    FOLDER,
    json_option,
    project_if_any_option,
    project_option,
    say,
    say_json,
    table,
    warn,
)
from dev3d_desktop.cli.watcher import print_line, print_outcome
from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.base import explain
from dev3d_desktop.domain.changes import RunSummary
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.narration import as_markdown, dollars, first_line, narrate, outcome_label, spend_table
from dev3d_desktop.domain.routes import CLAUSE_BREAK, POSTURES, Model, Posture, Route, RouteRequest
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.domain.stages import TURN_KINDS, TurnKind
from dev3d_desktop.engine.api.engine import Engine
from dev3d_desktop.routing import router

MAX_REQUEST_BYTES = 20_000_000
_LEVEL_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@click.option("--project", type=FOLDER, help="Only this project's. [default: all]")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=30, show_default=True)
@json_option
def runs(project: Path | None, limit: int, as_json: bool) -> int:
    """List runs, newest first."""

    async def show_runs(engine: Engine) -> None:
        found = await engine.runs.history(await engine.floors.open(project) if project else None, limit)
        if as_json:
            for each in found:
                say_json(json.dumps({"run_id": each.id, **each.model_dump(exclude={"id"})}))
            return
        header = ("RUN", "STARTED", "PROJECT", "OUTCOME", "CHANGE", "SPENT", "BRIEF")
        table([header, *map(_run_row, found)] if found else [("No runs yet.",)])
        if len(found) == limit:
            warn(f"These are the newest {limit}. --limit shows more.")

    return with_engine(show_runs)


def _run_row(run: RunSummary) -> tuple[str, ...]:
    return (
        run.id,
        datetime.fromtimestamp(run.started_at).strftime("%b %d %H:%M"),
        "demo" if run.demo else Path(run.project).name,
        "interrupted" if run.interrupted else outcome_label(run.status, run),
        run.move,
        "" if run.demo else dollars(run.spent_usd, run.spent_is_estimate),
        first_line(run.brief, 50),
    )


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--full", is_flag=True, help="With prompts, routing reasons, hand-offs and tool output.")
@click.option("--markdown", is_flag=True, help="Export as Markdown.")
@json_option
def show(run_id: str, full: bool, markdown: bool, as_json: bool) -> int:
    """Show a run's transcript, spend and outcome."""

    async def show_run(engine: Engine) -> None:
        state = await engine.runs.state(await engine.runs.find(run_id))
        if as_json:
            for event in state.events:
                say_json(event.model_dump_json())
            return
        company = await engine.floors.company_of(Path(state.project))
        if markdown:
            say(as_markdown(state, company))
            return
        for event in state.events:
            if event is not state.result and (line := narrate(event, company)):
                print_line(line)
                is_report = isinstance(event, ev.HandedOff) and event.name == "report"
                if (full or is_report) and line.detail.strip() not in line.text:
                    say(textwrap.indent(line.detail.strip(), "      "), dim=True)
        say(f"\n{spend_table(state)}", dim=True)
        if state.result:
            print_outcome(state.result, state.proof, applied=state.last_move in ("applied", "discarded"))

    return with_engine(show_run)


@click.command()
@click.argument("text", default="")
@click.option("--role", metavar="ID", help="Whose turn it would be.")
@click.option("--stage", type=click.Choice(list(TURN_KINDS), case_sensitive=False))
@click.option("--posture", type=click.Choice(POSTURES, case_sensitive=False))
@click.option("--request", type=click.File("rb"), help="Route a JSON request on its own catalog; - is standard input.")
@project_option
@json_option
def route(
    text: str,
    role: str | None,
    stage: TurnKind | None,
    posture: Posture | None,
    request: BinaryIO | None,
    project: Path,
    as_json: bool,
) -> int:
    """Show which model a turn about TEXT would get, and why. Calls no model."""
    if request:
        asked = _read_request(request)
        say_json(router.route(asked, asked.models).model_dump_json())
        return 0
    if not role or not stage:
        raise click.UsageError("Give --role and --stage, or --request.")

    async def preview(engine: Engine, floor: Floor) -> None:
        decision = await engine.insights.preview(
            floor, floor.company.find(role), stage, text, RunOptions(posture=posture)
        )
        say_json(decision.model_dump_json()) if as_json else _print_route(decision)

    return on_floor(project, preview)


def _read_request(file: BinaryIO) -> RouteRequest:
    content = file.read(MAX_REQUEST_BYTES + 1)
    if len(content) > MAX_REQUEST_BYTES:
        raise UserError(f"The request is larger than {MAX_REQUEST_BYTES // 1_000_000} MB.")
    try:
        return RouteRequest.model_validate(json.loads(content))
    except ValidationError as error:
        raise UserError(f"The request cannot be used. {explain(error, RouteRequest)}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"The request is not valid JSON: {error}") from error


def _print_route(decision: Route) -> None:
    say(f"{decision.model} ({decision.tier})", "green")
    say(f"{decision.gist}\n\nIn full:")
    for clause in decision.reason.split(CLAUSE_BREAK):
        say(f"  {clause}")
    if complexity := decision.complexity:
        terms = ", ".join(f"{name} {size:+.2f}" for name, size in complexity.terms.items())
        say(f"Complexity {complexity.value:.2f}: {terms}")
    say(f"Fallbacks: {', '.join(decision.fallbacks) or 'none'}")
    if decision.considered:
        table([("NOT CHOSEN", "WHY"), *((each.model, each.reason) for each in decision.considered)])


@click.command()
@json_option
def models(as_json: bool) -> int:
    """List the models that were found, and why any cannot be used."""

    async def show_models(engine: Engine) -> None:
        catalog = await engine.insights.catalog()
        if as_json:
            say_json(catalog.model_dump_json())
            return
        if catalog.models:
            table(
                [("MODEL", "TIER", "WINDOW", "TOOLS", "$/M IN / OUT", "QUALITY", ""), *map(_model_row, catalog.models)]
            )
        else:
            warn("No model was found. Start LM Studio's server or Ollama; `dev3d doctor` says more.")
        for server in catalog.servers:
            if server.problem:
                warn(hinted(server.problem, server.remedy))
        if remedy := catalog.price_remedy:
            warn(hinted("An unpriced model gets no work.", remedy))

    return with_engine(show_models)


def _model_row(model: Model) -> tuple[str, ...]:
    no_price = "?" if model.unroutable else "free"
    return (
        model.id,
        model.tier,
        f"{model.context:,}" if model.context else "unknown",
        "native" if model.tools else "in the prompt",
        no_price if model.free else f"{model.input_price:g} / {model.output_price:g}",
        "unrated" if model.quality is None else f"{model.quality:.2f} {model.rating_source}",
        model.unroutable or (f"in reserve: {model.reserve}" if model.reserve else "remote" if model.remote else ""),
    )


@click.command()
@project_option
def spend(project: Path) -> int:
    """Print every model call on a floor as CSV."""

    async def export(engine: Engine, floor: Floor) -> None:
        say(await engine.insights.charges_csv(floor), newline=False)

    return on_floor(project, export)


@click.command()
@project_if_any_option
def doctor(project: Path | None) -> int:
    """Check the servers, git, the sandbox and the project, and say how to cure each problem."""

    async def examine(engine: Engine) -> int:
        findings = await engine.doctor(project or (None if Path.home().is_relative_to(Path.cwd()) else Path()))
        for finding in findings:
            say(f"{finding.level:<8}", _LEVEL_COLOURS[finding.level], newline=False)
            say(f"{finding.subject}: {hinted(finding.text, finding.remedy)}")
        return int(any(finding.level == "problem" for finding in findings))

    return with_engine(examine)


COMMANDS = (runs, show, route, models, spend, doctor)
