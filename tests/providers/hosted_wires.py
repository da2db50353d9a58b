"""The same exchange in each hosted provider's format.

The model reasons, then calls read_file. The prompt has 1,000 tokens, of which 600 were cached; the reply has 50,
of which 30 are reasoning.
"""

from dataclasses import dataclass

from tests.providers.loopback import Response, event
from tests.providers.samples import ARGS

THOUGHT, SIGNATURE = "I should read it.", "c2lnbmF0dXJl"


@dataclass(frozen=True)
class Wire:
    model: str
    chat_path: str
    key_header: str
    listing_path: str
    listing: dict
    events: list[str]

    def response(self):
        return Response(self.events)


def _typed(*events):
    return [event(data | {"sequence_number": n}, data["type"]) for n, data in enumerate(events)]


def _chat(model, reasoning, usage):
    def chunk(delta, finish=None, **more):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return event(
            {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": model, "choices": choices} | more
        )

    call = {"index": 0, "id": "call_1", "type": "function", "function": {"name": "read_file", "arguments": ARGS[:4]}}
    counts = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
    details = {"prompt_tokens_details": {"cached_tokens": 600}, "completion_tokens_details": {"reasoning_tokens": 30}}
    return [
        chunk({"role": "assistant"} | reasoning),
        ": OPENROUTER PROCESSING\n\n",
        chunk({"tool_calls": [call]}),
        chunk({"tool_calls": [{"index": 0, "function": {"arguments": ARGS[4:]}}]}),
        chunk({}, "tool_calls", usage=counts | details | usage),
        "data: [DONE]\n\n",
    ]


def _openai():
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5.4", "output": []}
    thought = {"type": "reasoning", "id": "rs_1", "summary": []}
    summary = {"type": "summary_text", "text": THOUGHT}
    signed = thought | {"summary": [summary], "encrypted_content": SIGNATURE}
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read_file", "arguments": ""}
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    usage |= {"input_tokens_details": {"cached_tokens": 600}, "output_tokens_details": {"reasoning_tokens": 30}}
    at = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
    return _typed(
        {"type": "response.created", "response": response | {"status": "in_progress"}},
        {"type": "response.output_item.added", "output_index": 0, "item": thought},
        {"type": "response.reasoning_summary_part.added", "part": summary | {"text": ""}} | at,
        {"type": "response.reasoning_summary_text.delta", "delta": THOUGHT} | at,
        {"type": "response.output_item.done", "output_index": 0, "item": signed},
        {"type": "response.output_item.added", "output_index": 1, "item": call},
        {"type": "response.function_call_arguments.delta", "item_id": "fc_1", "output_index": 1, "delta": ARGS},
        {"type": "response.output_item.done", "output_index": 1, "item": call | {"arguments": ARGS}},
        {
            "type": "response.completed",
            "response": response
            | {"status": "completed", "output": [signed, call | {"arguments": ARGS}], "usage": usage},
        },
    )


def _anthropic():
    # Anthropic counts cache reads and writes apart from input_tokens.
    usage = {
        "input_tokens": 100,
        "cache_read_input_tokens": 600,
        "cache_creation_input_tokens": 300,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-5-5", "content": []}
    call = {"type": "tool_use", "id": "call_1", "name": "read_file", "input": {}}
    return _typed(
        {"type": "message_start", "message": message | {"usage": usage}},
        {
            "type": "content_block_start",
            "index": 0,
            "content_block": {"type": "thinking", "thinking": "", "signature": ""},
        },
        {"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": THOUGHT}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": SIGNATURE}},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": call},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "input_json_delta", "partial_json": ARGS}},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 50}},
        {"type": "message_stop"},
    )


def _gemini():
    def chunk(part, candidate, **more):
        candidates = [{"content": {"role": "model", "parts": [part]}} | candidate]
        return event({"candidates": candidates, "modelVersion": "gemini-3-pro-preview", "responseId": "1"} | more)

    # Gemini counts thoughts apart from the reply.
    usage = {
        "promptTokenCount": 1000,
        "cachedContentTokenCount": 600,
        "candidatesTokenCount": 20,
        "thoughtsTokenCount": 30,
    }
    call = {"functionCall": {"name": "read_file", "args": {"path": "a.py"}}, "thoughtSignature": SIGNATURE}
    return [chunk({"text": THOUGHT, "thought": True}, {}), chunk(call, {"finishReason": "STOP"}, usageMetadata=usage)]


def _openai_style(model, chat_path, events, **record):
    listing = {"data": [{"id": model} | record, {"id": "text-embedding-3-small"}, {"id": "gpt-image-1"}]}
    return Wire(model, chat_path, "authorization", "/v1/models", listing, events)


_SIGNED = {
    "type": "reasoning.text",
    "text": THOUGHT,
    "signature": SIGNATURE,
    "format": "anthropic-claude-v1",
    "index": 0,
}

WIRES = {
    "openai": _openai_style("gpt-5.4", "/v1/responses", _openai()),
    "deepseek": _openai_style(
        "deepseek-v4-flash",
        "/v1/chat/completions",
        _chat(
            "deepseek-v4-flash",
            {"reasoning_content": THOUGHT},
            {"prompt_cache_hit_tokens": 600, "prompt_cache_miss_tokens": 400},
        ),
    ),
    "openrouter": _openai_style(
        "anthropic/claude-sonnet-4.5",
        "/v1/chat/completions",
        _chat("anthropic/claude-sonnet-4.5", {"reasoning": THOUGHT, "reasoning_details": [_SIGNED]}, {"cost": 0.00123}),
        context_length=200000,
        pricing={"prompt": "0.000003", "completion": "0.000015"},
    ),
    "anthropic": Wire(
        "claude-sonnet-5-5",
        "/v1/messages",
        "x-api-key",
        "/v1/models",
        {"data": [{"id": "claude-sonnet-5-5", "max_input_tokens": 200000}]},
        _anthropic(),
    ),
    "gemini": Wire(
        "gemini-3-pro-preview",
        "/v1beta/models/gemini-3-pro-preview:streamGenerateContent",
        "x-goog-api-key",
        "/v1beta/models",
        {"models": [{"name": "models/gemini-3-pro-preview", "inputTokenLimit": 1048576}]},
        _gemini(),
    ),
}
