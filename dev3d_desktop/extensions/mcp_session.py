"""All that touches the MCP SDK. Importing it takes seconds, so that is done on first use, in a thread."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, types
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import McpTool
from dev3d_desktop.extensions.mcp_config import ServerSettings

MAX_TOOLS = 1000


class Session:
    """An open connection to one server."""

    def __init__(self, client: Client) -> None:
        self._client = client

    async def tools(self, server: str) -> tuple[McpTool, ...]:
        found: list[McpTool] = []
        cursor = None
        while True:
            page = await self._client.list_tools(cursor=cursor)
            found += [McpTool(server, each.name, each.description or "", each.input_schema) for each in page.tools]
            if len(found) > MAX_TOOLS:
                raise UserError(f"it has more than the limit of {MAX_TOOLS:,} tools")
            if not (cursor := page.next_cursor):
                return tuple(found)

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Raises UserError if the server refuses, and anything else if the connection is of no more use."""
        try:
            result = await self._client.call_tool(tool, arguments)
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED:
                raise
            raise UserError(f"The server refused the call: {error}") from error
        text = "\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        if result.is_error:
            raise UserError(text or "The tool failed, and did not say why.")
        return text or "Done, with no output."


@asynccontextmanager
async def connected(settings: ServerSettings, folder: Path, errors: TextIO) -> AsyncIterator[Session]:
    """A program starts in `folder`, so that `npx` or `python -m` cannot pick up a project's files."""
    async with AsyncExitStack() as stack:
        if settings.command:
            program = StdioServerParameters(
                command=settings.command, args=list(settings.args), env=settings.env, cwd=folder / settings.cwd
            )
            transport = stdio_client(program, errors)
        else:
            http = await asyncio.to_thread(
                httpx2.AsyncClient, headers=settings.headers, timeout=None, trust_env=settings.remote
            )
            transport = streamable_http_client(settings.url, http_client=await stack.enter_async_context(http))
        yield Session(await stack.enter_async_context(Client(transport)))


def _as_text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    if isinstance(block, types.ResourceLink):
        return f"{block.name}: {block.uri}"
    return f"[{block.type} content left out: only text can be shown]"
