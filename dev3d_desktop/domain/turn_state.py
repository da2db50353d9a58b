"""The fold from one turn's events to the conversation that its model sees."""

from dataclasses import dataclass, field

from dev3d_desktop.domain import events as ev
from dev3d_desktop.domain.chat import Message, ToolCall
from dev3d_desktop.domain.routes import Route

KEPT_OF_OLD_TEXT = 160


@dataclass(frozen=True)
class Counted:
    """A model's own count of the start of the conversation."""

    model: str
    messages: int
    tokens: int


@dataclass
class TurnState:
    """One turn so far. Each request to its model is built from this, so a resumed turn sends the same."""

    started: ev.TurnStarted
    route: Route
    model: str
    messages: list[Message]
    words_heard: int
    """How many of the things that the user has said it knows."""
    unanswered: list[ToolCall] = field(default_factory=list)
    running: ev.ToolStarted | None = None
    last_reply: ev.ModelReplied | None = None
    """The newest reply, until the engine has said something back."""
    results: list[tuple[ToolCall, ev.ToolFinished]] = field(default_factory=list)
    taken: list[ToolCall] = field(default_factory=list)
    """The calls that the engine made of the model's code blocks."""
    reply_is_fresh: bool = False
    """Nothing has been done about the newest reply yet."""
    code_failed: bool = False
    """The code in the newest reply could not be put in place."""
    nudges: list[str] = field(default_factory=list)
    attempts: list[str] = field(default_factory=list)
    judged: set[str] = field(default_factory=set)
    was_shrunk: bool = False
    replies: int = 0
    cut_offs: int = 0
    has_thought: bool = False
    counted: Counted | None = None
    window: int = 0
    window_used: int = 0
    tokens: int = 0
    cost_usd: float = 0
    cost_is_estimate: bool = False
    reserved_usd: float = 0
    finished: ev.TurnFinished | None = None

    @classmethod
    def opened(cls, event: ev.TurnStarted, earlier: "TurnState | None") -> "TurnState":
        history = earlier.closed_conversation() if earlier else []
        messages = [*history, Message(role="user", text=event.prompt)]
        counted = earlier.counted if earlier else None
        return cls(event, event.route, event.route.model, messages, event.words_heard, counted=counted)

    @property
    def has_edited(self) -> bool:
        return any(result.ok and call.name in ("write_file", "edit_file") for call, result in self.results)

    def succeeded_with(self, tool: str) -> list[ToolCall]:
        return [call for call, result in self.results if call.name == tool and result.ok]

    def closed_conversation(self) -> list[Message]:
        """Servers refuse a history in which a call has no result."""
        gaps = [Message(role="tool", text="Not run.", call_id=call.id, tool=call.name) for call in self.unanswered]
        return self.messages + gaps

    def write_off_reservation(self) -> None:
        """A call that was in flight at a crash may have been billed in full."""
        self.cost_usd += self.reserved_usd
        self.cost_is_estimate |= self.reserved_usd > 0
        self.reserved_usd = 0

    def apply(self, event: ev.InTurn) -> None:
        match event:
            case ev.RoutingDecision():
                self.route = event.route
                self.model = event.route.model
            case ev.CallReserved():
                self.reserved_usd = event.usd
            case ev.ModelReplied():
                self._settle(event)
                self.model = event.model
                self.tokens += event.usage.input_tokens + event.usage.output_tokens
                if not event.aside:
                    self._hear(event)
            case ev.CodeTaken():
                self.taken += event.calls
                self.unanswered[:0] = event.calls
                self.reply_is_fresh = False
            case ev.ModelFailed():
                self._settle(event)
                self.attempts.append(f"{event.model}: {event.error}")
            case ev.ToolStarted():
                self.running = event
                self.reply_is_fresh = False
            case ev.ToolFinished():
                call = self.unanswered.pop(0)
                self.results.append((call, event))
                self.code_failed |= not event.ok and call in self.taken
                self.reply_is_fresh = False
                self.messages.append(Message(role="tool", text=event.output, call_id=event.call_id, tool=event.tool))
                self.running = None
            case ev.TurnNudged():
                self.messages.append(Message(role="user", text=event.text))
                self.nudges.append(event.cause)
                self.words_heard = event.words_heard or self.words_heard
                self.last_reply = None
            case ev.ContextShrunk():
                self.messages = shrink(self.messages, event.keep, event.opening)
                self.counted = None
                self.was_shrunk |= bool(event.opening)
            case ev.TurnFinished():
                self.finished = event
            case ev.TurnJudged():
                self.judged.add(event.signal)

    def _hear(self, reply: ev.ModelReplied) -> None:
        if not reply.usage.estimated:
            self.counted = Counted(reply.model, len(self.messages), reply.usage.input_tokens)
        reasoning = reply.reasoning if reply.calls else ""
        self.messages.append(
            Message(role="assistant", text=reply.text, calls=reply.calls, reasoning=reasoning, echo=reply.echo)
        )
        self.unanswered = list(reply.calls)
        self.last_reply = reply
        self.reply_is_fresh = True
        self.code_failed = False
        self.replies += 1
        self.cut_offs += reply.cut_off
        self.has_thought |= bool(reply.reasoning)
        self.window = reply.window
        self.window_used = reply.usage.input_tokens + reply.usage.output_tokens

    def _settle(self, call: ev.ModelReplied | ev.ModelFailed) -> None:
        self.cost_usd += call.cost_usd
        self.cost_is_estimate |= call.cost_is_estimate
        self.reserved_usd = 0


def shrink(messages: list[Message], keep: int, opening: str = "") -> list[Message]:
    split = len(messages) - keep
    older = [Message(role="user", text=opening)] if opening else [_without_bulk(each) for each in messages[:split]]
    # Signed reasoning is bound to everything before it, so none survives an edit of the history.
    return [message.model_copy(update={"echo": ""}) for message in older + messages[split:]]


def _without_bulk(message: Message) -> Message:
    if message.role == "tool":
        return message.model_copy(update={"text": _stub(message.text)})
    calls = tuple(
        call.model_copy(update={"arguments": {name: _stub(value) for name, value in call.arguments.items()}})
        for call in message.calls
    )
    return message.model_copy(update={"calls": calls, "reasoning": _stub(message.reasoning)})


def _stub(value: object) -> object:
    if isinstance(value, str) and len(value) > 2 * KEPT_OF_OLD_TEXT:
        return value[:KEPT_OF_OLD_TEXT] + "\n[the rest was dropped to fit the context window]"
    return value
