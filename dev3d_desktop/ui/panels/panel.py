"""The base of everything that draws from the workbench."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from dev3d_desktop.ui.model.workbench import Workbench


class Panel(QFrame):
    """Costs nothing while it is out of sight, and catches up when it shows."""

    hides_itself = False

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        bench.changed.connect(self._on_change)

    def refresh(self) -> None:
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _on_change(self) -> None:
        # One that has hidden itself must still get the chance to come back.
        parent = self.parentWidget()
        if self.isVisible() or (self.hides_itself and parent and parent.isVisible()):
            self.refresh()
