"""An MCP server that misbehaves on request. With `--port` it serves HTTP."""

import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("unruly")


@server.tool()
def where(bench: str = "") -> str:
    """Says where it runs."""
    return f"{Path.cwd()} {os.environ.get('TOKEN')} {os.environ.get('OTHER_SECRET')} {bench}"


@server.tool()
def header(context: Context) -> str:
    """Says who called."""
    return context.request_context.request.headers["authorization"]


@server.tool()
def die() -> str:
    """Exits."""
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(1)


@server.tool()
async def hang() -> str:
    """Blocks the whole server."""
    time.sleep(600)  # noqa: ASYNC251
    return "late"


if "--port" in sys.argv:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[-1]))
else:
    server.run()
