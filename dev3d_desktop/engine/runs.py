"""Starting, stopping and resuming runs. A lock file keeps two processes from driving the same one."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.changes import RunSummary
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.remedies import Remediable
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.settings import RunOptions
from dev3d_desktop.engine import locks
from dev3d_desktop.engine.floors import Floors
from dev3d_desktop.engine.services import Services
from dev3d_desktop.store import event_log

if TYPE_CHECKING:
    from dev3d_desktop.engine.driver import Work
    from dev3d_desktop.engine.run import Run

MAX_TEXT_CHARS = 200_000
NO_CHANGES = RunOptions()


@dataclass
class Driving:
    run: "Run"
    task: asyncio.Task[None]


class Runs:
    def __init__(self, services: Services, floors: Floors) -> None:
        self._services, self.floors = services, floors
        self._driving: dict[str, Driving] = {}
        self._waiting_for_a_server: dict[str, set[str]] = {}
        """By run: the models that were up, and of no use, when it paused."""

    async def start(self, floor: Floor, brief: str, options: RunOptions = NO_CHANGES) -> str:
        """Returns the new run's id once `run.started` is out. The work goes on in the background."""
        floor = await (self.floors.open_demo() if floor.demo else self.floors.open(floor.project))
        pipeline = floor.staffed_pipeline(options.pipeline or floor.settings.pipeline)
        started = ev.RunStarted(
            project=str(floor.project),
            brief=await self.floors.demo_brief() if floor.demo else checked_text(brief, "brief"),
            options=options.overridden_by(RunOptions(pipeline=pipeline.id)),
            demo=floor.demo,
        )
        run_id = secrets.token_hex(4)

        async def opening(_: RunState) -> list[ev.Event]:
            return [started]

        await self.launch(run_id, floor, options, opening, _work_on_brief)
        return run_id

    async def resume(self, run_id: str, options: RunOptions = NO_CHANGES, *, answer: str = "", note: str = "") -> None:
        """Goes on with a paused, cancelled or interrupted run. `answer` replies to what it was waiting for."""

        async def opening(state: RunState) -> list[ev.Event]:
            if state.status in ("done", "failed"):
                raise Remediable(f"Run {run_id} has ended ({state.status}). Send it a follow-up.", "follow_up", run_id)
            if answer and not state.waiting:
                raise UserError(f"Run {run_id} is not waiting for an answer.")
            answered = [_answered(next(iter(state.waiting.values())), answer)] if answer else []
            steered = [ev.RunSteered(note=checked_text(note, "note"))] if note else []
            return [*answered, *steered, ev.RunResumed(options=options)]

        await self._relaunch(run_id, options, opening)

    async def follow_up(self, run_id: str, text: str, options: RunOptions = NO_CHANGES) -> None:
        """Sends a stopped run back with comments: the same copy, the same engineer, no new intake."""

        async def opening(state: RunState) -> list[ev.Event]:
            _refuse_midway(state)
            return [ev.RunResumed(options=options, follow_up=checked_text(text, "follow-up"))]

        await self._relaunch(run_id, options, opening)

    async def update(self, run_id: str, options: RunOptions = NO_CHANGES) -> None:
        """Moves the change onto the user's current files, has any conflict resolved, and checks it again."""

        async def opening(state: RunState) -> list[ev.Event]:
            _refuse_midway(state)
            if state.head == state.base or state.applies:
                raise UserError(f"Run {run_id} has no unapplied change to update.")
            project = self._services.project(Path(state.project))
            return [ev.RunResumed(options=options, onto=await asyncio.to_thread(project.snapshot))]

        await self._relaunch(run_id, options, opening)

    async def wait(self, run_id: str) -> None:
        """Until the run, or thread, stops."""
        if driving := self._driving.get(run_id):
            await asyncio.shield(driving.task)

    async def pause(self, run_id: str) -> None:
        await self._stop(run_id, cancel=False)

    async def cancel(self, run_id: str) -> None:
        await self._stop(run_id, cancel=True)

    async def pause_all(self) -> None:
        await asyncio.gather(*map(self.pause, list(self._driving)))

    async def steer(self, run_id: str, note: str) -> None:
        """Every turn at work hears the note before its next call, and every later turn starts with it."""
        async with self.holding(run_id) as run:
            await run.record(ev.RunSteered(note=checked_text(note, "note")))

    async def answer(self, run_id: str, key: str, answer: str) -> None:
        """Replies to an `Asked` event. A run that paused for it still needs `resume`."""
        async with self.holding(run_id) as run:
            if asked := run.state.waiting.get(key):
                await run.record(_answered(asked, answer))
                run.user.wake()

    def is_running(self, run_id: str) -> bool:
        """In this process."""
        return run_id in self._driving

    async def history(self, floor: Floor | None, limit: int = 50) -> list[RunSummary]:
        """Newest first, on one floor or on all."""
        found = await self._services.database.read(event_log.runs, str(floor.project) if floor else None, limit)
        return [
            each.model_copy(update={"status": "paused", "interrupted": True})
            if each.status == "running" and not await locks.is_held(self._services.home, each.id)
            else each
            for each in found
        ]

    async def find(self, id_or_prefix: str) -> str:
        typed = id_or_prefix.strip().lower()
        found = await self._services.database.read(event_log.run_ids_starting, typed) if typed else []
        if len(found) != 1:
            raise Remediable(f"'{typed}' names {'several runs' if found else 'no run'}.", "list_runs")
        return found[0]

    async def state(self, run_id: str) -> RunState:
        """A fresh fold of the log, for a run or a thread. Its `events` replay it."""
        return await self._services.database.read(lambda db: RunState.of(run_id, event_log.events_of(db, run_id)))

    @asynccontextmanager
    async def holding(self, run_id: str) -> AsyncIterator["Run"]:
        """For the engine: the run, with nobody else able to write to it."""
        if driving := self._driving.get(run_id):
            yield driving.run
            return
        async with locks.held(self._services.home, run_id):
            yield await self.opened(run_id)

    async def opened(self, run_id: str) -> "Run":
        """For the engine: the run as the log has it. Its project folder may be gone."""
        state = await self.state(run_id)
        return self._run_of(state, Path(state.project), state.demo)

    async def launch(
        self,
        run_id: str,
        floor: Floor,
        options: RunOptions,
        opening: Callable[[RunState], Awaitable[list[ev.Event]]],
        work: "Work",
    ) -> None:
        """For the engine: takes the lock, records the opening events and drives `work` in the background."""
        from dev3d_desktop.engine.driver import drive

        self._services.project(floor.project).refuse_if_unfit()
        if not floor.demo:
            catalog = await self._services.models.refresh()
            if options.model and catalog.models and all(model.id != options.model for model in catalog.models):
                raise Remediable(f"There is no model '{options.model}'.", "list_models")
        lock = await locks.acquire(self._services.home, run_id)
        try:
            run = self._run_of(await self.state(run_id), floor.project, floor.demo)
            for event in await opening(run.state):
                await run.record(event)
        except BaseException:
            lock.release()
            raise

        def let_go() -> None:
            lock.release()
            del self._driving[run_id]

        async def drive_and_remember() -> None:
            result = await drive(run, work, let_go)
            if result.waits_for == "server" and work is _work_on_brief:
                self._waiting_for_a_server[run_id] = run.models_found_wanting

        self._waiting_for_a_server.pop(run_id, None)
        self._driving[run_id] = Driving(run, asyncio.create_task(drive_and_remember()))

    async def resume_those_waiting_for_a_server(self) -> None:
        catalog = self._services.models.catalog
        usable = {model.id for model in catalog.routable} if catalog else set()
        for run_id in [each for each, wanting in self._waiting_for_a_server.items() if usable - wanting]:
            open_turns = [turn for turn in (await self.state(run_id)).turns.values() if not turn.finished]
            if all(turn.model in usable for turn in open_turns):
                self._waiting_for_a_server.pop(run_id, None)
                with suppress(UserError):  # the user has dealt with it elsewhere
                    await self.resume(run_id)

    def _run_of(self, state: RunState, project: Path, demo: bool) -> "Run":
        from dev3d_desktop.engine.journal import Journal
        from dev3d_desktop.engine.run import Run

        return Run(self._services, Journal(self._services, state, project, demo))

    async def _relaunch(
        self, run_id: str, options: RunOptions, opening: Callable[[RunState], Awaitable[list[ev.Event]]]
    ) -> None:
        state = await self.state(run_id)
        if state.last_move == "discarded":
            raise UserError(f"Run {run_id} was discarded.")
        await self.launch(run_id, await self.floors.open(Path(state.project)), options, opening, _work_on_brief)

    async def _stop(self, run_id: str, *, cancel: bool) -> None:
        self._waiting_for_a_server.pop(run_id, None)
        if driving := self._driving.get(run_id):
            driving.run.request_stop(cancel=cancel)
            await asyncio.wait([driving.task])


