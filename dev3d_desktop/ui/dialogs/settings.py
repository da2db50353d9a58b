"""Settings of the installation and of the current floor. None needs a restart."""

from contextlib import suppress
from typing import Any

from PySide6.QtWidgets import QTabWidget, QWidget

from dev3d_desktop.domain.checks import Check
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.domain.routes import POSTURES
from dev3d_desktop.ui.dialogs.models import ModelsTab
from dev3d_desktop.ui.dialogs.providers import ProvidersTab
from dev3d_desktop.ui.kit.forms import Form, as_options, edited
from dev3d_desktop.ui.kit.layouts import MARGIN, column, framed
from dev3d_desktop.ui.kit.sheets import Sheet
from dev3d_desktop.ui.model.workbench import Workbench

_PRIVACY = [("ask", "Ask before code leaves my machines"), ("never", "Never"), ("always", "Always allow")]
_THEMES = [("system", "Follow the system"), ("light", "Light"), ("dark", "Dark")]


async def open_settings(parent: QWidget, bench: Workbench, tab: str = "") -> None:
    if opened := bench.current:
        with suppress(UserError):  # a folder that has gone must not lock the user out of their providers
            opened.floor = await bench.engine.floors.open(opened.floor.project)
    SettingsSheet(parent, bench, tab)


class SettingsSheet(Sheet):
    def __init__(self, parent: QWidget, bench: Workbench, tab: str) -> None:
        super().__init__(parent, bench.tasks, "Settings", 760)
        self._bench = bench
        self._opened = bench.current
        self._appearance = Form(bench.engine.models.settings.model_dump())
        self._appearance.choice("theme", "Theme", _THEMES)
        self._appearance.flag("reduced_motion", "Reduced motion: people and the camera arrive at once and hold still")
        pages: dict[str, QWidget] = {"Providers": ProvidersTab(bench), "Models": ModelsTab(bench)}
        if self._opened:
            self._floor = _floor_form(self._opened.floor)
            self._grants = _grants_form(self._opened.floor)
            pages |= {"This floor": self._floor, "Grants": self._grants}
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Groups of settings")
        for title, page in (pages | {"Appearance": self._appearance}).items():
            self.tabs.addTab(framed(column(MARGIN, page, *([None] if isinstance(page, Form) else []))), title)
        self.tabs.setCurrentIndex(list(pages).index(tab) if tab in pages else 0)
        self.resize(760, 540)
        self.present(column(self.tabs), "Save", self._save)
        self._name_buttons()
        self.tabs.currentChanged.connect(self._name_buttons)

    def _name_buttons(self) -> None:
        """Providers and models are saved as they are changed, so there is nothing on their tabs to cancel."""
        saves_itself = self.tabs.tabText(self.tabs.currentIndex()) in ("Providers", "Models")
        cancel, save = self.buttons
        cancel.setVisible(not saves_itself)
        save.setText("Done" if saves_itself else "Save")

    async def _save(self) -> None:
        bench = self._bench
        opened = self._opened
        if opened:
            old = opened.floor.settings
            values = self._floor.values
            grants = self._grants.values
            values |= {"always_allow": grants.pop("always_allow"), "grants": edited(old.grants, grants)}
            new = edited(old, values | {"checks": _checks(values["checks"], old.checks)}).model_dump()
            if changes := {key: value for key, value in new.items() if value != old.model_dump()[key]}:
                await bench.set_for_floor(opened, changes)
        await bench.save_settings(edited(bench.engine.models.settings, self._appearance.values))


def _floor_form(floor: Floor) -> Form:
    form = Form({**floor.settings.model_dump(), "checks": floor.settings.checks})
    form.note(f"For {floor.project.name} only. These are kept with dev3d's settings, not in the project.")
    form.choice("pipeline", "Default pipeline", as_options(floor.pipelines))
    form.choice("posture", "Posture", as_options(POSTURES, "the installation's default"))
    form.text("budget_usd", "Dollars a run")
    form.text("monthly_budget_usd", "Dollars a month")
    form.choice("remote", "Remote models", _PRIVACY)
    form.lines("checks", "Checks", "One command a line. Leave it empty to have them detected.")
    form.text("check_timeout_s", "Seconds a check may take")
    return form


def _grants_form(floor: Floor) -> Form:
    form = Form({**floor.settings.grants.model_dump(), "always_allow": floor.settings.always_allow})
    form.note("What confined commands may reach beyond their own copy of the project. One a line.")
    form.lines("ports", "Local ports", "None. For example: 5432")
    form.lines("sockets", "Sockets", "None. For example: /run/postgresql/.s.PGSQL.5432")
    form.lines("env", "Variables", "None. For example: DATABASE_URL")
    form.lines("files", "Ignored files", "None. For example: .env")
    form.lines("folders", "Folders to read", "None. For example: ~/datasets")
    form.lines("always_allow", "Always allowed", "Approvals that you asked to have remembered")
    return form


def _checks(lines: list[str], before: tuple[Check, ...]) -> list[Check | dict[str, Any]]:
    """A line that was left alone keeps its folder and paths."""
    known = {str(check): check for check in before}
    return [known.get(line) or {"command": line} for line in lines]
