"""The MCP tools that a turn is offered."""

import asyncio
import hashlib
import json
import re
from dataclasses import dataclass

from pydantic import ConfigDict

from dev3d_desktop.domain.extensions import McpTool
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.tools.table import Tools
from dev3d_desktop.engine.tools.tool import Arguments, Tool, ToolContext
from dev3d_desktop.workspace.edits import ToolError

PATIENCE_S = 20
"""How long after a server's first start a turn still waits for its tools."""
MAX_NAME_CHARS = 64


@dataclass(frozen=True)
class Granted:
    """What a turn gets from MCP servers."""

    tools: Tools = ()
    note: str = ""
    """For the record: the granted servers that the turn goes without, and why."""


class AnyArguments(Arguments):
    """An MCP tool's server checks its arguments itself."""

    model_config = ConfigDict(extra="allow")


async def granted_to(context: Context, role: str, *, uses_tools: bool) -> Granted:
    library = context.services.library
    choices = await library.floor_choices(context.project.root)
    if not choices.tools or context.state.demo:
        return Granted()
    servers = (await library.servers()).connections
    stays_here = context.floor.remote_for(context.state.options) == "never"
    allowed = {name: each for name, each in servers.items() if not (stays_here and each.settings.remote)}
    for name in {name for each in choices.tools for name in choices.servers_of(each)} & allowed.keys():
        allowed[name].start()  # colleagues' too, so that they are ready when their turns come
    wanted = choices.servers_of(role) if uses_tools else []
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


def _tool(tool: McpTool, summary: str, digest: str) -> Tool[AnyArguments]:
    grant = f"mcp/{tool.server}/{digest}/{tool.name}"

    async def permit(call: ToolContext, given: AnyArguments) -> None:
        choices = await call.context.services.library.floor_choices(call.context.project.root)
        if not choices.allows(call.employee, tool.server, tool.name):
            raise ToolError("The user has taken this tool away.")
        title = f"Use {tool.name} of the MCP server {tool.server} ({summary}), outside the sandbox"
        await call.require(grant, title, json.dumps(given.model_extra, ensure_ascii=False), grant)

    async def run(call: ToolContext, given: AnyArguments) -> str:
        connection = (await call.context.services.library.servers()).connection(tool.server)
        if connection.settings.digest != digest:
            raise ToolError(f"The MCP server {tool.server} was changed during this turn.")
        return await connection.call(tool.name, given.model_extra or {})

    name = _wire_name(tool)
    return Tool(
        name=name,
        description=tool.description,
        arguments=AnyArguments,
        activity=f"calling {name}",
        run=run,
        permit=permit,
        runs_once=True,
        schema=tool.schema,
    )


def _wire_name(tool: McpTool) -> str:
    """Providers take only short names of letters, digits, `_` and `-`."""
    name = f"{tool.server}__{tool.name}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= MAX_NAME_CHARS:
        return name
    return f"{plain[: MAX_NAME_CHARS - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
