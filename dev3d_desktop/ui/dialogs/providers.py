"""Model servers and hosted providers: adding, testing and removing them."""

from dataclasses import dataclass

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.proof import counted
from dev3d_desktop.domain.settings import ProviderKind, ProviderSettings, Settings
from dev3d_desktop.ui.kit.forms import Form, edited, validated
from dev3d_desktop.ui.kit.layouts import column, row
from dev3d_desktop.ui.kit.sheets import Sheet, confirm
from dev3d_desktop.ui.kit.table import Column, Table
from dev3d_desktop.ui.kit.widgets import button, label, say
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel

_KINDS: dict[ProviderKind, str] = {
    "lmstudio": "LM Studio", "ollama": "Ollama", "llamacpp": "llama-server", "vllm": "vLLM",
    "openai-compatible": "Any OpenAI-compatible server", "openai": "OpenAI", "anthropic": "Anthropic",
    "openrouter": "OpenRouter", "deepseek": "DeepSeek", "gemini": "Gemini",
}  # fmt: skip


@dataclass(frozen=True)
class Listed:
    id: str
    kind: str
    address: str
    state: str


_COLUMNS: list[Column[Listed]] = [
    Column("Name", lambda each: each.id, 150),
    Column("Kind", lambda each: each.kind, 140),
    Column("Address", lambda each: each.address, 200),
    Column("State", lambda each: each.state),
]


class ProvidersTab(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.discover = QCheckBox("Look for LM Studio, Ollama, llama-server and vLLM on this machine")
        self.table = Table("Providers", _COLUMNS, "No server was found, and none has been added.")
        self.edit = button("Edit…", self._on_edit)
        self.remove = button("Remove…", self._on_remove)
        buttons = row(button("Add…", lambda: ProviderSheet(self, bench, None)), self.edit, self.remove, None)
        self.setLayout(column(self.discover, self.table, buttons))
        self.discover.setChecked(self._settings.discover)
        self.discover.toggled.connect(self._on_discover)
        self.table.moved.connect(self.refresh)
        self.table.opened.connect(self._on_edit)

    @property
    def _settings(self) -> Settings:
        return self.bench.engine.models.settings

    def refresh(self) -> None:
        catalog = self.bench.catalog
        own = self._settings.providers
        listed = {name: Listed(name, each.kind, each.base_url or "", "not asked yet") for name, each in own.items()}
        for server in catalog.servers if catalog else ():
            models = sum(model.provider == server.id for model in catalog.models) if catalog else 0
            state = server.problem or f"{counted(models, 'model')}, {'remote' if server.remote else 'local'}"
            listed[server.id] = Listed(server.id, server.kind, server.base_url, state)
        self.table.display(list(listed.values()))
        self.edit.setEnabled(self.table.current is not None)
        self.remove.setEnabled(bool(self.table.current and self.table.current.id in own))

    def _on_discover(self, on: bool) -> None:
        self.bench.tasks.spawn(self.bench.save_settings(edited(self._settings, {"discover": on})))

    def _on_edit(self) -> None:
        if self.table.current:
            ProviderSheet(self, self.bench, self.table.current)

    def _on_remove(self) -> None:
        if listed := self.table.current:
            others = {name: each for name, each in self._settings.providers.items() if name != listed.id}
            settings = edited(self._settings, {"providers": others})
            text = "Its models will no longer be used. A key that you saved stays in the system keyring."
            bench = self.bench
            confirm(self, bench.tasks, f"Remove {listed.id}?", text, "Remove", lambda: bench.save_settings(settings))


class ProviderSheet(Sheet):
    def __init__(self, parent: QWidget, bench: Workbench, listed: Listed | None) -> None:
        super().__init__(parent, bench.tasks, f"Edit {listed.id}" if listed else "Add a provider", 520)
        self._bench = bench
        self._is_new = not listed
        own = bench.engine.models.settings.providers.get(listed.id) if listed else None
        found = {"name": listed.id, "kind": listed.kind, "base_url": listed.address} if listed else {}
        self.form = Form(found | (own.model_dump() if own else {}))
        self.form.choice("kind", "Kind", list(_KINDS.items()))
        self.form.text("name", "Name", "the kind's name").setEnabled(not listed)
        self.form.text("base_url", "Address", "the usual one for this kind")
        self.form.text("key", "API key", "kept in the system keyring").setEchoMode(QLineEdit.EchoMode.Password)
        self.form.text("api_key_env", "Or its variable", "such as OPENAI_API_KEY")
        self.form.yes_or_no("local", "My own machine", "if it is a model server on loopback")
        self.form.text("parallel", "Calls at once", "as the server allows")
        self.form.note("Code goes to a remote provider only as each floor's privacy setting allows.")
        self.connected = label(look="good", wrap=True)
        test = button("Test the connection", lambda: self.attempt(self._test()))
        self.present(column(self.form, self.connected, None), "Save", self._save, test)
        self.connected.hide()

    def _read(self) -> tuple[str, ProviderSettings, str, Settings]:
        values = self.form.values
        settings = self._bench.engine.models.settings
        name = values.pop("name") or values["kind"]
        key = values.pop("key") or ""
        if self._is_new and name in settings.providers:
            raise UserError(f"There is already a provider called {name}. Give this one another name.")
        provider = validated(ProviderSettings, values)
        return name, provider, key, edited(settings, {"providers": {**settings.providers, name: provider}})

    async def _test(self) -> None:
        self.connected.hide()
        name, provider, key, _ = self._read()
        catalog = await self._bench.engine.models.try_provider(name, provider, key)
        if problem := next((server.problem for server in catalog.servers if server.problem), ""):
            raise UserError(problem)
        say(self.connected, f"Connected. It offers {counted(len(catalog.models), 'model')}.")

    async def _save(self) -> None:
        name, _, key, settings = self._read()
        if key:
            await self._bench.engine.models.save_key(name, key)
        await self._bench.save_settings(settings)
