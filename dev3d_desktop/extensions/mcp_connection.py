"""One MCP server's connection: made in the background, and made again after it breaks."""

import asyncio
import importlib
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TextIO

import anyio

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.extensions import McpTool
from dev3d_desktop.extensions.mcp_config import ServerSettings
from dev3d_desktop.home import Home

if TYPE_CHECKING:
    from dev3d_desktop.extensions.mcp_session import Session

LOG_TAIL_BYTES = 300


class Connection:
    """One MCP server, with its state and its tools."""

    def __init__(self, name: str, settings: ServerSettings, home: Home) -> None:
        self.name = name
        self.settings = settings
        self.tools: tuple[McpTool, ...] = ()
        """As last listed. They outlive the connection, so that a call can bring the server back."""
        self.problem = ""
        self._folder = home.data / "mcp"
        self._log = home.logs / f"mcp-{re.sub(r'[^a-z0-9-]', '_', name)[:64]}.log"
        self._session: Session | None = None
        self._owner: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._first_started = 0.0
        self._calls = 0
        self._closed = False

    @property
    def state(self) -> str:
        return "connected" if self._session else "connecting" if self._running else "not connected"

    @property
    def _running(self) -> bool:
        return bool(self._owner and not self._owner.done())

    def start(self) -> None:
        if not self._running and not self._closed:
            self._first_started = self._first_started or asyncio.get_running_loop().time()
            self._settled = asyncio.Event()
            self._scope = anyio.CancelScope()
            self._owner = asyncio.create_task(self._own(), name=f"MCP server {self.name}")

    async def ready(self, patience_s: float | None = None) -> None:
        """Until it has connected or failed. Patience counts from the first start, so a hang is waited for once."""
        if self._running and self._scope.cancel_called:
            await self._stop()
        self.start()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(None if patience_s is None else self._first_started + patience_s):
                await self._settled.wait()

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        await self.ready()
        if not self._session:
            raise UserError(self.problem or f"The MCP server {self.name} was stopped.")
        scope = self._scope
        self._calls += 1
        try:
            async with asyncio.timeout(self.settings.timeout_s):
                return await self._session.call(tool, arguments)
        except UserError:
            raise
        except Exception as error:  # another program's fault, of whatever kind, costs this call alone
            if self._calls == 1 or not isinstance(error, TimeoutError):
                scope.cancel()
            cause = await self._explain(error)
            raise UserError(f"The MCP server {self.name} failed during the call: {cause}") from error
        finally:
            self._calls -= 1

    async def aclose(self) -> None:
        self._closed = True
        await self._stop()
        self._settled.set()

    async def _stop(self) -> None:
        """Returns once the program is gone. Cancelling the task itself would cut the SDK's clean-up short."""
        self._scope.cancel()
        if self._owner:
            await asyncio.wait([self._owner])

    async def _own(self) -> None:
        """The SDK's scopes must be entered and left by one task."""
        try:
            with self._scope:
                await self._hold_open()
        except Exception as error:
            self.problem = f"The MCP server {self.name} is not available: {await self._explain(error)}"
        finally:
            self._session = None
            self._settled.set()

    async def _hold_open(self) -> None:
        settings = self.settings.expanded()
        await asyncio.to_thread(importlib.import_module, "dev3d_desktop.extensions.mcp_session")
        from dev3d_desktop.extensions.mcp_session import connected

        with await asyncio.to_thread(self._open_log) as errors, anyio.fail_after(settings.timeout_s) as connecting:
            async with connected(settings, self._folder, errors) as session:
                self.tools = await session.tools(self.name)
                connecting.deadline = float("inf")
                self._session = session
                self.problem = ""
                self._settled.set()
                await asyncio.Event().wait()  # anyio's sleep_forever asks for a timer that Qt cannot set

    def _open_log(self) -> TextIO:
        for folder in (self._folder.parent, self._folder, self._log.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._log.open("w", encoding="utf-8")

    async def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, UserError):
            return f"{error}."
        if isinstance(error, TimeoutError):
            return f"it did not answer in {self.settings.timeout_s:g} s. Set timeout_s if it needs longer."
        if isinstance(error, OSError) and error.filename:
            cure = "Check its command and cwd; arguments belong in args."
            return f"{error.filename}: {error.strerror}. {cure}"
        said = await asyncio.to_thread(self._last_words) if self.settings.command else ""
        return f"{str(error).rstrip('.') or type(error).__name__}." + (f" It last said: {said}" if said else "")

    def _last_words(self) -> str:
        with suppress(OSError), self._log.open("rb") as file:
            file.seek(max(0, self._log.stat().st_size - LOG_TAIL_BYTES))
            return file.read().decode(errors="replace").strip().rpartition("\n")[2]
        return ""
