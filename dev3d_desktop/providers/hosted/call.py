"""One streamed call through pydantic-ai's model layer, read by the same reader as any other."""

from typing import Any, cast

import httpx2
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelAPIError, ModelContextWindowExceededError, ModelHTTPError, UserError
from pydantic_ai.messages import (
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ThinkingPart,
    ThinkingPartDelta,
    ToolCallPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.settings import ModelSettings, ThinkingLevel
from pydantic_ai.tools import ToolDefinition

from dev3d_desktop.domain.chat import ChatRequest
from dev3d_desktop.providers.connection import Connection
from dev3d_desktop.providers.errors import ServerError
from dev3d_desktop.providers.hosted.messages import echo_of, history
from dev3d_desktop.providers.json_tools import parameters_of
from dev3d_desktop.providers.replies.reader import Curbed, ReplyReader


async def send(
    connection: Connection, model: Model, name: str, request: ChatRequest, reader: ReplyReader
) -> ModelResponse:
    model_id = f"{connection.provider}/{name}"
    tools = [
        # Strict schemas would make every optional argument a required one.
        ToolDefinition(
            name=tool.name, description=tool.description, parameters_json_schema=parameters_of(tool), strict=False
        )
        for tool in request.tools
    ]
    accepted = False
    try:
        async with model_request_stream(
            model,
            history(request, model_id),
            model_settings=_settings(request),
            model_request_parameters=ModelRequestParameters(function_tools=tools),
            instrument=False,
        ) as stream:
            accepted = True
            async for event in stream:
                _read(event, reader)
            response = stream.get()
    except (ServerError, Curbed):
        raise
    except Exception as raised:  # three SDKs, each with errors of its own for a reply that it cannot read
        error = _meaning(connection, raised)
        error.generated = error.generated or accepted
        raise error from None

    for index, call in enumerate(response.tool_calls):
        reader.add_call({"index": index, "id": call.tool_call_id, "name": call.tool_name, "arguments": call.args})
    reader.finish_reason = (response.finish_reason or "") if response.state == "complete" else ""
    reader.report_usage(response.usage.input_tokens, response.usage.output_tokens, response.usage.cache_read_tokens)
    reader.echo = echo_of(response, model_id)
    return response


def _settings(request: ChatRequest) -> ModelSettings:
    settings = cast(ModelSettings, {"max_tokens": request.max_tokens, **request.sampling})
    if request.tools and not request.may_call:
        settings["tool_choice"] = "none"
    if request.effort == "off":
        settings["thinking"] = False
    elif request.effort:
        # Older Claude models refuse a level whose fixed allowance does not fit in the reply.
        levels: tuple[ThinkingLevel, ...] = (True if request.effort == "on" else request.effort, "low")
        fitting = (level for level in levels if ANTHROPIC_THINKING_BUDGET_MAP[level] < request.max_tokens)
        settings["thinking"] = next(fitting, False)
    return settings


def _read(event: Any, reader: ReplyReader) -> None:
    match event:
        case PartStartEvent(part=TextPart(content=text)) | PartDeltaEvent(delta=TextPartDelta(content_delta=text)):
            reader.add_content(text)
        case PartStartEvent(part=ThinkingPart(content=thought)):
            reader.add_reasoning(thought)
        case PartDeltaEvent(delta=ThinkingPartDelta(content_delta=str(thought))):
            reader.add_reasoning(thought)
        case PartDeltaEvent(delta=ToolCallPartDelta(args_delta=str(piece))):
            reader.meter(piece)
            reader.activity.wrote(len(piece))


def _meaning(connection: Connection, raised: Exception) -> ServerError:
    cause: BaseException | None = raised
    while cause and not isinstance(cause, httpx2.TransportError):
        cause = cause.__cause__
    if cause:
        return connection.broken(cause)
    if isinstance(raised, ModelHTTPError):
        error = connection.error(raised.status_code, raised.body or "", raised.headers)
    elif isinstance(raised, ModelAPIError):
        error = connection.error(200, raised.body or raised.message)
        error.generated = True
    else:
        error = connection.error(200, str(raised))
        error.kind, error.generated = ("refused", False) if isinstance(raised, UserError) else ("transient", True)
    if isinstance(raised, ModelContextWindowExceededError):
        error.kind = "overflow"
    return error
