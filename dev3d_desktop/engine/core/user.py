"""Asks the user for approvals and answers. Nothing else can grant a permission."""

import asyncio
from dataclasses import replace

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.settings import FloorSettings
from dev3d_desktop.engine.core.journal import Journal
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.core.stops import Pause
from dev3d_desktop.store import toml_files
from dev3d_desktop.store.floors import FloorFiles


class User:
    """Puts a request to the user and waits. With nobody attending it raises `Pause`, and the request is kept."""

    def __init__(self, services: Services, journal: Journal) -> None:
        self._services = services
        self._journal = journal
        self._state = journal.state
        self._answered = asyncio.Event()
        self._remembering = asyncio.Lock()

    async def approves(
        self, key: str, employee: str, title: str, subject: str, *, remember_as: str = "", in_person: bool = False
    ) -> bool:
        """An `in_person` request is one that `--approve all` does not cover."""
        if remember_as and remember_as in self._services.floors[self._journal.project].settings.always_allow:
            return True
        standing = self._state.options.approve
        if key not in self._state.answers and (standing == "none" or (standing == "all" and not in_person)):
            return standing == "all"
        request = ev.Asked(
            key=key, employee=employee, kind="approval", title=title, subject=subject, can_remember=bool(remember_as)
        )
        answer = await self._ask(request)
        if answer == "always":
            await self._remember(remember_as)
        return answer != "no"

    async def answers(self, key: str, employee: str, question: str) -> str:
        return await self._ask(
            ev.Asked(key=key, employee=employee, kind="question", title="Question", subject=question)
        )

    def wake(self) -> None:
        self._answered.set()

    async def _ask(self, request: ev.Asked) -> str:
        if request.key not in self._state.answers and request.key not in self._state.waiting:
            await self._journal.record(request)
        while request.key not in self._state.answers:
            if not self._services.attended:
                raise Pause(
                    "approval" if request.kind == "approval" else "answer",
                    f"Waiting for you. {request.title}: {request.subject}",
                )
            self._answered.clear()
            await self._answered.wait()
        return self._state.answers[request.key]

    async def _remember(self, entry: str) -> None:
        floors = self._services.floors
        project = self._journal.project
        file = FloorFiles(floors[project].config_folder).settings
        async with self._remembering:
            stored = await asyncio.to_thread(toml_files.read, file, FloorSettings)
            settings = stored.model_copy(update={"always_allow": tuple(dict.fromkeys((*stored.always_allow, entry)))})
            await asyncio.to_thread(toml_files.write, file, settings)
            floors[project] = replace(floors[project], settings=settings)
