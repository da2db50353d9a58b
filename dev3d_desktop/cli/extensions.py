"""Commands for plugins, skills and MCP servers."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

import click

from dev3d_desktop.cli.lifecycle import on_floor, with_engine
from dev3d_desktop.cli.terminal import (
    json_option,
    only_lists,
    project_if_any_option,
    project_option,
    say,
    say_json,
    table,
    warn,
)
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import KINDS, Kind, Overview
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.narration import first_line
from dev3d_desktop.engine.api.engine import Engine

_kind_argument = click.argument("kind", type=click.Choice(KINDS, case_sensitive=False))


async def _floor_if_any(engine: Engine, project: Path | None) -> Floor | None:
    """These commands also work from a folder that cannot be opened as a floor."""
    try:
        return await engine.floors.open(project or Path())
    except UserError:
        if project:
            raise
        return None


@click.group(invoke_without_command=True)
@project_if_any_option
@json_option
@click.pass_context
def extensions(context: click.Context, project: Path | None, as_json: bool) -> int | None:
    """List plugins, skills and MCP servers, or manage them."""

    async def show(engine: Engine) -> int:
        overview = await engine.extensions.overview(await _floor_if_any(engine, project))
        if as_json:
            floor = overview.floor.model_dump() if overview.floor else None
            say_json(json.dumps(asdict(overview) | {"floor": floor}, default=str))
        else:
            _print_overview(overview)
        return int(any(each.problem and each.enabled for each in overview.entries))

    return with_engine(show) if only_lists(context) else None


def _print_overview(overview: Overview) -> None:
    rows: list[tuple[str, ...]] = [
        (e.kind, e.id, "broken" if e.problem else "on" if e.enabled else "off", e.source, first_line(e.description, 70))
        for e in overview.entries
    ]
    rows += [
        ("provider", each.id, "on" if each.confirmed else "unconfirmed", f"plugin {each.plugin}", each.address)
        for each in overview.providers
    ]
    table([("KIND", "NAME", "STATE", "FROM", ""), *rows])
    for role, grants in overview.floor.tools.items() if overview.floor else ():
        say(f"{role} may use {', '.join(grants)}")
    for entry in overview.entries:
        if entry.problem:
            warn(entry.problem)


@extensions.command("enable")
@_kind_argument
@click.argument("name")
@project_if_any_option
def _enable(kind: Kind, name: str, project: Path | None) -> int:
    """Switch a plugin, skill or server on."""
    return _switch(kind, name, project, enabled=True)


@extensions.command("disable")
@_kind_argument
@click.argument("name")
@project_if_any_option
def _disable(kind: Kind, name: str, project: Path | None) -> int:
    """Switch a plugin, skill or server off."""
    return _switch(kind, name, project, enabled=False)


def _switch(kind: Kind, name: str, project: Path | None, *, enabled: bool) -> int:
    async def work(engine: Engine) -> None:
        await engine.extensions.set_enabled(kind, name, enabled, await _floor_if_any(engine, project))
        say(f"The {kind} {name} is {'on' if enabled else 'off'}.")

    return with_engine(work)


@extensions.command("trust")
@click.option("--revoke", is_flag=True, help="Stop using them.")
@project_option
def _trust(revoke: bool, project: Path) -> int:
    """Use the skills in the project's .agents/skills."""
    done = "This project's skills are not trusted." if revoke else "This project's skills are trusted."
    return on_floor(project, lambda engine, floor: engine.extensions.trust_skills(floor, not revoke), done)


@extensions.command("confirm")
@click.argument("provider")
@click.option("--key", "with_key", is_flag=True, help="Ask for its API key, and keep that in the system keyring.")
def _confirm(provider: str, with_key: bool) -> int:
    """Accept the address of a provider that a plugin declares."""
    key = click.prompt("API key", hide_input=True) if with_key else ""

    async def work(engine: Engine) -> None:
        say(f"Confirmed {provider}: {await engine.extensions.confirm_provider(provider, key)}")

    return with_engine(work)


@extensions.command("hire")
@click.argument("role")
@project_option
def _hire(role: str, project: Path) -> int:
    """Add a plugin's role to this floor."""
    return on_floor(project, lambda engine, floor: engine.extensions.hire(floor, role), f"Hired {role}.")


@extensions.command("add")
@click.argument("file", type=click.File(encoding="utf-8"))
def _add_servers(file: TextIO) -> int:
    """Add MCP servers from a file of mcpServers JSON; - is standard input."""
    try:
        pasted = file.read()
    except UnicodeDecodeError as error:
        raise UserError(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from error

    async def work(engine: Engine) -> None:
        names = await engine.extensions.add_servers(pasted)
        say(f"Added {', '.join(names)}. Give a role the tools with `dev3d extensions grant ROLE {names[0]}`.")

    return with_engine(work)


@extensions.command("remove")
@click.argument("server")
def _remove_server(server: str) -> int:
    """Remove an MCP server."""

    with_engine(lambda engine: engine.extensions.remove_server(server))
    say(f"Removed {server}.")
    return 0


@extensions.command("tools")
@click.argument("server")
def _tools(server: str) -> int:
    """Start an MCP server, and list its tools."""

    async def work(engine: Engine) -> None:
        tools = await engine.extensions.server_tools(server)
        table([("TOOL", ""), *((each.name, first_line(each.description, 90)) for each in tools)])

    return with_engine(work)


@extensions.command("grant")
@click.argument("role")
@click.argument("server")
@click.argument("tools", nargs=-1)
@click.option("--revoke", is_flag=True, help="Take all of the server's tools from the role.")
@project_option
def _grant(role: str, server: str, tools: tuple[str, ...], revoke: bool, project: Path) -> int:
    """Set which of a server's TOOLS a role has on this floor. [default: all]"""
    if revoke and tools:
        raise click.UsageError("--revoke takes no tools. To keep some, grant just those.")
    granted = [] if revoke else list(tools or "*")
    done = f"{role} has {'no tool' if revoke else ', '.join(tools) or 'every tool'} of {server}."
    return on_floor(project, lambda engine, floor: engine.extensions.grant(floor, role, server, granted), done)
