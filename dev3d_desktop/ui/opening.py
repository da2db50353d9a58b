"""Starts the engine and opens the floors for a window that is already on screen."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.engine.facade import Engine
from dev3d_desktop.ui.faults import reporting_errors
from dev3d_desktop.ui.interior import Interior
from dev3d_desktop.ui.kit.tasks import Tasks
from dev3d_desktop.ui.memory import Memory
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.window import MainWindow


@asynccontextmanager
async def furnished(window: MainWindow, memory: Memory, projects: list[Path], demo: bool) -> AsyncIterator[Interior]:
    engine, tasks = Engine(attended=True), Tasks()
    bench = Workbench(engine, tasks)
    bench.floor_opened.connect(lambda opened: opened.restore_unsent(memory.unsent(opened.floor.project)))
    bench.floor_closed.connect(lambda opened: memory.keep_unsent(opened.floor.project, opened.unsent))
    try:
        await engine.start()
        scratch = [(await engine.floors.open_demo()).project] if demo else []
        refusals = await _open_floors(bench, [*projects, *scratch])
        interior = _take_over_from_foyer(window, bench)
        if refusals:
            tasks.refused.emit(" ".join(refusals))
        bench.moved_on.connect(lambda: _remember(interior, memory))
        tasks.spawn(_settle_in(interior, demo))
        with reporting_errors(window, tasks):
            try:
                yield interior
            finally:
                _remember(interior, memory)
                memory.write()  # before the wait for runs to pause, which a logout may cut short
                window.hide()
    finally:
        bench.close()
        await tasks.aclose()
        await engine.aclose()


async def _open_floors(bench: Workbench, projects: list[Path]) -> list[str]:
    """Returns the refusals."""
    refusals = []
    for project in projects:
        try:
            await bench.open_floor(project)
        except UserError as error:
            refusals.append(str(error))
    return refusals


def _take_over_from_foyer(window: MainWindow, bench: Workbench) -> Interior:
    """Never waits, so that no key falls between the two."""
    foyer, opened, typing_in = window.foyer, bench.current, window.focusWidget()
    form = foyer.give_up_form()
    if not opened or opened.floor.project != foyer.project:
        return Interior(window, bench, form)
    opened.draft = form.editor.text
    interior = Interior(window, bench, form)
    if typing_in and form.isAncestorOf(typing_in):
        typing_in.setFocus()
    interior.office.brief.start_in_turn(opened, foyer.entered)
    return interior


async def _settle_in(interior: Interior, demo: bool) -> None:
    """What the panels need not wait for."""
    bench = interior.bench
    await interior.office.move_in()
    await bench.engine.warm_up()
    bench.tasks.spawn(bench.engine.watch_servers())
    if demo:
        await bench.start_demo()


def _remember(interior: Interior, memory: Memory) -> None:
    bench = interior.bench
    floors = sorted((each for each in bench.floors if not each.floor.demo), key=lambda each: each is bench.current)
    memory.keep_projects(each.floor.project for each in floors)
    for each in floors:
        memory.keep_unsent(each.floor.project, each.unsent)
    memory.keep_looks(interior.window, bench.engine.models.settings.theme)
