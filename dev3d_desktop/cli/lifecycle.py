"""Gives a command an engine for as long as it runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path

from dev3d_desktop.cli.hints import hinted
from dev3d_desktop.cli.terminal import say
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.remedies import Remediable
from dev3d_desktop.engine.api.engine import Engine
from dev3d_desktop.home import Home


def with_engine(command: Callable[[Engine], Awaitable[int | None]], *, attended: bool = False) -> int:
    async def main() -> int:
        engine = Engine(attended=attended)
        logging.basicConfig(handlers=[_LogFile(Home.locate().logs)], format="%(asctime)s %(name)s %(message)s")
        try:
            await engine.start()
            return await command(engine) or 0
        except Remediable as error:
            raise UserError(hinted(str(error), error.remedy)) from error
        finally:
            await engine.aclose()

    return asyncio.run(main())


def on_floor(project: Path, command: Callable[[Engine, Floor], Awaitable[object]], done: str = "") -> int:
    async def work(engine: Engine) -> None:
        await command(engine, await engine.floors.open(project))
        if done:
            say(done)

    return with_engine(work)


class _LogFile(logging.FileHandler):
    """Makes its folder only once there is something to write."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "commands.log", encoding="utf-8", delay=True)
        self._folder = folder

    def emit(self, record: logging.LogRecord) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().emit(record)