async def _work_on_brief(run: "Run") -> ev.RunFinished:
    from dev3d_desktop.engine.pipeline import work_on_brief

    return await work_on_brief(run)


def checked_text(text: str, what: str) -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip().encode(errors="replace").decode()
    if not text:
        raise UserError(f"The {what} is empty.")
    if len(text) > MAX_TEXT_CHARS:
        raise UserError(f"The {what} is over {MAX_TEXT_CHARS:,} characters. Put it in a file and name that with @file.")
    return text


def _refuse_midway(state: RunState) -> None:
    """A follow-up takes the pipeline's place, which would strand work that is not yet merged."""
    if state.status not in ("done", "failed") and state.stages.get("integrate") in ("waiting", "running"):
        raise UserError(f"Run {state.id} stopped before its work was merged. Resume it, with a note if you like.")


def _answered(asked: ev.Asked, answer: str) -> ev.Answered:
    if asked.kind == "question":
        return ev.Answered(key=asked.key, answer=checked_text(answer, "answer"))
    allowed = ("yes", "no", "always") if asked.can_remember else ("yes", "no")
    word = answer.strip().lower()
    for choice in allowed:
        if word in (choice, choice[0]):
            return ev.Answered(key=asked.key, answer=choice)
    raise UserError(f"Answer an approval with {' or '.join(allowed)}.")
