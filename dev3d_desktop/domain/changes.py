"""A run's change to the project, and what the log knows of past runs."""

from dataclasses import dataclass
from typing import Literal

from dev3d_desktop.domain.base import Frozen
from dev3d_desktop.domain.checks import Evidence
from dev3d_desktop.domain.errors import UserError
from dev3d_desktop.domain.events import RunFinished, RunStatus
from dev3d_desktop.domain.narration import dollars
from dev3d_desktop.domain.remedies import Remedy


@dataclass(frozen=True)
class FileDiff:
    """One file's part of a change, as a unified diff."""

    path: str
    kind: Literal["added", "changed", "deleted"]
    patch: str
    added: int
    removed: int


class Conflict(UserError):
    """The change collides with the user's files. Nothing was written."""

    def __init__(self, cause: str, *, update_helps: bool = False) -> None:
        super().__init__(f"Nothing was written: {cause}")
        self.update_helps = update_helps


class NeedsApproval(UserError):
    """A command did nothing, because the user must first allow `subject`. The view asks, and gives it again."""

    def __init__(self, title: str, subject: str) -> None:
        super().__init__(f"{title}: {subject}")
        self.title = title
        self.subject = subject


@dataclass(frozen=True)
class Applied:
    """What an apply wrote, with anything that the user should know about it."""

    files: tuple[str, ...]
    result: RunFinished | None
    notes: tuple[str, ...] = ()
    unchecked_merge: bool = False

    @property
    def verified(self) -> bool:
        return bool(self.result and self.result.verified)

    @property
    def kind(self) -> str:
        """As in "the verified change"."""
        if self.result and self.result.evidence in ("verified", "unbroken", "untested"):
            return self.result.evidence
        return "checked" if self.verified else "unverified"


class RunSummary(Frozen):
    """One row of the run history. It is read without folding the run's events."""

    id: str
    project: str
    brief: str
    pipeline: str
    status: RunStatus
    verified: bool
    evidence: Evidence | None = None
    answered_only: bool = False
    spent_usd: float
    spent_is_estimate: bool = False
    started_at: float
    move: str
    demo: bool
    interrupted: bool = False
    """Its process ended without saying so."""


class Charge(Frozen):
    """One model call in the ledger."""

    at: float
    run_id: str
    employee: str
    stage: str
    model: str
    usd: float
    input_tokens: int
    output_tokens: int
    estimated: bool


@dataclass(frozen=True)
class Forecast:
    """The range of cost and time that a brief is expected to take."""

    usd: tuple[float, float]
    minutes: tuple[float, float] | None
    """None until runs here have been timed: the same work takes a minute on one machine and an hour on another."""
    basis: str

    def __str__(self) -> str:
        cost = " to ".join(dict.fromkeys(map(dollars, self.usd))) if self.usd[1] else "free"
        if not self.minutes:
            return f"{cost} ({self.basis})" if self.usd[1] else cost
        least, most = (max(1, round(minutes)) for minutes in self.minutes)
        return f"{cost}, {f'{least} to' if least < most else 'about'} {most} min ({self.basis})"


@dataclass(frozen=True)
class Finding:
    """One line of the doctor's report."""

    subject: str
    level: Literal["ok", "warning", "problem"]
    text: str
    remedy: Remedy | None = None
