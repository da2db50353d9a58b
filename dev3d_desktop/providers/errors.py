"""Says what a server's error means. Statuses are unreliable (some errors arrive in a 200), so the words decide."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from dev3d_desktop.domain.chat import Failure, ModelError
from dev3d_desktop.domain.remedies import Remedy
from dev3d_desktop.providers.loose import dig, dump, storable, text_at

Quirk = Literal[
    "no_tools", "no_schema", "no_stream_options", "no_max_tokens", "no_system", "must_alternate", "no_effort",
    "no_reasoning_back",
]  # fmt: skip
"""A part of a request that a server refuses, and that we can do without."""

Cause = Quirk | Literal["key", "no_path", "no_memory", "pool_full", "empty", "reply_limit", "other"]

_QUOTE_LIMIT = 400
_ADD_CREDIT = "Add credit."
_FREE_MEMORY = "Load a model that fits, unload another, or set a smaller context for this one."
_BUSY_STATUSES = (408, 429, 502, 503, 504, 529)

_OVERFLOW = (
    r"exceed_context_size|context_length_exceeded|does not fit in context|maximum context length|n_keep"
    r"|tokens to keep|trying to keep the first|(prompt|input) is too long|context (window |length )?overflow"
    r"|(exceed\w*|longer than|greater than) (the )?(model's |available |max\w* )*(context|model len|number of tokens)"
    r"|context (length|window|limit) (is |was )?exceeded"
)
_WINDOW = re.compile(
    r"""(?:n_ctx\W{1,4}|only supports |context length of only |context (?:length|window) (?:is|of) (?:only )?"""
    r"""|context (?:size|length) \(|tokens > |model len\w* (?:of |is |\()|tokens allowed \()(\d{3,8})\b""",
    re.IGNORECASE,
)
_UNWANTED = r"(not support|unsupported|not (allowed|permitted)|unrecogni[sz]ed|unknown (param|field)|extra_forbidden)"
_NO_TOOLS = (
    r"enable-auto-tool-choice|requires --jinja|support tool use"
    rf"|{_UNWANTED}.{{0,40}}\btools\b|\b(tools|(tool|function) calling)\b.{{0,40}}{_UNWANTED}"
)

# The first match wins: the pattern, what follows from it, and the cure.
_MEANINGS: tuple[tuple[str, Failure, Cause, str], ...] = (
    (r"context size has been exceeded", "transient", "pool_full", "Requests that share the window filled it."),
    (_OVERFLOW, "overflow", "other", ""),
    (r"unexpected endpoint", "refused", "no_path", "Check its address, which usually ends in /v1."),
    (r"no models? (is |are )?loaded", "down", "other", "Load a model in the server."),
    (r"model (is |was )?unloaded|model has crashed", "transient", "other", ""),
    (r"overloaded|server (is )?busy|loading model$", "busy", "other", ""),
    (r"(system|insufficient|not enough|out of) (system )?(memory|resources)", "refused", "no_memory", _FREE_MEMORY),
    (r"model_load_failed|failed to load model", "refused", "other", "Try loading it in the server to see why."),
    (r"model_not_found|model \S+ (not found|does not exist)", "refused", "other", "Check the model's name."),
    (r"insufficient_quota|credit balance|insufficient (balance|credits)", "refused", "other", _ADD_CREDIT),
    (_NO_TOOLS, "refused", "no_tools", ""),
    (r"response_format|json_schema|json schema|structured output", "refused", "no_schema", ""),
    (r"stream_options", "refused", "no_stream_options", ""),
    (r"use .?max_completion_tokens", "refused", "no_max_tokens", ""),
    (r"max_?(completion_|output_?)?tokens.{0,60}(too large|at most|maximum|valid range|less than)", "refused",
     "reply_limit", ""),
    (r"reasoning[_.]effort|support thinking", "refused", "no_effort", ""),
    (rf"reasoning.{{0,60}}{_UNWANTED}|{_UNWANTED}.{{0,60}}reasoning", "refused", "no_reasoning_back", ""),
    (r"system role (is )?not supported|only user and assistant roles", "refused", "no_system", ""),
    (r"roles must alternate|role 'user' after role 'tool'", "refused", "must_alternate", ""),
    (r"jinja|chat template|system message must be", "refused", "other", "The model's chat template rejects this."),
    (r"invalid 'messages'|invalid tool_choice|invalid_union|tool call arguments", "refused", "other", ""),
    (r"error parsing tool call", "unusable", "other", ""),
)  # fmt: skip


class ServerError(ModelError):
    """A ModelError with a cause that this layer can act on."""

    def __init__(self, kind: Failure, message: str, cause: Cause = "other", **details: Any) -> None:
        super().__init__(kind, message, **details)
        self.cause = cause


def error_in(body: Any) -> bool:
    """Whether a 200 reply, or one event of its stream, is really an error."""
    return bool(dig(body, "error")) or dig(body, "object") == "error" or dig(body, "type") == "error"


def interpret(provider: str, status: int, body: Any, headers: Mapping[str, str], key: str = "") -> ServerError:
    """`body` is parsed JSON or plain text. `key` is kept out of the message."""
    whole = body if isinstance(body, str) else dump(body)
    words = _words(body)
    status = _inner_status(body, whole) or status
    if status == 401 or re.search(r"invalid_api_key|API_KEY_INVALID|authentication_error", whole):
        return key_needed(provider, rejected=bool(key))  # servers quote parts of the key, so none of their words

    words = plain(words.replace(key, "[key]") if key else words)
    said = f"{provider} answered {status}" if status != 200 else f"{provider} reported an error"
    said += f": {words.rstrip('.')}." if words else "."
    wait = _retry_after(headers, whole)
    for pattern, kind, cause, cure in _MEANINGS:
        if status == 429 and kind == "overflow":  # rate limits speak of tokens too
            continue
        if re.search(pattern, words, re.IGNORECASE) or re.search(pattern, whole[:20_000], re.IGNORECASE):
            named = _WINDOW.search(whole) if kind == "overflow" else None
            window = int(named[1]) if named else None
            curable = kind == "busy" or cure in (_ADD_CREDIT, _FREE_MEMORY)
            details = {"window": window or None, "retry_after_s": wait, "curable": curable}
            remedy = address_remedy(provider) if cause == "no_path" else None
            return ServerError(kind, f"{said} {cure}".strip(), cause, remedy=remedy, **details)
    if status in (404, 405, 501) or 300 <= status < 400:
        return misaddressed("refused", provider, said, "no_path")
    if status == 413:
        return ServerError("overflow", said)
    if status in _BUSY_STATUSES:
        return ServerError("busy", said, retry_after_s=wait, curable=True)
    passing = status in (200, 409) or status >= 500
    return ServerError("transient" if passing else "refused", said, retry_after_s=wait, curable=status == 402)


def key_needed(provider: str, *, rejected: bool) -> ServerError:
    cause = "rejected the API token" if rejected else "needs an API token"
    remedy = Remedy(kind="set_key", subject=provider)
    return ServerError("refused", f"{provider} {cause}. Give it a valid key.", "key", curable=True, remedy=remedy)


def address_remedy(provider: str) -> Remedy:
    return Remedy(kind="set_address", subject=provider)


def misaddressed(kind: Failure, provider: str, symptom: str, cause: Cause = "other") -> ServerError:
    return ServerError(kind, f"{symptom} Check its address.", cause, remedy=address_remedy(provider))


def plain(text: str) -> str:
    """One short line with no control codes."""
    line = " ".join("".join(c if c.isprintable() else " " for c in storable(text[: 4 * _QUOTE_LIMIT])).split())
    return line if len(line) <= _QUOTE_LIMIT else line[:_QUOTE_LIMIT] + "…"


def _words(body: Any) -> str:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, str):
        return "a web page" if body.lstrip().startswith("<") else body
    places = (("error", "message"), ("error",), ("message",), ("detail",))
    return next(filter(None, (text_at(body, *place) for place in places)), dump(body))


def _inner_status(body: Any, whole: str) -> int | None:
    """The status of an error that travels inside another reply."""
    if wrapped := re.search(r"predict request returned (\d{3})", whole):
        return int(wrapped[1])
    code = dig(body, "error", "code")
    return code if isinstance(code, int) and 400 <= code < 600 else None


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    if in_body := re.search(r"retryDelay\W{1,6}(\d{1,9}(?:\.\d+)?)s", body):  # Gemini's way
        return float(in_body[1])
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    try:
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
