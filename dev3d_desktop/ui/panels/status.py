"""The status bar: the models at hand, and the floor's posture and privacy."""

from dev3d_desktop.domain.proof import counted
from dev3d_desktop.ui.kit.layouts import row
from dev3d_desktop.ui.kit.widgets import Elided, label
from dev3d_desktop.ui.kit.words import dotted
from dev3d_desktop.ui.model.workbench import Workbench
from dev3d_desktop.ui.panels.panel import Panel


class Status(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.servers = Elided("faint")
        self.floor = label(look="faint")
        self.setLayout(row(8, self.servers, self.floor, 8, grow=self.servers))

    def refresh(self) -> None:
        catalog = self.bench.catalog
        opened = self.bench.current
        if not catalog:
            self.servers.setText("Looking for model servers…")
        else:
            servers = [f"{server.id} is not ready" if server.problem else server.id for server in catalog.servers]
            self.servers.setText(
                dotted(counted(len(catalog.routable), "model"), *servers) if servers else "No model server"
            )
        floor = opened.floor if opened else None
        self.floor.setText(
            dotted(f"{floor.posture} posture", f"remote models: {floor.settings.remote}") if floor else ""
        )
