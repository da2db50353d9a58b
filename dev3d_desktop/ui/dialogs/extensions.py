"""Plugins, skills, MCP servers and floor memory, on one page."""

from collections.abc import Awaitable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QTabWidget, QWidget
from shiboken6 import isValid

from dev3d_desktop.domain.extensions import Entry, Kind, Overview
from dev3d_desktop.domain.floor import Floor
from dev3d_desktop.ui.dialogs.facts import FactsTab
from dev3d_desktop.ui.kit.forms import Form
from dev3d_desktop.ui.kit.layouts import GAP, column, row, scrolling
from dev3d_desktop.ui.kit.sheets import Sheet, confirm
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.text_boxes import Verbatim
from dev3d_desktop.ui.kit.theme import colours
from dev3d_desktop.ui.kit.widgets import Choice, button, label
from dev3d_desktop.ui.model.workbench import Workbench

_COLUMNS: list[Column[Entry]] = [
    Column("Name", lambda entry: entry.id, 170),
    Column("State", lambda entry: _state(entry), 70, lambda entry: _state_colour(entry)),
    Column("From", lambda entry: entry.source, 150),
    Column("Description", lambda entry: entry.problem or entry.description),
]
_PASTE_HINT = '{"mcpServers": {"git": {"command": "uvx", "args": ["mcp-server-git"]}}}'


def _state(entry: Entry) -> str:
    return "broken" if entry.problem else "on" if entry.enabled else "off"


def _state_colour(entry: Entry) -> str:
    return colours().warn if entry.problem else colours().text if entry.enabled else colours().faint


