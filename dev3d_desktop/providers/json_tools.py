"""Tools for a model that cannot call them natively, and JSON from a server that cannot enforce it."""

from collections.abc import Iterator

from dev3d_desktop.domain.chat import ChatRequest, Message, ToolSpec
from dev3d_desktop.providers.history import result_as_text, tidy
from dev3d_desktop.providers.loose import Json, dump

_RULES = """\
Reply with one JSON object and nothing else.
To use a tool: {"name":"<tool>","arguments":{...}}. Its result comes in the next message.
When you have finished: {"answer":"<your reply>"}."""

_TOOLS_IN_TEXT = """\
Only if you need to, reply with just a tool call, as in \
<tool_call>{"name":"read_file","arguments":{"path":"a.py"}}</tool_call>. Tools: """
_CODE_IN_BLOCKS = "To change a file, write its path, then a code block with each changed function whole."
_CARRY_CODE = ("write_file", "edit_file")


def with_tools_in_text(request: ChatRequest) -> ChatRequest:
    """For writing code: the reply is free text, and only tools that carry no code are listed."""
    messages = tuple(map(_as_tagged_text, request.messages))
    listing = "; ".join(_signature(tool) for tool in request.tools if tool.name not in _CARRY_CODE)
    rules = [request.system, *([_TOOLS_IN_TEXT + listing] if listing and not request.is_for_tiny_model else [])]
    if request.edits == "tools":  # the server refused them, so the turn's own prompt does not say this
        rules.append(_CODE_IN_BLOCKS)
    return tidy(request.model_copy(update={"system": "\n".join(rules), "messages": messages, "tools": ()}))


def with_tools_as_json(request: ChatRequest) -> ChatRequest:
    """The same request with its tools in the prompt, and a schema that allows one call or an answer."""
    messages = tuple(part for message in request.messages for part in _as_text(message, bool(request.tools)))
    request = tidy(request.model_copy(update={"messages": messages}))
    if not request.tools:
        return request
    listing = "\n".join(f"{tool.name}: {tool.description} {dump(tool.parameters)}" for tool in request.tools)
    system = f"{request.system}\n\nTools:\n{listing}\n\n{_RULES}".lstrip()
    schema = _schema(request.tools if request.may_call else ())
    return request.model_copy(update={"system": system, "tools": (), "json_schema": schema})


def with_schema_in_prompt(request: ChatRequest) -> ChatRequest:
    rule = f"Reply with one JSON value that fits this schema, and nothing else:\n{dump(request.json_schema)}"
    if request.tools:  # in mid-turn, so all that came before must stay as it is
        messages = (*request.messages, Message(role="user", text=rule))
        return tidy(request.model_copy(update={"messages": messages, "json_schema": None}))
    return request.model_copy(update={"system": f"{request.system}\n\n{rule}".lstrip(), "json_schema": None})


def parameters_of(tool: ToolSpec) -> Json:
    """LM Studio rejects a schema that lacks either of these keys."""
    return {"type": "object", "properties": {}} | tool.parameters


def _signature(tool: ToolSpec) -> str:
    return f"{tool.name}({', '.join(parameters_of(tool)['properties'])})"


def _as_tagged_text(message: Message) -> Message:
    if message.role == "tool":
        return result_as_text(message)
    calls = [
        f"<tool_call>{dump({'name': call.name, 'arguments': call.arguments})}</tool_call>" for call in message.calls
    ]
    return Message(role=message.role, text="\n".join(filter(None, (message.text, *calls))))


def _as_text(message: Message, wrap_answers: bool) -> Iterator[Message]:
    if message.role == "tool":
        yield result_as_text(message)
    elif message.calls:
        for call in message.calls:
            yield Message(role="assistant", text=dump({"name": call.name, "arguments": call.arguments}))
    elif message.role == "assistant" and wrap_answers:
        yield Message(role="assistant", text=dump({"answer": message.text}))
    else:
        yield message


def _schema(tools: tuple[ToolSpec, ...]) -> Json:
    def exactly(**properties: Json) -> Json:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    calls = [exactly(name={"type": "string", "enum": [tool.name]}, arguments=parameters_of(tool)) for tool in tools]
    # A $ref is relative to the whole schema, so the tools' definitions have to be at its top.
    definitions = {name: shape for tool in tools for name, shape in tool.parameters.get("$defs", {}).items()}
    return {"anyOf": [*calls, exactly(answer={"type": "string"})]} | ({"$defs": definitions} if definitions else {})
