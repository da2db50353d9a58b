"""The fold from a direct thread's events to its state."""

from dataclasses import dataclass, field

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.conversation_state import ConversationState, UserWords


@dataclass
class ThreadState(ConversationState):
    """A lasting conversation with one employee. Each message gets one turn, and `run.finished` ends the reply."""

    messages: list[ev.MessageSent] = field(default_factory=list)

    def apply(self, event: ev.Event) -> None:
        super().apply(event)
        if isinstance(event, ev.MessageSent):
            self.project = event.project
            self.demo = event.demo
            self.messages.append(event)
            self.words.append(UserWords("message", event.text))
            # Each message has its own options, approvals and budget.
            self._begin_work(event.options)
            self.answers.clear()
            self.budget_starts_at_usd = self.spent_usd
