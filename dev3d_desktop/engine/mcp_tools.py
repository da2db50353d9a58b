"""The MCP tools that a turn is offered."""

import asyncio
import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from dev3d_desktop.domain.extensions import McpTool
from dev3d_desktop.engine.job import Job
from dev3d_desktop.engine.run import Run
from dev3d_desktop.engine.tools import Bench, Tool
from dev3d_desktop.workspace.edits import ToolError

PATIENCE_S = 20
"""How long after a server's first start a turn still waits for its tools."""
MAX_NAME_CHARS = 64


@dataclass(frozen=True)
class Granted:
    tools: tuple[Tool, ...] = ()
    note: str = ""
    """For the record: the granted servers that the turn goes without, and why."""


async def granted_to(run: Run, job: Job) -> Granted:
    library, role = run.services.library, job.role.id
    choices = await library.floor_choices(run.project.root)
    if not choices.tools or run.state.demo:
        return Granted()
    servers = (await library.servers()).connections
    stays_here = run.floor.remote_for(run.state.options) == "never"
    allowed = {name: each for name, each in servers.items() if not (stays_here and each.settings.remote)}
    for name in {name for each in choices.tools for name in choices.servers_of(each)} & allowed.keys():
        allowed[name].start()  # colleagues' too, so that they are ready when their turns come
    wanted = choices.servers_of(role) if job.tools else []
    own = [allowed[name] for name in wanted if name in allowed]
    await asyncio.gather(*(each.ready(PATIENCE_S) for each in own))
    notes = [
        each.problem or f"The MCP server {each.name} is {each.state}." for each in own if each.state != "connected"
    ]
    notes += [
        f"The MCP server {name} is remote, which is not allowed." for name in wanted if name in servers.keys() - allowed
    ]
    tools = (
        _tool(tool, each.settings.summary, each.settings.digest)
        for each in own
        for tool in each.tools
        if choices.allows(role, each.name, tool.name)
    )
    return Granted(tuple(tools), " ".join(notes))


def _tool(tool: McpTool, summary: str, digest: str) -> Tool:
    grant = f"mcp/{tool.server}/{digest}/{tool.name}"

    async def permit(bench: Bench, /, **arguments: Any) -> None:
        run = bench.run
        if not (await run.services.library.floor_choices(run.project.root)).allows(
            bench.job.role.id, tool.server, tool.name
        ):
            raise ToolError("The user has taken this tool away.")
        key = f"{bench.job.key}/{grant}" if run.state.is_thread else grant  # a thread never ends, so it asks anew
        title = f"Use {tool.name} of the MCP server {tool.server} ({summary}), outside the sandbox"
        await bench.require(key, title, json.dumps(arguments, ensure_ascii=False), grant)

    async def action(bench: Bench, /, **arguments: Any) -> str:
        connection = (await bench.run.services.library.servers()).connection(tool.server)
        if connection.settings.digest != digest:
            raise ToolError(f"The MCP server {tool.server} was changed during this turn.")
        return await connection.call(tool.name, arguments)

    name = _wire_name(tool)
    return Tool(name, tool.description, {}, (), f"calling {name}", action, permit, runs_once=True, schema=tool.schema)


def _wire_name(tool: McpTool) -> str:
    """Providers take only short names of letters, digits, `_` and `-`."""
    name = f"{tool.server}__{tool.name}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= MAX_NAME_CHARS:
        return name
    return f"{plain[: MAX_NAME_CHARS - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
