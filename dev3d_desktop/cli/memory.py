"""Commands for floor memory."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from dev3d_desktop.cli.lifecycle import on_floor, with_engine
from dev3d_desktop.cli.terminal import json_option, only_lists, project_if_any_option, project_option, say_json, table
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import FACT_KINDS, Fact, FactKind
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.engine.api.engine import Engine

_FACT_KIND = click.Choice(FACT_KINDS, case_sensitive=False)


@click.group(invoke_without_command=True)
@click.option("--search", metavar="TEXT", default="", help="Only the facts that match, best first.")
@project_if_any_option
@json_option
@click.pass_context
def memory(context: click.Context, search: str, project: Path | None, as_json: bool) -> int | None:
    """List what this floor remembers, or change it."""

    async def show(engine: Engine, floor: Floor) -> None:
        facts = await engine.extensions.memory.facts(floor, search)
        say_json(json.dumps([asdict(fact) for fact in facts])) if as_json else _print_facts(*facts)

    return on_floor(project or Path(), show) if only_lists(context) else None


def _print_facts(*facts: Fact) -> None:
    rows = [(str(fact.id), fact.kind, "always" if fact.always else "if it matches", fact.text) for fact in facts]
    table([("ID", "KIND", "GIVEN", "FACT"), *rows] if rows else [("No facts.",)])


@memory.command("add")
@click.argument("text")
@click.option("--kind", type=_FACT_KIND, default="convention", show_default=True)
@click.option("--always", is_flag=True, help="Give it to every turn, not only to those that it matches.")
@project_option
def _add_fact(text: str, kind: FactKind, always: bool, project: Path) -> int:
    """Remember a fact."""

    async def work(engine: Engine, floor: Floor) -> None:
        _print_facts(await engine.extensions.memory.add(floor, text, kind, always=always))

    return on_floor(project, work)


@memory.command("edit")
@click.argument("fact_id", metavar="ID", type=int)
@click.argument("text", required=False)
@click.option("--kind", type=_FACT_KIND)
@click.option("--always/--if-it-matches", default=None)
@project_option
def _edit_fact(fact_id: int, text: str | None, kind: FactKind | None, always: bool | None, project: Path) -> int:
    """Change a fact."""

    async def work(engine: Engine, floor: Floor) -> None:
        _print_facts(await engine.extensions.memory.edit(floor, fact_id, text, kind, always))

    return on_floor(project, work)


@memory.command("delete")
@click.argument("fact_id", metavar="ID", type=int)
@project_option
def _delete_fact(fact_id: int, project: Path) -> int:
    """Forget a fact."""
    return on_floor(project, lambda engine, floor: engine.extensions.memory.delete(floor, fact_id), "Forgotten.")


@memory.command("from")
@click.argument("run_id", metavar="RUN")
@click.argument("numbers", nargs=-1, type=click.IntRange(1))
@click.option("--kind", type=_FACT_KIND, default="decision", show_default=True)
def _accept_facts(run_id: str, numbers: tuple[int, ...], kind: FactKind) -> int:
    """Number the sentences of a run's report, or remember those with the given NUMBERS."""

    async def work(engine: Engine) -> None:
        state = await engine.runs.state(await engine.runs.find(run_id))
        offered = engine.extensions.memory.suggestions(state)
        floor = await engine.floors.open(Path(state.project))
        if not offered:
            raise UserError(f"Run {state.id}'s report has no sentence that says enough to be remembered.")
        if not numbers:
            return table([("N", "SENTENCE"), *((str(at), text) for at, text in enumerate(offered, 1))])
        if max(numbers) > len(offered):
            raise UserError(f"Run {state.id} has no sentence {max(numbers)}: it offers {len(offered)}.")
        chosen = [offered[number - 1] for number in dict.fromkeys(numbers)]
        return _print_facts(
            *[await engine.extensions.memory.add(floor, text, kind, run_id=state.id) for text in chosen]
        )

    return with_engine(work)
