"""Puts a conversation into the shape that strict chat templates accept."""

from collections.abc import Iterable, Iterator

from dev3d_desktop.domain.chat import ChatRequest, Message
from dev3d_desktop.providers.loose import dump


def tidy(request: ChatRequest) -> ChatRequest:
    """It starts with the user and does not end with the assistant; each call has a result; neighbours are merged."""
    messages: list[Message] = []
    for message in _paired(request.messages):
        if message.role != "tool" and not message.text.strip() and not message.calls:
            continue
        if messages and messages[-1].role == message.role != "tool":
            text = "\n\n".join(filter(None, (messages.pop().text, message.text)))
            message = message.model_copy(update={"text": text, "echo": ""})
        messages.append(message)
    if not messages or messages[0].role != "user":
        messages.insert(0, Message(role="user", text="Begin."))
    if messages[-1].role == "assistant":  # some servers would continue that message rather than answer
        messages.append(Message(role="user", text="Continue."))
    return request.model_copy(update={"messages": tuple(messages)})


def result_as_text(result: Message) -> Message:
    return Message(role="user", text=f"Result of {result.tool or 'the tool'}:\n{result.text}")


def without_system(request: ChatRequest) -> ChatRequest:
    messages = (Message(role="user", text=request.system), *request.messages)
    return tidy(request.model_copy(update={"system": "", "messages": messages}))


def without_reasoning(request: ChatRequest) -> ChatRequest:
    messages = tuple(message.model_copy(update={"reasoning": ""}) for message in request.messages)
    return request.model_copy(update={"messages": messages})


def alternating(request: ChatRequest) -> ChatRequest:
    """For templates that refuse a user's message straight after a tool's."""
    messages: list[Message] = []
    for message in request.messages:
        if message.role == "user" and messages and messages[-1].role == "tool":
            messages.append(Message(role="assistant", text="I have read the result."))
        messages.append(message)
    return request.model_copy(update={"messages": tuple(messages)})


def rough_tokens(request: ChatRequest) -> int:
    """A high guess at the prompt's size, good enough for queueing."""
    texts = [request.system, *(message.text + message.reasoning for message in request.messages)]
    texts += (dump(call.arguments) for message in request.messages for call in message.calls)
    texts += (tool.description + dump(tool.parameters) for tool in request.tools)
    return sum(len(text.encode(errors="replace")) // 3 + 8 for text in texts)


def _paired(messages: Iterable[Message]) -> Iterator[Message]:
    unanswered: dict[str, str] = {}
    for message in (*messages, Message(role="user")):
        if message.role == "tool" and message.call_id in unanswered:
            yield message.model_copy(update={"tool": unanswered.pop(message.call_id)})
            continue
        for call_id, name in unanswered.items():
            yield Message(role="tool", call_id=call_id, tool=name, text="This call was not run.")
        unanswered = {call.id: call.name for call in message.calls}
        yield result_as_text(message) if message.role == "tool" else message
