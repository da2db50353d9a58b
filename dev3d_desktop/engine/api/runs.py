"""Starting runs, going on with them, and finding them."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.changes import RunSummary
from dev3d_desktop.domain.company import Pipeline
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.remedies import Remediable
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.settings import NO_OPTIONS, RunOptions
from dev3d_desktop.engine.api.conversations import Conversations, answer_to, checked_text
from dev3d_desktop.engine.api.floors import Floors
from dev3d_desktop.engine.core import locks
from dev3d_desktop.engine.core.context import RunContext
from dev3d_desktop.engine.core.services import Services
from dev3d_desktop.engine.run.saving import save_copy
from dev3d_desktop.engine.run.stepper import Stepper
from dev3d_desktop.store import event_log


class Runs:
    """Each command returns once its opening events are logged. The work goes on in the background."""

    def __init__(self, services: Services, floors: Floors, conversations: Conversations) -> None:
        self._services = services
        self._floors = floors
        self._conversations = conversations

    async def start(self, floor: Floor, brief: str, options: RunOptions = NO_OPTIONS) -> str:
        """Returns the new run's id."""
        floor = await (self._floors.open_demo() if floor.demo else self._floors.open(floor.project))
        pipeline = floor.staffed_pipeline(options.pipeline or floor.settings.pipeline)
        started = ev.RunStarted(
            project=str(floor.project),
            brief=await self._floors.demo_brief() if floor.demo else checked_text(brief, "brief"),
            options=options.overridden_by(RunOptions(pipeline=pipeline.id)),
            demo=floor.demo,
        )
        run_id = secrets.token_hex(4)

        async def begin() -> Stepper:
            run = RunContext(self._services, RunState(run_id), floor.project, demo=floor.demo)
            await run.record(started, ev.PipelinesStored(pipelines=(pipeline, *floor.choices(pipeline))))
            return Stepper(run)

        await self._conversations.launch(run_id, floor, options, begin)
        return run_id

    async def resume(self, run_id: str, options: RunOptions = NO_OPTIONS, *, answer: str = "", note: str = "") -> None:
        """Goes on with a paused, cancelled or interrupted run. `answer` replies to what it was waiting for."""

        async def opening(state: RunState) -> list[ev.Event]:
            if state.status in ("done", "failed"):
                raise Remediable(f"Run {run_id} has ended ({state.status}). Send it a follow-up.", "follow_up", run_id)
            if answer and not state.waiting:
                raise UserError(f"Run {run_id} is not waiting for an answer.")
            events: list[ev.Event] = []
            if answer:
                events.append(answer_to(next(iter(state.waiting.values())), answer))
            if note:
                events.append(ev.RunSteered(note=checked_text(note, "note")))
            return [*events, ev.RunResumed(options=options)]

        await self._go_on(run_id, options, opening)

    async def follow_up(self, run_id: str, text: str, options: RunOptions = NO_OPTIONS) -> None:
        """Sends a stopped run back with comments: the same copy, the same engineer, no new intake."""

        async def opening(state: RunState) -> list[ev.Event]:
            _refuse_midway(state)
            return [ev.RunResumed(options=options, follow_up=checked_text(text, "follow-up"))]

        await self._go_on(run_id, options, opening)

    async def update(self, run_id: str, options: RunOptions = NO_OPTIONS) -> None:
        """Moves the change onto the user's current files, has any conflict resolved, and checks it again."""

        async def opening(state: RunState) -> list[ev.Event]:
            _refuse_midway(state)
            if state.head == state.base or state.applies:
                raise UserError(f"Run {run_id} has no unapplied change to update.")
            project = self._services.project(Path(state.project))
            return [ev.RunResumed(options=options, onto=await asyncio.to_thread(project.snapshot))]

        await self._go_on(run_id, options, opening)

    async def steer(self, run_id: str, note: str) -> None:
        """Every turn at work hears the note before its next call, and every later turn starts with it."""
        async with self.holding(run_id) as run:
            await run.record(ev.RunSteered(note=checked_text(note, "note")))

    async def history(self, floor: Floor | None, limit: int = 50) -> list[RunSummary]:
        """Newest first, on one floor or on all."""
        summaries = []
        for run in await self._services.database.read(event_log.runs, str(floor.project) if floor else None, limit):
            was_killed = run.status == "running" and not await locks.is_held(self._services.home, run.id)
            summaries.append(run.model_copy(update={"status": "paused", "interrupted": True}) if was_killed else run)
        return summaries

    async def find(self, id_or_prefix: str) -> str:
        typed = id_or_prefix.strip().lower()
        found = await self._services.database.read(event_log.run_ids_starting, typed) if typed else []
        if len(found) != 1:
            raise Remediable(f"'{typed}' names {'several runs' if found else 'no run'}.", "list_runs")
        return found[0]

    async def state(self, run_id: str) -> RunState:
        """A fresh fold of the log. Its `events` replay it."""
        return await self._services.database.read(event_log.run_state, run_id)

    @asynccontextmanager
    async def holding(self, run_id: str) -> AsyncIterator[RunContext]:
        """For the engine: the run, with no other process able to write to it."""
        async with self._conversations.holding(run_id) as run:
            assert isinstance(run, RunContext)
            yield run

    async def resume_those_waiting_for_a_server(self) -> None:
        catalog = self._services.models.catalog
        usable = {model.id for model in catalog.routable} if catalog else set()
        waiting = self._conversations.waiting_for_a_server
        for run_id in [each for each, useless in waiting.items() if usable - useless]:
            open_turns = [turn for turn in (await self.state(run_id)).turns.values() if not turn.finished]
            if all(turn.model in usable for turn in open_turns):
                waiting.pop(run_id, None)
                with suppress(UserError):  # the user has dealt with it elsewhere
                    await self.resume(run_id)

    async def _go_on(
        self, run_id: str, options: RunOptions, opening: Callable[[RunState], Awaitable[list[ev.Event]]]
    ) -> None:
        state = await self.state(run_id)
        if state.last_move == "discarded":
            raise UserError(f"Run {run_id} was discarded.")
        floor = await self._floors.open(Path(state.project))

        async def begin() -> Stepper:
            run = RunContext.of(self._services, await self.state(run_id))
            await save_copy(run)
            events = await opening(run.state)
            if not run.state.pipelines:
                events.append(ev.PipelinesStored(pipelines=_pipelines_of_format_1(run.state, floor)))
            await run.record(*events)
            return Stepper(run)

        await self._conversations.launch(run_id, floor, options, begin)


