"""The open floors, and which floor, run and person are on show. Every panel draws from this."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.floor_state import FloorState, Person
from dev3d_desktop.domain.routes import Catalog
from dev3d_desktop.domain.run_state import RunState
from dev3d_desktop.domain.settings import RunOptions, Settings
from dev3d_desktop.engine.api.engine import Engine
from dev3d_desktop.ui.kit.forms import edited
from dev3d_desktop.ui.kit.tasks import Tasks
from dev3d_desktop.ui.model.open_floor import OpenFloor, QueuedBrief
from dev3d_desktop.ui.model.replay import Replay

_CHANGE_MS = 50
_STREAM_MS = 120
_UNFINISHED_RUNS_LOADED = 10


@dataclass(frozen=True)
class News:
    """A command's result, for the strip above the office."""

    text: str
    look: str = "good"
    next_action: str = ""
    """The id of an action to offer beside it."""


class Workbench(QObject):
    """The window's model. It folds the engine's events, and signals the panels when there is something to draw."""

    changed = Signal()
    """Batched, however many events came."""
    streamed = Signal()
    floors_changed = Signal()
    """Which floors there are, which is current, or the state object that stands for one."""
    floor_opened = Signal(object)
    floor_closed = Signal(object)
    settings_changed = Signal()
    happened = Signal(object)
    """An event, just applied to the state on show."""
    asked = Signal(object)
    moved_on = Signal()
    """To another floor or run, so what was last said is stale."""
    returned = Signal()
    """The user is back from another program."""
    told = Signal(object)
    """The `News` of a command."""
    wants = Signal(str, str)
    """A part of the window should come to the front: its name, and what to look at in it."""

    def __init__(self, engine: Engine, tasks: Tasks) -> None:
        super().__init__()
        self.engine = engine
        self.tasks = tasks
        self.floors: list[OpenFloor] = []
        self.current: OpenFloor | None = None
        self.selected = ""
        self.page = "office"
        self.replay: Replay | None = None
        self.turnstiles: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By run."""
        self._saving = asyncio.Lock()
        self._change_timer = QTimer(self, singleShot=True, interval=_CHANGE_MS)
        self._change_timer.timeout.connect(self.changed)
        self._stream_timer = QTimer(self, singleShot=True, interval=_STREAM_MS)
        self._stream_timer.timeout.connect(self.streamed)
        self.floors_changed.connect(self.touch)
        self._unsubscribe = engine.subscribe(self._on_event)

    @property
    def state(self) -> FloorState | None:
        return self.replay.state if self.replay else self.current.state if self.current else None

    @property
    def run(self) -> RunState | None:
        return self.state.run if self.state else None

    @property
    def person(self) -> Person | None:
        return self.state.people.get(self.selected) if self.state else None

    @property
    def catalog(self) -> Catalog | None:
        return self.engine.models.catalog

    def name_of(self, role_id: str) -> str:
        role = self.state.company.by_id.get(role_id) if self.state else None
        return role.name if role else role_id

    def touch(self) -> None:
        if not self._change_timer.isActive():
            self._change_timer.start()

    def close(self) -> None:
        """From here on nothing is heard or said, so the widgets can go."""
        self._unsubscribe()
        self.blockSignals(True)
        if self.replay:
            self.replay.pause()

    def catch_up(self) -> None:
        """With what the user may have done elsewhere: runs from the command line, edits in a copy."""
        for opened in self.floors:
            self.tasks.spawn(self._read_history(opened), replacing=opened)
        self.returned.emit()

    def select(self, role_id: str) -> None:
        self.selected = role_id
        self.changed.emit()
        if self.person:
            self.wants.emit("person", role_id)

    async def open_floor(self, project: Path) -> OpenFloor:
        floor = await self.engine.floors.open(project)
        loaded = self._floor_at(floor.project) or await self._load(floor)
        opened = self._floor_at(floor.project) or loaded
        if opened not in self.floors:
            self.floors.append(opened)
            self.floor_opened.emit(opened)
            self._mark_offline()
        self.switch_to(opened)
        return opened

    async def start_demo(self) -> None:
        opened = await self.open_floor((await self.engine.floors.open_demo()).project)
        if not opened.busy:
            await self.submit(opened, QueuedBrief(await self.engine.floors.demo_brief(), RunOptions()))

    def switch_to(self, opened: OpenFloor | None) -> None:
        self.stop_replay()
        self.current = opened
        self.moved_on.emit()
        self.floors_changed.emit()
        self.changed.emit()  # at once, so that the next key goes to this floor's own boxes

    async def close_floor(self, opened: OpenFloor) -> None:
        """Pauses its work, and drops its queue."""
        opened.queue.clear()
        for run_id in [*opened.state.runs, *opened.state.threads]:
            await self.engine.conversations.pause(run_id)
        self.floors = [each for each in self.floors if each is not opened]
        self.floor_closed.emit(opened)
        self.switch_to(self.current if self.current in self.floors else next(reversed(self.floors), None))

    async def change_floor(self, opened: OpenFloor, saving: Awaitable[Floor]) -> None:
        opened.floor = await saving
        if opened.floor.company != opened.state.company:
            self.stop_replay()
            opened.restaff(await self.engine.floors.state(opened.floor))
            self._mark_offline()
        self.floors_changed.emit()

    async def set_for_floor(self, opened: OpenFloor, changes: Mapping[str, object]) -> None:
        async with self._saving:
            floor = await self.engine.floors.open(opened.floor.project)  # a run may have remembered an approval since
            await self.change_floor(opened, self.engine.floors.save_settings(floor, edited(floor.settings, changes)))

    async def save_settings(self, settings: Settings) -> None:
        async with self._saving:
            await self.engine.models.save_settings(settings)
        self.settings_changed.emit()
        self.touch()

    async def submit(self, opened: OpenFloor, brief: QueuedBrief) -> None:
        """Starts the brief, or holds it while the floor is at work."""
        self.touch()
        if opened.busy:
            opened.queue.append(brief)
            return
        opened.starting = True
        try:
            await self.engine.runs.start(opened.floor, brief.text, brief.options)
        finally:
            opened.starting = False
            self.touch()
        if opened is self.current:
            self.stop_replay()
            self.wants.emit("run", "")

    async def start_queued(self, opened: OpenFloor) -> None:
        if opened.queue and not opened.busy:
            brief = opened.queue[0]
            await self.submit(opened, brief)  # a brief that is refused stays in the queue
            opened.queue = [each for each in opened.queue if each is not brief]

    async def load_run(self, opened: OpenFloor, run_id: str) -> RunState:
        """Folds a run apart from the people, whose totals already count it."""
        if run_id not in opened.state.runs:
            opened.state.runs.setdefault(run_id, await self.engine.runs.state(run_id))
            self.touch()
        return opened.state.runs[run_id]

    async def load_thread(self, opened: OpenFloor, thread_id: str) -> None:
        if thread_id not in opened.state.threads:
            opened.state.threads.setdefault(thread_id, await self.engine.threads.state(thread_id))
            self.touch()

    async def show_run(self, opened: OpenFloor, run_id: str, turn_id: str = "") -> None:
        if any(each.id == run_id and each.status == "running" for each in opened.history) and run_id not in opened.live:
            opened.state.runs.pop(run_id, None)  # another process has been adding to it
        opened.state.run = await self.load_run(opened, run_id)
        opened.forget_ended_runs()
        self.switch_to(opened)
        self.wants.emit("run", turn_id)

    def start_replay(self) -> None:
        if self.current and self.current.state.run:
            self.stop_replay()
            self.replay = Replay(self.current.state, self.current.state.run.events)
            self.replay.stepped.connect(self.happened)
            self.replay.stepped.connect(self.touch)
            self.replay.jumped.connect(self.floors_changed)
            self.replay.play()
            self.floors_changed.emit()
            self.wants.emit("office", "")

    def stop_replay(self) -> None:
        if self.replay:
            self.replay.pause()
            self.replay = None
            self.floors_changed.emit()

    async def _load(self, floor: Floor) -> OpenFloor:
        opened = OpenFloor(floor, await self.engine.floors.state(floor))
        await self._read_history(opened)
        unfinished = [each for each in opened.history if each.status == "paused" and each.move != "discarded"]
        for each in unfinished[:_UNFINISHED_RUNS_LOADED]:
            await self.load_run(opened, each.id)
            opened.left_unfinished.add(each.id)
        if opened.history:
            opened.state.run = await self.load_run(opened, opened.history[0].id)
        return opened

    async def _read_history(self, opened: OpenFloor) -> None:
        opened.history = await self.engine.runs.history(opened.floor)
        self.touch()

    def _floor_at(self, project: Path) -> OpenFloor | None:
        return next((each for each in self.floors if each.floor.project == project), None)

    def _mark_offline(self) -> None:
        for opened in self.floors:
            if self.catalog and not opened.floor.demo:
                opened.apply(ev.CatalogChanged(catalog=self.catalog))

    def _on_event(self, project: Path | None, event: ev.Event | ev.Live) -> None:
        opened = self._floor_at(project) if project else None
        if opened:
            opened.apply(event)
            self._follow_up_on(opened, event)
        elif isinstance(event, ev.CatalogChanged):
            self._mark_offline()
        if not self.replay and (project is None or (opened and opened is self.current)):
            self.happened.emit(event)
        if not isinstance(event, ev.Streamed | ev.CheckOutput) or getattr(event, "kind", "") == "activity":
            self.touch()
        elif not self._stream_timer.isActive():
            self._stream_timer.start()

    def _follow_up_on(self, opened: OpenFloor, event: ev.Event | ev.Live) -> None:
        if isinstance(event, ev.Asked):
            self.asked.emit(event)
        if event.run_id in opened.state.threads:
            return
        if isinstance(event, ev.RunStarted | ev.RunResumed):
            opened.left_unfinished.discard(event.run_id)
            opened.forget_ended_runs()
            self.moved_on.emit()
        if isinstance(event, ev.RunStarted | ev.RunResumed | ev.RunFinished | ev.ChangeMoved):
            self.tasks.spawn(self._read_history(opened), replacing=opened)
        if isinstance(event, ev.RunFinished) and event.status in ("done", "failed"):
            self.tasks.spawn(self.start_queued(opened))
