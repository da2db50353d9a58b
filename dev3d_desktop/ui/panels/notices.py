"""The strip above the office: the last refusal or result, and what the floor needs."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from dev3d_desktop.domain.narration import first_line
from dev3d_desktop.ui.kit.layouts import column, row
from dev3d_desktop.ui.kit.theme import set_look
from dev3d_desktop.ui.kit.widgets import button, icon_button, label
from dev3d_desktop.ui.kit.words import requoted
from dev3d_desktop.ui.model.open_floor import OpenFloor
from dev3d_desktop.ui.model.workbench import News, Workbench
from dev3d_desktop.ui.panels.panel import Panel
from dev3d_desktop.ui.panels.welcome import how_to_get_a_model


class Notice(QFrame):
    """One line of news, with a button if something can be done about it."""

    def __init__(self, dismissed: Callable[[], object]) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self._act: Callable[[], object] | None = None
        self.button = button("Go", lambda: self._act and self._act())
        layout = row(self.text, self.button, icon_button("close", "Dismiss", dismissed), gap=4, grow=self.text)
        layout.setContentsMargins(10, 3, 3, 3)
        self.setLayout(layout)
        self.hide()

    def display(self, text: str, look: str = "info", verb: str = "", act: Callable[[], object] | None = None) -> None:
        self._act = act
        self.text.setText(requoted(text[:600]))
        self.button.setText(verb)
        self.button.setVisible(bool(act))
        set_look(self, look)
        self.setVisible(bool(text))


class Notices(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        self._actions = actions
        self._dismissed: set[str] = set()
        self._standing_key = ""
        self.message = Notice(self._clear)
        self.standing = Notice(self._dismiss)
        self.setLayout(column(self.standing, self.message, gap=4))
        bench.told.connect(self._on_news)
        bench.tasks.refused.connect(lambda text: self.message.display(text, "bad"))
        bench.moved_on.connect(self._clear)

    def refresh(self) -> None:
        opened = self.bench.current
        catalog = self.bench.catalog
        if not opened or self.bench.replay:
            self.standing.hide()
            return
        resumable = [run for run in opened.state.runs.values() if opened.can_resume(run) and run.status != "cancelled"]
        stopped = next((run for run in resumable if run.id in opened.left_unfinished - self._dismissed), None)
        if catalog and not opened.floor.demo and not catalog.routable and "server" not in self._dismissed:
            self._standing_key = "server"
            if problem := next((server.problem for server in catalog.servers if server.problem), ""):
                self.standing.display(
                    f"No model is ready. {problem}", "warn", "Settings…", self._actions["settings"].trigger
                )
            else:
                advice = f"No model is ready. {how_to_get_a_model(self.bench)}"
                self.standing.display(advice, "warn", "Add a provider…", self._actions["add_provider"].trigger)
        elif stopped:
            self._standing_key = stopped.id
            text = f"“{first_line(stopped.brief, 60)}” was {opened.status_of(stopped)}. Its work is kept."
            self.standing.display(
                text, "info", "Resume", lambda: self.bench.tasks.spawn(self._resume(opened, stopped.id))
            )
        else:
            self.standing.hide()

    async def _resume(self, opened: OpenFloor, run_id: str) -> None:
        await self.bench.show_run(opened, run_id)
        self._actions["resume"].setEnabled(True)  # its own refresh is still to come
        self._actions["resume"].trigger()

    def _on_news(self, news: News) -> None:
        if action := self._actions.get(news.next_action):
            self.message.display(news.text, news.look, action.iconText(), action.trigger)
        else:
            self.message.display(news.text, news.look)

    def _clear(self) -> None:
        self.message.hide()

    def _dismiss(self) -> None:
        self._dismissed.add(self._standing_key)
        self.refresh()
