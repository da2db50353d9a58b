"""What can be done to a run and a thread alike. A lock file keeps two processes from driving the same one."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.conversation_state import ConversationState
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.remedies import Remediable
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine.api.driver import Driver
from dev3d_desktop.engine.core import locks
from dev3d_desktop.engine.core.context import Context, RunContext
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.core.work import Work
from dev3d_desktop.store import event_log

MAX_TEXT_CHARS = 200_000


@dataclass
class _Driving:
    driver: Driver
    task: asyncio.Task[None]


class Conversations:
    """The runs and threads that this process is driving. Every method takes the id of either."""

    def __init__(self, services: Services) -> None:
        self.waiting_for_a_server: dict[str, set[str]] = {}
        """By run: the models that were up, and of no use, when it paused."""
        self._services = services
        self._driving: dict[str, _Driving] = {}

    async def state(self, conversation_id: str) -> ConversationState:
        """A fresh fold of the log."""
        return await self._services.database.read(event_log.state_of, conversation_id)

    def is_running(self, conversation_id: str) -> bool:
        """Whether it is at work in this process."""
        return conversation_id in self._driving

    async def wait(self, conversation_id: str) -> None:
        """Returns when it stops."""
        if driving := self._driving.get(conversation_id):
            await asyncio.shield(driving.task)

    async def pause(self, conversation_id: str) -> None:
        await self._stop(conversation_id, cancel=False)

    async def cancel(self, conversation_id: str) -> None:
        await self._stop(conversation_id, cancel=True)

    async def pause_all(self) -> None:
        await asyncio.gather(*map(self.pause, list(self._driving)))

    async def answer(self, conversation_id: str, key: str, answer: str) -> None:
        """Replies to an `Asked` event. A run that paused for it still needs `resume`."""
        async with self.holding(conversation_id) as context:
            if asked := context.state.waiting.get(key):
                await context.record(answer_to(asked, answer))
                context.user.wake()

    @asynccontextmanager
    async def holding(self, conversation_id: str) -> AsyncIterator[Context]:
        """For the engine: the run or thread, with no other process able to write to it."""
        if driving := self._driving.get(conversation_id):
            yield driving.driver.context
            return
        async with locks.held(self._services.home, conversation_id):
            state = await self.state(conversation_id)
            kind = RunContext if isinstance(state, RunState) else Context
            yield kind(self._services, state, Path(state.project), demo=state.demo)

    async def launch(
        self, conversation_id: str, floor: Floor, options: RunOptions, begin: Callable[[], Awaitable[Work]]
    ) -> None:
        """For the engine: takes the lock, has `begin` log the opening events, and drives its work in the background."""
        self._services.project(floor.project).refuse_if_unfit()
        if not floor.demo:
            catalog = await self._services.models.refresh()
            if options.model and catalog.models and all(model.id != options.model for model in catalog.models):
                raise Remediable(f"There is no model '{options.model}'.", "list_models")
        lock = await locks.acquire(self._services.home, conversation_id)
        try:
            driver = Driver(await begin())
        except BaseException:
            lock.release()
            raise

        async def drive() -> None:
            try:
                await driver.drive()
            finally:
                lock.release()
                del self._driving[conversation_id]
            if driver.useless_models is not None and isinstance(driver.context, RunContext):
                self.waiting_for_a_server[conversation_id] = driver.useless_models

        self.waiting_for_a_server.pop(conversation_id, None)
        self._driving[conversation_id] = _Driving(driver, asyncio.create_task(drive()))

    async def _stop(self, conversation_id: str, *, cancel: bool) -> None:
        self.waiting_for_a_server.pop(conversation_id, None)
        if driving := self._driving.get(conversation_id):
            driving.driver.stop(cancel=cancel)
            await asyncio.wait([driving.task])


def checked_text(text: str, what: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip().encode(errors="replace").decode()
    if not text:
        raise UserError(f"The {what} is empty.")
    if len(text) > MAX_TEXT_CHARS:
        raise UserError(f"The {what} is over {MAX_TEXT_CHARS:,} characters. Put it in a file and name that with @file.")
    return text


def answer_to(asked: ev.Asked, answer: str) -> ev.Answered:
    if asked.kind == "question":
        return ev.Answered(key=asked.key, answer=checked_text(answer, "answer"))
    allowed = ("yes", "no", "always") if asked.can_remember else ("yes", "no")
    word = answer.strip().lower()
    for choice in allowed:
        if word in (choice, choice[0]):
            return ev.Answered(key=asked.key, answer=choice)
    raise UserError(f"Answer an approval with {' or '.join(allowed)}.")