class ExtensionsSheet(Sheet):
    def __init__(self, parent: QWidget, bench: Workbench) -> None:
        super().__init__(parent, bench.tasks, "Extensions", 820)
        self.bench = bench
        self.extensions = bench.engine.extensions
        self.trust = QCheckBox("Trust this project's skills")
        self.trust.clicked.connect(self._on_trust)
        self.confirm = button("Confirm provider…", self._on_confirm)
        self.remove = button("Remove…", self._on_remove)
        self.grant = button("Grant tools…", self._on_grant)
        servers = (button("Add…", self._on_add), self.grant, self.remove)
        self.lists = {
            "plugin": EntryList(self, "plugin", "Plugins", "No plugin is installed.", self.confirm),
            "skill": EntryList(self, "skill", "Skills", "No skill is installed.", self.trust),
            "server": EntryList(self, "server", "MCP servers", "Add a server by pasting its JSON.", *servers),
        }
        self.facts = FactsTab(self, bench)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Kinds of extension")
        self.tabs.setMinimumHeight(400)
        for each in (*self.lists.values(), self.facts):
            self.tabs.addTab(each, each.accessibleName())
        self._overview = Overview((), ())
        self.present(column(self.tabs), "", None, button("Reload all", lambda: self.change(self.extensions.reload())))
        self.attempt(self._load())

    @property
    def floor(self) -> Floor | None:
        return self.bench.current.floor if self.bench.current else None

    def change(self, work: Awaitable[object]) -> None:
        self.fault.hide()
        self.tasks.spawn(self._then_reload(work), self.complain)

    def enable_buttons(self) -> None:
        plugin = self.lists["plugin"].table.current
        server = self.lists["server"].table.current
        self.confirm.setEnabled(bool(plugin) and bool(self._unconfirmed()))
        self.grant.setEnabled(bool(server and server.enabled and self.floor))
        self.remove.setEnabled(bool(server))
        self.trust.setEnabled(bool(self.floor))

    async def _then_reload(self, work: Awaitable[object]) -> None:
        await work
        for opened in self.bench.floors:  # plugins bring pipelines and rules
            await self.bench.change_floor(opened, self.bench.engine.floors.open(opened.floor.project))
        if isValid(self):
            self.attempt(self._load())

    async def _load(self) -> None:
        self._overview = overview = await self.extensions.overview(self.floor)
        self.trust.setChecked(bool(overview.floor and overview.floor.trust_skills))
        for kind, each in self.lists.items():
            each.display([entry for entry in overview.entries if entry.kind == kind])

    def _unconfirmed(self) -> list[tuple[str, str]]:
        plugin = self.lists["plugin"].table.current
        waiting = [each for each in self._overview.providers if plugin and each.plugin == plugin.id]
        return [(each.id, f"{each.id}: {each.address}") for each in waiting if not each.confirmed]

    def _on_trust(self) -> None:
        if self.floor:
            self.change(self.extensions.trust_skills(self.floor, self.trust.isChecked()))

    def _on_confirm(self) -> None:
        form = Form({})
        form.note("Once confirmed, turns can be routed to this address. A remote one still obeys each floor's privacy.")
        form.choice("provider", "Provider", self._unconfirmed())
        form.text("key", "API key", "if it needs one", blank="").setEchoMode(QLineEdit.EchoMode.Password)

        async def save() -> None:
            await self._then_reload(self.extensions.confirm_provider(form.values["provider"], form.values["key"]))

        Sheet(self, self.tasks, "Confirm a plugin's provider", 560).present(column(form), "Confirm", save)

    def _on_add(self) -> None:
        form = Form({})
        form.note("A server runs unconfined, as you. Its tools reach nobody until you grant them.")
        form.lines("json", "JSON", _PASTE_HINT, 180)

        async def save() -> None:
            await self._then_reload(self.extensions.add_servers("\n".join(form.values["json"])))

        Sheet(self, self.tasks, "Add MCP servers", 620).present(column(form), "Add", save)

    def _on_remove(self) -> None:
        if server := self.lists["server"].table.current:
            text = "Its settings are deleted from mcp.json."

            async def remove() -> None:
                await self._then_reload(self.extensions.remove_server(server.id))

            confirm(self, self.tasks, f"Remove {server.id}?", text, "Remove", remove)

    def _on_grant(self) -> None:
        if (server := self.lists["server"].table.current) and (floor := self.floor):
            self.change(self._offer_grants(floor, server.id))

    async def _offer_grants(self, floor: Floor, server: str) -> None:
        tools = await self.extensions.server_tools(server)
        if not isValid(self):
            return
        person = Choice("Person", [(role.id, f"{role.name}, {role.title}") for role in floor.company.roles])
        boxes = {tool.name: QCheckBox(tool.name.replace("&", "&&")) for tool in tools}

        def show_grants() -> None:
            granted = self._overview.floor
            for name, box in boxes.items():
                box.setChecked(bool(granted and granted.allows(person.value, server, name)))

        async def save() -> None:
            wanted = [name for name, box in boxes.items() if box.isChecked()]
            await self._then_reload(self.extensions.grant(floor, person.value, server, wanted))

        person.currentIndexChanged.connect(show_grants)
        show_grants()
        hint = label("The first call of each tool still asks you.", "faint", wrap=True)
        body = column(person, scrolling(column(*boxes.values(), None)), hint)
        Sheet(self, self.tasks, f"Grant tools of {server}").present(body, "Save", save)


class EntryList(QWidget):
    def __init__(self, sheet: ExtensionsSheet, kind: Kind, title: str, empty: str, *extras: QWidget) -> None:
        super().__init__()
        self._sheet = sheet
        self._kind = kind
        self.setAccessibleName(title)
        self.table = Table(title, _COLUMNS, empty)
        self.details = Verbatim("Details")
        self.details.setFixedHeight(96)
        self.switch = button("Turn on", self._on_switch)
        self.setLayout(column(GAP, self.table, self.details, row(self.switch, *extras, None), grow=self.table))
        self.table.moved.connect(self._on_moved)
        self.table.opened.connect(self._on_switch)

    def display(self, entries: list[Entry]) -> None:
        at = self.table.currentIndex().row()
        self.table.display(entries)
        self.table.go_to(at)
        self._on_moved()

    def _on_moved(self) -> None:
        entry = self.table.current
        self.switch.setEnabled(bool(entry))
        self.switch.setText("Turn off" if entry and entry.enabled else "Turn on")
        self.details.setVisible(bool(entry))
        if entry:
            self.details.display("\n".join([entry.problem or entry.description, *entry.details, str(entry.path)]))
        self._sheet.enable_buttons()

    def _on_switch(self) -> None:
        if entry := self.table.current:
            sheet = self._sheet
            sheet.change(sheet.extensions.set_enabled(self._kind, entry.id, not entry.enabled, sheet.floor))
