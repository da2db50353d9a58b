"""Keeps a conversation inside the context window, and on record whenever that costs it anything."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import ChatRequest, Message, Reply
from dev3d_desktop.domain.turn_state import shrink
from dev3d_desktop.engine.core import sizes
from dev3d_desktop.engine.core.context import Context
from dev3d_desktop.engine.core.prompts import prompt, quoted
from dev3d_desktop.engine.core.stops import Failed
from dev3d_desktop.engine.tools.colleagues import READ_NOTE
from dev3d_desktop.engine.turn.spec import TurnSpec

MAX_RESULT_TOKENS = 5000
MAX_SUMMARY_TOKENS = 600
MIN_SUMMARY_TOKENS = 60
# Each shrink costs the server its prompt cache, so it frees enough for several steps.
SHRINK_TO = 0.75


@dataclass(frozen=True)
class ContextWindow:
    """How many tokens a model can hold at once, and how they are shared between the prompt and the reply."""

    size: int
    reply_cap: int
    factor: float = 1.0
    """Real tokens for each estimated one."""

    @property
    def room(self) -> int:
        """For the prompt, in estimated tokens."""
        return int((self.size - min(self.reply_cap, self.size // 4)) / self.factor)

    @property
    def result_tokens(self) -> int:
        return min(MAX_RESULT_TOKENS, self.room // 4)

    def left_after(self, estimate: int) -> int:
        return max(1, int(self.size - estimate * max(1, self.factor) * 1.05))


async def make_room(
    context: Context,
    spec: TurnSpec,
    window: ContextWindow,
    request: Callable[[], ChatRequest],
    ask: Callable[[ChatRequest], Awaitable[Reply]],
) -> None:
    """First drops the bulk of old tool output, then has the model summarise. The task always stays."""
    messages = list(request().messages)
    excess = sizes.request_tokens(request()) - window.room
    if excess <= 0:
        return
    room = sizes.message_tokens(messages) - excess
    # A tail starts at a reply, since a result may not be parted from its call.
    tails = [len(messages) - at for at, message in enumerate(messages) if message.role == "assistant"]

    async def record(keep: int, opening: str = "") -> None:
        await context.record(ev.ContextShrunk(turn_id=spec.turn_id, employee=spec.role.id, keep=keep, opening=opening))

    for keep in tails[-12:]:
        limit = room * (0.9 if keep == tails[-1] else SHRINK_TO)
        if sizes.message_tokens(shrink(messages, keep)) <= limit:
            await record(keep)
            return

    notes = ", ".join(section.name for section in spec.sections if section.text)
    left_out = [f"[Background that no longer fits, for {READ_NOTE.name}: {notes}]"] if notes else []
    heard_since = context.state.words[spec.words_heard :]
    pinned = "\n\n".join([spec.task, *left_out, *quoted(heard_since)])
    spare = room - sizes.tokens(pinned) - 4 * sizes.PER_MESSAGE
    if spare < MIN_SUMMARY_TOKENS:
        raise Failed(
            f"The brief and its instructions need more than the model's context window of {window.size:,} tokens "
            "allows. Load the model with a longer context, or shorten the brief."
        )
    if not tails:
        await record(0, pinned)
        return
    summary_tokens = max(MIN_SUMMARY_TOKENS, min(MAX_SUMMARY_TOKENS, spare // 4))
    keep = tails[-1] if sizes.message_tokens(messages[-tails[-1] :]) <= spare - summary_tokens else 0
    story = "\n".join(
        f"{message.role}: {sizes.text_of(message)}" for message in shrink(messages, tails[-1])[: len(messages) - keep]
    )
    system = prompt("summarise")
    text = sizes.ends_of(story, window.room - sizes.tokens(system) - sizes.PROTOCOL_TOKENS - 4 * sizes.PER_MESSAGE)
    summary = await ask(
        ChatRequest(system=system, messages=(Message(role="user", text=text),), max_tokens=window.reply_cap)
    )
    await record(
        keep, f"{pinned}\n\n## What has happened so far\n{sizes.ends_of(summary.text or story, summary_tokens)}"
    )
