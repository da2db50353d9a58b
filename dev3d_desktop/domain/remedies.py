"""Messages name no command and no settings key, since every view shows them. A remedy lets a view add its own way."""

from typing import Literal

from dev3d_desktop.domain.base import Frozen
from dev3d_desktop.domain.errors import UserError

RemedyKind = Literal[
    "list_runs", "list_models", "list_facts", "examine", "follow_up", "hire", "give_check", "raise_monthly_budget",
    "allow_remote", "confirm_provider", "set_address", "set_key", "set_prices",
]  # fmt: skip


class Remedy(Frozen):
    """What would cure a problem. The terminal turns it into a command, and the window into a button."""

    kind: RemedyKind
    subject: str = ""
    """The run, role or provider that it concerns."""


class Remediable(UserError):
    """An error that a view can offer a cure for."""

    def __init__(self, message: str, kind: RemedyKind, subject: str = "") -> None:
        super().__init__(message)
        self.remedy = Remedy(kind=kind, subject=subject)
