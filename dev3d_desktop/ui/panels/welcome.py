"""The first run: which servers answer, and the way in. It stands where the brief box will be."""

from collections.abc import Mapping

from PySide6.QtGui import QAction

from dev3d_desktop.domain.proof import counted
from dev3d_desktop.ui.kit.layouts import MARGIN, column, row
from dev3d_desktop.ui.kit.theme import set_look
from dev3d_desktop.ui.kit.widgets import action_button, label
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel

_MODELS_NAMED = 4


class Welcome(Panel):
    def __init__(self, bench: Workbench, actions: Mapping[str, QAction]) -> None:
        super().__init__(bench)
        set_look(self, "card")
        self.found = label(wrap=True)
        self.open = action_button(actions["open"], "Open a project folder…", "primary")
        self.demo = action_button(actions["demo"], "Watch the demo")
        buttons = row(self.open, self.demo, None, action_button(actions["add_provider"], "Add a provider…", "quiet"))
        title = label("Give this company a project", "title")
        self.setLayout(column(title, self.found, buttons, gap=MARGIN, margin=16))

    def refresh(self) -> None:
        catalog = self.bench.catalog
        if not catalog:
            self.found.setText("Looking for model servers on this machine…")
            return
        lines = []
        for server in catalog.servers:
            names = [model.id.partition("/")[2] for model in catalog.models if model.provider == server.id]
            listed = ", ".join(names[:_MODELS_NAMED])
            if len(names) > _MODELS_NAMED:
                listed += "…"
            lines.append(server.problem or f"Found {server.id}, with {counted(len(names), 'model')}: {listed}")
        if not catalog.routable:
            lines.append(f"No model server is ready. {how_to_get_a_model(self.bench)}")
        self.found.setText("\n".join(lines))


def how_to_get_a_model(bench: Workbench) -> str:
    start = "In LM Studio, download a model and start the server on the Developer tab. For Ollama, pull a model."
    found = (
        "Either is noticed within seconds." if bench.engine.models.settings.discover else "Then add it as a provider."
    )
    return f"{start} {found}"