def _refuse_midway(state: RunState) -> None:
    """A follow-up takes the pipeline's place, which would strand work that is not yet merged."""
    is_unmerged = not state.follow_ups and state.stages.get("integrate") in ("waiting", "running")
    if is_unmerged and state.status not in ("done", "failed"):
        raise UserError(f"Run {state.id} stopped before its work was merged. Resume it, with a note if you like.")


def _pipelines_of_format_1(state: RunState, floor: Floor) -> tuple[Pipeline, ...]:
    """Such a run stored only the id and the stages of its pipeline. If that has changed, it gets the usual owners."""
    asked_for = floor.pipelines.get(state.options.pipeline or "")
    pipelines = {each.id: each for each in (asked_for, *floor.choices(asked_for))} if asked_for else {}
    if not state.chosen:
        return tuple(pipelines.values()) or (floor.staffed_pipeline(floor.settings.pipeline),)
    known = pipelines.get(state.pipeline_id)
    if not known or {stage.kind for stage in known.stages} | {"intake"} != {*state.stages, "intake"}:
        usual = {stage.kind: stage for each in floor.pipelines.values() for stage in each.stages}
        stages = tuple(usual[kind] for kind in state.stages)
        pipelines[state.pipeline_id] = Pipeline(id=state.pipeline_id, description="", stages=stages)
    return tuple(pipelines.values())
