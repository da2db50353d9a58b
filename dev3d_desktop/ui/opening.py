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
from dev3d_desktop.ui.pages.foyer import Foyer
from dev3d_desktop.ui.window import MainWindow


@asynccontextmanager
async def furnished(
    window: MainWindow, foyer: Foyer, memory: Memory, projects: list[Path], demo: bool
) -> AsyncIterator[Interior]:
    """What was typed in the foyer is for the last of the projects."""
    engine, tasks = Engine(attended=True), Tasks()
    bench = Workbench(engine, tasks)
    try:
        await engine.start()
        scratch = [(await engine.floors.open_demo()).project] if demo else []
        refusals = await _open_floors(bench, memory, [*projects, *scratch])
        # No wait from here to the yield, so no key is lost while the brief's form moves.
        written_for = bench.current if bench.current and [bench.current.floor.project] == projects[-1:] else None
        if written_for:
            written_for.draft = foyer.form.editor.text
        interior = Interior(window, bench, foyer.give_up_form())
        tasks.refused.emit(" ".join(refusals))
        if written_for and foyer.start_wanted:
            foyer.form.submitted.emit()
        bench.moved_on.connect(lambda: _remember(interior, memory))
        tasks.spawn(_settle_in(interior, demo))
        with reporting_errors(window, tasks):
            try:
                yield interior
            finally:
                _remember(interior, memory)
                memory.write()
                window.hide()
    finally:
        bench.close()
        await tasks.aclose()
        await engine.aclose()


async def _open_floors(bench: Workbench, memory: Memory, projects: list[Path]) -> list[str]:
    """Returns the refusals."""
    refusals = []
    for project in projects:
        try:
            opened = await bench.open_floor(project)
        except UserError as error:
            refusals.append(str(error))
        else:
            opened.restore_unsent(memory.unsent(opened.floor.project))
    return refusals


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
    floors = sorted(bench.floors, key=lambda each: each is bench.current)
    memory.keep_floors({each.floor.project: each.unsent for each in floors if not each.floor.demo})
    memory.keep_looks(interior.window, bench.engine.models.settings.theme)
