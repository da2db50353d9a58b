"""The host's end of granted ports: one Unix socket each, which `resources/port_bridge.py` reaches from inside."""

import asyncio
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from dev3d_desktop.bundled import RESOURCES

BRIDGE = RESOURCES / "port_bridge.py"


def bridge_python() -> Path:
    frozen = getattr(sys, "frozen", False)
    return Path(shutil.which("python3") or "python3") if frozen else Path(sys.executable).resolve()


@asynccontextmanager
async def forwarded(ports: Sequence[int]) -> AsyncIterator[Path]:
    # Not under the app's data folder: the path of a socket is limited to about 100 bytes.
    with tempfile.TemporaryDirectory(prefix="dev3d-ports-") as name:
        servers = [await asyncio.start_unix_server(partial(_pass_on, port), f"{name}/{port}") for port in ports]
        try:
            yield Path(name)
        finally:
            for server in servers:
                server.close()


async def _pass_on(port: int, inside: asyncio.StreamReader, to_inside: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        outside, to_outside = await asyncio.open_connection("localhost", port)
        await asyncio.gather(_pump(inside, to_outside), _pump(outside, to_inside))
        to_outside.close()
    to_inside.close()


async def _pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(65536):
            sink.write(data)
            await sink.drain()
        sink.write_eof()
