"""Our messages in pydantic-ai's types, with the reasoning data that providers want back."""

import json
from dataclasses import asdict, replace

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from dev3d_desktop.domain.chat import ChatRequest, Message
from dev3d_desktop.providers.loose import dig, parse, records_at, storable


def history(request: ChatRequest, model_id: str) -> list[ModelMessage]:
    messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(request.system)])] if request.system else []
    for message in request.messages:
        if message.role == "assistant":
            messages.append(_response(message, model_id))
            continue
        text = storable(message.text)
        part = UserPromptPart(text) if message.role == "user" else ToolReturnPart(message.tool, text, message.call_id)
        if messages and isinstance(last := messages[-1], ModelRequest):
            last.parts = [*last.parts, part]
        else:
            messages.append(ModelRequest([part]))
    return messages


def echo_of(response: ModelResponse, model_id: str) -> str:
    """The reply's parts with their signatures, in order. The calls' arguments are in the message already."""
    parts = [part for part in response.parts if isinstance(part, TextPart | ThinkingPart | ToolCallPart)]
    if not any(isinstance(part, ThinkingPart) or part.provider_details for part in parts):
        return ""
    kept = [asdict(replace(part, args=None) if isinstance(part, ToolCallPart) else part) for part in parts]
    return json.dumps({"model": model_id, "provider": response.provider_name, "parts": kept}, default=str)


def _response(message: Message, model_id: str) -> ModelResponse:
    calls = [ToolCallPart(call.name, call.arguments, call.id) for call in message.calls]
    echo = parse(message.echo)
    echoed = records_at(echo, "parts")
    if dig(echo, "model") != model_id or len(calls) != sum(part["part_kind"] == "tool-call" for part in echoed):
        return ModelResponse([*([TextPart(message.text)] if message.text else []), *calls])

    parts: list[ModelResponsePart] = []
    for part in echoed:
        signed = {key: part[key] for key in ("id", "provider_name", "provider_details")}
        if part["part_kind"] == "tool-call":
            parts.append(replace(calls.pop(0), **signed))
        elif part["part_kind"] == "thinking":
            parts.append(ThinkingPart(storable(part["content"]), signature=part["signature"], **signed))
        else:
            parts.append(TextPart(storable(part["content"]), **signed))
    return ModelResponse(parts, provider_name=echo["provider"], model_name=model_id.partition("/")[2])
