"""When a failed call to one model is worth making again."""

from dataclasses import dataclass

from dev3d_desktop.domain.chat import ModelError

QUICK_WAITS_S = (0.5, 2)
"""After these, a fallback is tried."""
BUSY_WAIT_S = 4
LONGEST_BUSY_WAIT_S = 30
PATIENCE_S = 120


@dataclass
class Retries:
    """How often one model has been tried for one reply, and how long it has been waited for."""

    used: int = 0
    waited_s: float = 0

    def wait_after(self, error: ModelError) -> float | None:
        """None if it should not be tried again at once."""
        if self.used >= len(QUICK_WAITS_S) or error.kind in ("down", "refused"):
            return None
        if error.kind in ("overflow", "unusable"):  # the next request is a different one
            return 0
        if error.retry_after_s is None:
            return QUICK_WAITS_S[self.used]
        return error.retry_after_s if error.retry_after_s <= LONGEST_BUSY_WAIT_S else None

    def wait_while_busy(self, error: ModelError) -> float | None:
        """For when no other model can take over. None once patience has run out."""
        wait_s = max(error.retry_after_s or 0, min(LONGEST_BUSY_WAIT_S, max(BUSY_WAIT_S, self.waited_s)))
        if error.kind != "busy" or self.waited_s + wait_s > PATIENCE_S + BUSY_WAIT_S:
            return None
        self.waited_s += wait_s
        return wait_s
