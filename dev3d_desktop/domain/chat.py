"""One call to a model, in a form that no server's wire format leaks into."""

from typing import Any, Literal

from dev3d_desktop.domain.base import Frozen
from dev3d_desktop.domain.remedies import Remedy
from dev3d_desktop.domain.routes import EditStyle, Effort


class ToolSpec(Frozen):
    """A tool as a model is told of it, with its arguments as a JSON schema."""

    name: str
    description: str
    parameters: dict[str, Any]


class ToolCall(Frozen):
    """A model's request to run one tool."""

    id: str
    name: str
    arguments: dict[str, Any] = {}
    fault: str = ""
    """Why it must not run (cut off, arguments that are not JSON), in words for the model; or empty."""


class Message(Frozen):
    """One message of a turn's conversation: the engine's, the model's, or a tool's result."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    tool: str = ""
    reasoning: str = ""
    """What led to its calls. Thinking models need it back with the results."""
    echo: str = ""


class ChatRequest(Frozen):
    """Everything that one model call is sent."""

    system: str
    messages: tuple[Message, ...]
    max_tokens: int
    tools: tuple[ToolSpec, ...] = ()
    json_schema: dict[str, Any] | None = None
    """Asks for a reply whose text is JSON of this shape, and not a call."""
    may_call: bool = True
    """False forbids calls and leaves the tools in place, since taking them out would lose the server's cache."""
    edits: EditStyle | None = None
    """How the model is asked to write code, if it may write any."""
    effort: Effort | None = None
    """None leaves thinking to the server."""
    is_for_tiny_model: bool = False
    """Such a model imitates any call that it is shown, so it is shown none where it is to write code."""
    curb: bool = False
    """Ends a reply that repeats itself, or whose thinking has gone on for long."""
    sampling: dict[str, float] = {}
    """The user's own settings for the model. Its provider fills them in."""
    cue: tuple[str, int] = ("", 0)
    """Never sent to a server. It names the turn and counts its replies, so that the demo can find its lines."""


class Usage(Frozen):
    """The tokens of one call, as its server reported them or as they were estimated."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    estimated: bool = False


class Reply(Frozen):
    """What one model call gave back, after any repairs to its format."""

    text: str = ""
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    """None if the server reported none."""
    cut_off: bool = False
    cost_usd: float | None = None
    """What the provider says it billed, or the price list's exact figure. None leaves it to the catalog's prices."""
    echo: str = ""
    """Opaque reasoning data that its provider wants back with this message. Dropped when history is edited."""
    reading_s: float = 0
    """From sending the request to the first token."""


Progress = Literal["text", "reasoning", "activity"]

Failure = Literal[
    "down",  # nothing answers at that address
    "busy",  # overloaded, rate-limited or starting up: worth a wait
    "transient",  # a fault of the server's, or a reply that broke off: the same request may work next time
    "unusable",  # the model's reply was empty or unreadable, and would be again: ask differently
    "overflow",  # the request does not fit the window
    "refused",  # the same request will fail the same way
]


class ModelError(Exception):
    """A call that gave no usable reply. The message is a plain cause, with the cure where one is known."""

    def __init__(
        self,
        kind: Failure,
        message: str,
        *,
        retry_after_s: float | None = None,
        window: int | None = None,
        generated: bool = False,
        curable: bool = False,
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after_s = retry_after_s
        self.window = window
        """The real context window, if the server's error named it."""
        self.curable = curable
        """A key, credit or some patience would cure it, so the run pauses instead of failing."""
        self.remedy = remedy
        self.generated = generated
        """Whether the server took the request on, and so may bill it."""
        self.usage: Usage | None = None
        """What the server reported before the failure."""
