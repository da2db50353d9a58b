"""The ways in which work stops early."""

from dev3d_desktop.domain.events import WaitsFor
from dev3d_desktop.domain.remedies import Remedy


class Pause(Exception):
    """The run cannot go on for now. Its work is kept, and resuming picks it up."""

    def __init__(self, waits_for: WaitsFor, message: str, remedy: Remedy | None = None) -> None:
        super().__init__(message)
        self.waits_for, self.remedy = waits_for, remedy


class CompanyCalled(Exception):
    """The engineer who started alone has handed the job to a team."""


class Failed(Exception):
    """A turn or a stage did not do its job. The message is for the user."""
