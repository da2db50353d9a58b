"""The ways in which work stops early."""

from dev3d_desktop.domain.events import WaitsFor
from dev3d_desktop.domain.remedies import Remedy


class Pause(Exception):
    """The run cannot go on for now. Its work is kept, and resuming picks it up."""

    def __init__(self, waits_for: WaitsFor, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.waits_for = waits_for
        self.remedy = remedy


class NoUsableModel(Pause):
    """No model can take a turn. Only a model that is not among `models_up` is a reason to try again."""

    def __init__(self, message: str, remedy: Remedy | None, models_up: set[str]) -> None:
        super().__init__("server", message, remedy)
        self.models_up = models_up


class Failed(Exception):
    """A turn, a step or a stage did not do its job. The message is for the user."""


class Stuck(Failed):
    """A model has stopped making sense: it loops, or says nothing. What it has already written may still be right."""
