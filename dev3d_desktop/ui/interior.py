"""What is in the main window. This only places the parts and brings them to the front; each looks after itself."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from dev3d_desktop.ui.actions import Actions
from dev3d_desktop.ui.kit.layouts import GAP, column, framed
from dev3d_desktop.ui.kit.theme import apply_theme
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.notifications import Notifier
from dev3d_desktop.ui.pages.activity import ActivityPage
from dev3d_desktop.ui.pages.costs import CostsPage
from dev3d_desktop.ui.pages.office import OfficePage
from dev3d_desktop.ui.pages.review import ReviewPage
from dev3d_desktop.ui.panels.header import Header
from dev3d_desktop.ui.panels.inbox import Inbox
from dev3d_desktop.ui.panels.notices import Notices
from dev3d_desktop.ui.panels.org_chart import OrgChart
from dev3d_desktop.ui.panels.person import PersonPanel
from dev3d_desktop.ui.panels.run import RunPanel
from dev3d_desktop.ui.panels.status import Status
from dev3d_desktop.ui.panels.thread import ThreadPanel
from dev3d_desktop.ui.window import MainWindow

_PAGES = {"office": "Office", "review": "Review", "activity": "Activity", "costs": "Routing and cost"}
_DETAILS = {"run": "Run", "person": "Person", "thread": "Thread"}


class Interior(QObject):
    """The pages, panels and actions of the main window."""

    def __init__(self, window: MainWindow, bench: Workbench) -> None:
        super().__init__(window)
        self.window = window
        self.bench = bench
        self.commands = commands = Actions(window, bench)
        self.header = Header(bench, commands)
        self.notices = Notices(bench, commands)
        self.office = OfficePage(bench, commands)
        self.run = RunPanel(bench, commands)
        self.org = OrgChart(bench)
        self.inbox = Inbox(bench)
        self.review = ReviewPage(bench, commands)
        self.activity = ActivityPage(bench)
        self.costs = CostsPage(bench, commands)
        self.person = PersonPanel(bench, commands)
        self.chat = ThreadPanel(bench)
        self._stack = QStackedWidget()
        self.details = QTabWidget()
        self._place_parts()
        self._notifier = Notifier(window, bench.tasks)
        self._connect_parts()
        self._on_settings_changed()
        self._on_floors_changed()
        bench.changed.emit()

    def take_focus(self) -> None:
        (self.office.brief if self.bench.current else self.office.welcome).setFocus()

    def bring_forward(self, part: str, at: str = "") -> None:
        if part in _PAGES:
            self.header.tabs.setCurrentIndex(list(_PAGES).index(part))
        elif part in _DETAILS:
            self._show_details(part, at)
        else:
            others: dict[str, tuple[Callable[[], object], ...]] = {
                "brief": (self.bench.stop_replay, self.commands["office"].trigger, lambda: self.office.brief.draft(at)),
                "note": (self.commands["run"].trigger, self.run.note.setFocus),
                "org": (self.window.docks["org"].show, self.org.tree.setFocus),
                "inbox": (self.window.docks["inbox"].show, self.inbox.focus_first),
                "waiting": (self.commands["office"].trigger, self.office.go_to_longest_waiting),
                "whole_floor": (self.commands["office"].trigger, self.office.see_whole_floor),
                "layout": (self.window.arrange_docks,),
            }
            for step in others[part]:
                step()

    def _place_parts(self) -> None:
        middles: list[QWidget] = [self.office, self.review, self.activity, self.costs]
        for page, title in zip(middles, _PAGES.values(), strict=True):
            self._stack.addWidget(page)
            self.header.tabs.addTab(title)
        sides: list[QWidget] = [self.run, self.person, self.chat]
        for panel, title in zip(sides, _DETAILS.values(), strict=True):
            self.details.addTab(panel, title)
        self.details.setAccessibleName("Details")
        middle = column(self.header, self.notices, self._stack, gap=6, margin=GAP, grow=self._stack)
        docked = {"org": self.org, "inbox": self.inbox, "details": self.details}
        self.window.fill(framed(middle), Status(self.bench), docked)

    def _connect_parts(self) -> None:
        bench = self.bench
        bench.wants.connect(self.bring_forward)
        bench.asked.connect(self._notifier.notify)
        bench.floors_changed.connect(self._on_floors_changed)
        bench.settings_changed.connect(self._on_settings_changed)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._on_settings_changed)
        if isinstance(application := QGuiApplication.instance(), QGuiApplication):
            application.applicationStateChanged.connect(self._on_application_state)
        self.header.tabs.currentChanged.connect(self._on_page_chosen)
        self.inbox.counted.connect(self.window.show_waiting)
        self.org.hire_wanted.connect(self.commands["hire"].trigger)
        self.org.menu_wanted.connect(lambda at: self.window.menus["People"].popup(at))

    def _show_details(self, part: str, at: str) -> None:
        self.window.docks["details"].show()
        if part == "person" and at and self.details.currentWidget() is self.chat:
            return  # picking someone else goes to their thread
        self.details.setCurrentIndex(list(_DETAILS).index(part))
        if part == "thread":
            self.chat.setFocus()
        if at and part != "person":
            panel = self.run if part == "run" else self.chat
            panel.refresh()
            panel.transcript.go_to_turn(at)

    def _on_page_chosen(self, number: int) -> None:
        self._stack.setCurrentIndex(number)
        self.bench.page = list(_PAGES)[number]
        self.bench.touch()

    def _on_application_state(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:
            self.bench.catch_up()

    def _on_floors_changed(self) -> None:
        opened = self.bench.current
        if not opened:
            self.window.setWindowTitle("dev3d")
        elif opened.floor.demo:
            self.window.setWindowTitle(f"{opened.state.name} (demo) – dev3d")
        else:
            self.window.setWindowTitle(f"{opened.state.name} – dev3d")

    def _on_settings_changed(self) -> None:
        apply_theme(self.bench.engine.models.settings.theme)
        self.office.follow_settings()
        self.bench.touch()
