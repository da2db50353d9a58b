"""Every action once. The menus, the keys, the buttons and Ctrl+K all come from this table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu

from dev3d_desktop.domain.company import Role
from dev3d_desktop.ui import desktop
from dev3d_desktop.ui.dialogs import people
from dev3d_desktop.ui.dialogs import runs as run_dialogs
from dev3d_desktop.ui.dialogs.extensions import ExtensionsSheet
from dev3d_desktop.ui.dialogs.jump import Jump
from dev3d_desktop.ui.dialogs.pipelines import PipelineSheet
from dev3d_desktop.ui.dialogs.providers import ProviderSheet
from dev3d_desktop.ui.dialogs.route import inspect_route
from dev3d_desktop.ui.dialogs.settings import open_settings
from dev3d_desktop.ui.kit.forms import edited
from dev3d_desktop.ui.kit.sheets import choose_folder, confirm, save_as
from dev3d_desktop.ui.kit.tasks import Work
from dev3d_desktop.ui.model.open_floor import OpenFloor
from dev3d_desktop.ui.model.run_commands import RunCommands
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.window import MainWindow


@dataclass(frozen=True)
class Entry:
    """One action: its menu title, its key, what it does, and when it can be used."""

    id: str
    title: str
    key: str
    act: Callable[[], object]
    enabled: Callable[[], object] = lambda: True


class Actions(dict[str, QAction]):
    """The window's actions by id. They enable themselves as the state changes."""

    def __init__(self, window: MainWindow, bench: Workbench) -> None:
        super().__init__()
        self._window = window
        self._bench = bench
        self._entries: list[Entry] = []
        table = {"Floor": self._floor(), "Run": self._run(), "People": self._people(), "View": self._view()}
        for title, entries in table.items():
            for entry in entries:
                self._add(window.menus[title], entry)
        bench.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        for entry in self._entries:
            self[entry.id].setEnabled(bool(entry.enabled()))

    def _add(self, menu: QMenu, entry: Entry | None) -> None:
        if not entry:
            menu.addSeparator()
            return
        action = self[entry.id] = menu.addAction(entry.title)
        action.setShortcut(entry.key)
        # Asked again, because `refresh` runs a moment behind the state.
        action.triggered.connect(lambda: entry.enabled() and entry.act())
        self._entries.append(entry)

    def _floor(self) -> list[Entry | None]:
        bench = self._bench
        window = self._window
        spawn = self._bench.tasks.spawn
        return [
            Entry(
                "open",
                "Open a folder…",
                "Ctrl+O",
                lambda: choose_folder(window, lambda at: spawn(bench.open_floor(at))),
            ),
            Entry("demo", "Watch the demo", "", lambda: spawn(bench.start_demo())),
            Entry("next_floor", "Next floor", "Ctrl+Tab", self._next_floor, lambda: len(bench.floors) > 1),
            self._on_floor("close_floor", "Close this floor", "Ctrl+W", self._close_floor),
            None,
            self._on_floor("pipelines", "Pipelines…", "", self._edit_pipelines),
            self._on_floor("export_csv", "Export spend as CSV…", "", self._export_csv),
            Entry("add_provider", "Add a provider…", "", lambda: ProviderSheet(window, bench, None)),
            Entry("extensions", "Extensions…", "", lambda: ExtensionsSheet(window, bench)),
            Entry("settings", "Settings…", "Ctrl+,", lambda: spawn(open_settings(window, bench))),
            None,
            Entry("quit", "Quit", "Ctrl+Q", window.close),
        ]

    def _run(self) -> list[Entry | None]:
        bench = self._bench
        on_run = self._on_run
        return [
            self._showing("brief", "Write a brief", "Ctrl+N", lambda: bench.current),
            self._showing("note", "Steer or follow up", "Ctrl+J", lambda: bench.run),
            on_run("pause", "Pause", "Ctrl+P", RunCommands.pause, lambda run: run.live),
            on_run("resume", "Resume", "Ctrl+R", self._asking(run_dialogs.resume), lambda run: run.can_resume),
            on_run("cancel", "Cancel the run", "Ctrl+.", RunCommands.cancel, lambda run: run.live),
            None,
            *self._change(),
            None,
            self._on_copy("open_editor", "Open the copy in an editor", "Ctrl+E", "editor"),
            self._on_copy("open_terminal", "Open the copy in a terminal", "Ctrl+T", "terminal"),
            self._on_copy("open_copy", "Show the copy's folder", "", "file manager"),
            None,
            Entry("replay", "Replay", "Ctrl+Shift+R", bench.start_replay, lambda: bench.run),
            Entry("live", "Back to live", "Ctrl+Shift+L", bench.stop_replay, lambda: bench.replay),
            on_run("export_markdown", "Export as Markdown…", "", self._asking(run_dialogs.export_markdown)),
            on_run("export_json", "Export as JSON…", "", self._asking(run_dialogs.export_json)),
        ]

    def _change(self) -> list[Entry]:
        on_run = self._on_run
        asking = self._asking
        return [
            on_run("apply", "Apply the change", "Ctrl+Shift+A", asking(run_dialogs.apply), lambda run: run.can_apply),
            on_run("undo", "Undo the apply", "Ctrl+Shift+U", RunCommands.undo, lambda run: run.can_undo),
            on_run("update", "Redo it on my current files", "", RunCommands.update, lambda run: run.can_update),
            on_run("branch", "Commit it on a new branch…", "", asking(run_dialogs.branch), lambda run: run.can_branch),
            on_run("check", "Check my files now", "", asking(run_dialogs.check), lambda run: run.can_check),
            on_run(
                "accept", "Accept its edits to tests", "", RunCommands.accept_test_edits, lambda run: run.can_accept
            ),
            on_run("discard", "Discard…", "", asking(run_dialogs.discard), lambda run: run.can_discard),
        ]

    def _people(self) -> list[Entry | None]:
        bench = self._bench
        window = self._window
        return [
            self._showing("thread", "Message this person", "Ctrl+M", lambda: bench.person),
            Entry(
                "route",
                "Inspect their last route…",
                "Ctrl+Shift+I",
                self._inspect,
                lambda: bench.person and bench.person.last_route,
            ),
            self._on_person("edit_person", "Edit this person…", "F2", lambda *who: people.edit(window, bench, *who)),
            self._on_person("let_go", "Let this person go…", "", lambda *who: people.let_go(window, bench, *who)),
            None,
            self._on_floor("hire", "Hire…", "", lambda opened: people.hire(window, bench, opened)),
        ]

    def _view(self) -> list[Entry | None]:
        showing = self._showing
        return [
            Entry("jump", "Jump to…", "Ctrl+K", lambda: Jump(self._window, self._bench, self.values())),
            None,
            showing("office", "Office", "Ctrl+1"),
            showing("review", "Review", "Ctrl+2"),
            showing("activity", "Activity", "Ctrl+3"),
            showing("costs", "Routing and cost", "Ctrl+4"),
            None,
            showing("org", "Org chart", "Ctrl+5"),
            showing("run", "Run", "Ctrl+6"),
            showing("person", "Person", "Ctrl+7"),
            showing("inbox", "Inbox", "Ctrl+I"),
            None,
            showing("waiting", "Go to whoever has waited longest", ""),
            showing("whole_floor", "See the whole floor", ""),
            showing("layout", "Put the docks back", ""),
            None,
            *(
                Entry(f"theme_{name}", f"{name.capitalize()} theme", "", partial(self._set, theme=name))
                for name in ("light", "dark", "system")
            ),
        ]

    def _showing(self, part: str, title: str, key: str, enabled: Callable[[], object] = lambda: True) -> Entry:
        return Entry(part, title, key, lambda: self._bench.wants.emit(part, ""), enabled)

    def _on_floor(self, name: str, title: str, key: str, act: Callable[[OpenFloor], Work]) -> Entry:
        bench = self._bench

        def run() -> None:
            if bench.current:
                bench.tasks.spawn(act(bench.current))

        return Entry(name, title, key, run, lambda: bench.current)

    def _on_person(self, name: str, title: str, key: str, act: Callable[[OpenFloor, Role], Work]) -> Entry:
        bench = self._bench

        def run() -> None:
            if bench.current and bench.person:
                bench.tasks.spawn(act(bench.current, bench.person.role))

        return Entry(name, title, key, run, lambda: bench.person)

    def _on_run(
        self,
        name: str,
        title: str,
        key: str,
        act: Callable[[RunCommands], Work],
        when: Callable[[RunCommands], bool] = bool,
    ) -> Entry:
        bench = self._bench

        def run() -> None:
            if commands := RunCommands.of(bench):
                bench.tasks.spawn(act(commands))

        return Entry(name, title, key, run, lambda: (commands := RunCommands.of(bench)) and when(commands))

    def _on_copy(self, name: str, title: str, key: str, program: desktop.Program) -> Entry:
        return self._on_run(name, title, key, partial(self._open, program), lambda run: run.has_copy)

    def _asking(self, act: Callable[[QMainWindow, Workbench, RunCommands], Work]) -> Callable[[RunCommands], Work]:
        return partial(act, self._window, self._bench)

    def _next_floor(self) -> None:
        floors = self._bench.floors
        current = self._bench.current
        if current:
            self._bench.switch_to(floors[(floors.index(current) + 1) % len(floors)])

    def _inspect(self) -> None:
        if (person := self._bench.person) and person.last_route:
            inspect_route(self._window, self._bench, person.last_route)

    def _set(self, theme: str) -> None:
        self._bench.tasks.spawn(self._bench.save_settings(edited(self._bench.engine.models.settings, {"theme": theme})))

    async def _close_floor(self, opened: OpenFloor) -> None:
        close = partial(self._bench.close_floor, opened)
        if opened.busy or opened.queue:
            text = "Its run will pause, with the work kept. Queued briefs are dropped."
            confirm(self._window, self._bench.tasks, f"Close {opened.state.name}?", text, "Pause and close", close)
        else:
            await close()

    async def _edit_pipelines(self, opened: OpenFloor) -> None:
        PipelineSheet(self._window, self._bench, opened)

    async def _export_csv(self, opened: OpenFloor) -> None:
        text = await self._bench.engine.insights.charges_csv(opened.floor)
        save_as(self._window, self._bench.tasks, f"{opened.state.name}-spend.csv", text)

    async def _open(self, program: desktop.Program, commands: RunCommands) -> None:
        keys = [each.api_key_env for each in self._bench.engine.models.settings.providers.values() if each.api_key_env]
        await desktop.open_folder(await commands.copy_folder(), program, keys)
