"""The chat-completions format."""

from collections.abc import Set
from typing import Any

from dev3d_desktop.domain.chat import ChatRequest, Message
from dev3d_desktop.providers.errors import Cause
from dev3d_desktop.providers.json_tools import parameters_of
from dev3d_desktop.providers.loose import Json, count_at, dig, dump, records_at, text_at
from dev3d_desktop.providers.replies.reader import ReplyReader

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_EFFORTS = {"off": "none", "on": "medium"}


def chat_body(model: str, request: ChatRequest, quirks: Set[Cause]) -> Json:
    body: Json = {"model": model, "messages": [*system_of(request), *map(_message, request.messages)], "stream": True}
    body["max_completion_tokens" if "no_max_tokens" in quirks else "max_tokens"] = request.max_tokens
    if "no_stream_options" not in quirks:
        body["stream_options"] = {"include_usage": True}
    if request.json_schema is not None:
        shape = {"name": "reply", "schema": request.json_schema}
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    if request.tools and not request.may_call:
        body["tool_choice"] = "none"
    if request.effort:
        body["reasoning_effort"] = _EFFORTS.get(request.effort, request.effort)
    return body | request.sampling | tools_of(request)


def system_of(request: ChatRequest) -> list[Json]:
    return [{"role": "system", "content": request.system}] if request.system else []


def tools_of(request: ChatRequest) -> Json:
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": parameters_of(tool)}
        for tool in request.tools
    ]
    return {"tools": [{"type": "function", "function": function} for function in functions]} if functions else {}


def read_chunk(chunk: Any, reader: ReplyReader) -> None:
    """Also reads a whole reply, from a server that ignores `stream`."""
    reader.model = text_at(chunk, "model") or reader.model
    for choice in records_at(chunk, "choices")[:1]:
        # A `message` after deltas only repeats them.
        read_delta(choice.get("delta") or (None if reader.started else choice.get("message")), reader)
        reader.finish_reason = text_at(choice, "finish_reason").lower() or reader.finish_reason
    usage = dig(chunk, "usage")
    cached = count_at(usage, "prompt_tokens_details", "cached_tokens") or count_at(chunk, "timings", "cache_n")
    reader.report_usage(count_at(usage, "prompt_tokens"), count_at(usage, "completion_tokens"), cached)
    if total := count_at(chunk, "prompt_progress", "total"):
        reader.activity.detail = f"{count_at(chunk, 'prompt_progress', 'processed') / total:.0%}"


def read_delta(delta: Any, reader: ReplyReader) -> None:
    if field := next((each for each in _REASONING_FIELDS if text_at(delta, each)), ""):
        reader.add_reasoning(text_at(delta, field))
        reader.echo = field  # it goes back in the field that it came in
    reader.add_content(text_at(delta, "content") or text_at(delta, "refusal"))
    for part in records_at(delta, "content"):
        reader.add_reasoning(text_at(part, "thinking"))
        for thought in records_at(part, "thinking"):
            reader.add_reasoning(text_at(thought, "text"))
        reader.add_content(text_at(part, "text"))
    lone = dig(delta, "tool_calls") or dig(delta, "function_call")
    for call in [lone] if isinstance(lone, dict) else records_at(delta, "tool_calls"):
        reader.add_call(call)


def _message(message: Message) -> Json:
    wire: Json = {"role": message.role, "content": message.text}  # never null, which LM Studio has rejected
    if message.role == "tool":
        wire["tool_call_id"] = message.call_id
    if message.reasoning:
        wire[message.echo if message.echo in _REASONING_FIELDS else _REASONING_FIELDS[0]] = message.reasoning
    if message.calls:
        wire["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": dump(call.arguments)}}
            for call in message.calls
        ]
    return wire
